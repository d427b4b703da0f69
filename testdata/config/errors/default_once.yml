auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {auth: ssh, platform: onix} # error: unknown platform
targets: [{address: a}, {address: b}]
