target_files: ["[a"] # error: is not a valid pattern
