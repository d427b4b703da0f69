auths:
  a: hunter2 # error: auths.a must be a mapping
