auths:
  ssh: {username: monitor, password: hunter2}
  v2: {community: hunter2}
defaults: {platform: onyx, auth: ssh}
targets:
  - address: leaf1
    timeout: soon # error: timeout must be
    platform: onix # error: unknown platform
    colour: red # error: unknown key
