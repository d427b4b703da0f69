auths:
  a:
    community: ${ROCE_TEST_UNSET} # error: needs the environment variable ROCE_TEST_UNSET
