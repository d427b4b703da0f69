targets: []
--- # error: a second YAML document
targets: []
