version: 2 # error: version "2" is not one that this release reads
new_key: 1
