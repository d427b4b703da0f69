auths:
  a: # error: needs priv_protocol and priv_password together
    username: u
    auth_protocol: SHA
    auth_password: hunter2
    priv_protocol: AES
