auths:
	a: {community: hunter2} # error: indent with spaces, not tabs
