auths:
  a: # error: needs a password, password_file or private_key_file
    username: u
    known_hosts_file: k
