auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    interval: 10s
    timeout: 11s # error: timeout 11s is above the interval of 10s on line 7
