auths:
  a: # error: only with auth_protocol
    username: u
    priv_protocol: AES
    priv_password: hunter2
