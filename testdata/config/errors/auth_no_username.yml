auths:
  a: # error: needs a username
    password: hunter2
