auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    auth: shh # error: unknown auth "shh" (known: ssh, v2)
