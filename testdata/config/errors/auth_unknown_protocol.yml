auths:
  a:
    username: u
    auth_password: hunter2
    auth_protocol: hunter2 # error: auth_protocol is unknown (known: MD5, SHA,
