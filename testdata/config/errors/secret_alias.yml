auths:
  a:
    community: *hunter2 # error: an alias has no anchor
