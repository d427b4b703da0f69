# As it stands, this file has no targets: only this host's own NICs are exported.
# To read other devices, uncomment and edit the rest. docs/configuration.md lists
# every key, and `roce_exporter check --config.file FILE` tries each target.
# Relative paths start at this file's folder.
version: 1

#auths:
#  switches:
#    username: monitor
#    password_file: switch.password
#    known_hosts_file: known_hosts
#  hosts:
#    username: monitor
#    private_key_file: id_ecdsa
#    known_hosts_file: known_hosts
#
#targets:
#  - name: leaf1
#    address: leaf1.example.net
#    platform: onyx
#    auth: switches
#  - name: gpu1
#    address: gpu1.example.net
#    platform: linux
#    auth: hosts
#
#links:
#  - [{device: leaf1, interface: Eth1/1}, {device: gpu1, interface: ens1f0np0}]
