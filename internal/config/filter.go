package config

import "regexp"

// A Filter chooses names by two regular expressions, each of which must match a
// whole name. An empty Include takes every name; an empty Exclude drops none.
type Filter struct {
	Include string
	Exclude string
}

// Compile returns a function that reports whether a name is chosen, or nil if
// every name is.
func (f Filter) Compile() (func(name string) bool, error) {
	include, err := anchored(f.Include)
	if err != nil {
		return nil, err
	}
	exclude, err := anchored(f.Exclude)
	if err != nil || include == nil && exclude == nil {
		return nil, err
	}
	return func(name string) bool {
		return (include == nil || include.MatchString(name)) && (exclude == nil || !exclude.MatchString(name))
	}, nil
}

func anchored(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	// Compiled alone first, so that an error quotes the user's own text.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile("^(?:" + pattern + ")$")
}
