auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    platform: snmp
    auth: v2
    snmp: {source_address: eth0} # error: source_address must be an IP address
