auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    timeout: 25 # error: timeout must be a time above zero with a unit
