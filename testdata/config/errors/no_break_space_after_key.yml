version: 1 # error: has a no-break or invisible space
