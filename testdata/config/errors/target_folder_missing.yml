target_files: [none/*.yml] # error: none: no such file
