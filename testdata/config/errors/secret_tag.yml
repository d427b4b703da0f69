auths:
  a:
    community: !hunter2 # error: community begins with !
