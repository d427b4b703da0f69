auths:
  a: # error: mixes SSH and SNMP keys
    username: u
    password: hunter2
    auth_protocol: SHA
