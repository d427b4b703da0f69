auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    auth: v2 # error: auth "v2" cannot log in by SSH
