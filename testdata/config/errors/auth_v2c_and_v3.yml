auths:
  a: # error: has both a community
    username: u
    community: hunter2
