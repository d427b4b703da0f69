auths:
  switches: {username: monitor, password_file: switch.password}
  hosts: {username: root, private_key_file: id_ed25519}
defaults: {platform: onyx, auth: switches, labels: {site: ams}}
target_files: [inventory/*.yml, inventory/*, inventory/*.yaml]
