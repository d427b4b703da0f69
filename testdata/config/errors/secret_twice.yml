auths:
  a:
    community: hunter2
    community_file: c # error: community and community_file are both set
