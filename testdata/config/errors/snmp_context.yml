auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    platform: snmp
    auth: v2
    snmp: {context: c} # error: context is for SNMPv3
