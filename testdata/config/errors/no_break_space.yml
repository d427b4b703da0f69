auths:
  a: {community: hunter2} # error: has a no-break or invisible space
