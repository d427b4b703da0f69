auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - {address: leaf1, platform: snmp} # error: auth "ssh" is for SSH
