auths:
  a:
    username: monitor
    password: hunter2: x # error: not valid YAML
