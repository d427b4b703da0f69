x-a: &a [*a] # error: or one contains itself
