auths:
  a: {community: hunter2} # error: indented with no-break or invisible spaces (U+00A0)
