auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    proxy_jump: {address: b, auth: v2} # error: proxy_jump needs one with a username
