auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    collectors: {dcb: false} # error: platform onyx has no collector "dcb" (known: counters, link, lldp)
