auths:
  a:
    community: #hunter2 # error: community is empty
