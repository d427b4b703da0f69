auths:
  a: # error: no private_key_file
    username: u
    password: hunter2
    private_key_passphrase: hunter2
