auths:
  a: {community: a,hunter2} # error: not shown as it may be part of a secret
