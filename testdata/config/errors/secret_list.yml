auths:
  a:
    community: [hunter2] # error: community must be a single value
