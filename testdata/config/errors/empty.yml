# error: the file is empty
