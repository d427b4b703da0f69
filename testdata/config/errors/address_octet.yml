auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: 192.0.2.256 # error: is not a host name or IP address
