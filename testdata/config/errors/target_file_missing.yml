target_files: [none.yml] # error: none.yml: no such file
