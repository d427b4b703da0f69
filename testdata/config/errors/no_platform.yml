auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
targets:
  - {address: leaf1, auth: ssh} # error: has no platform
