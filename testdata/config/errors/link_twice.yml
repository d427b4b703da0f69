auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    name: spine
links:
  - [{device: spine, interface: x}, {device: b, interface: y}]
  - [{device: LEAF1, interface: x}, {device: c, interface: y}] # error: x of LEAF1 is already in the link on line 9
