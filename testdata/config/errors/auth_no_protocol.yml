auths:
  a: # error: needs auth_protocol and auth_password together
    username: u
    auth_password: hunter2
