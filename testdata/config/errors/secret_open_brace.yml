auths:
  a:
    community: ${hunter2 # error: not of the form ${NAME}
