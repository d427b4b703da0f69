package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// from names p for a reader who is looking at another place.
func (p place) from(other place) string {
	if p.file == other.file {
		return fmt.Sprintf("line %d", p.line)
	}
	return p.String()
}

type problem struct {
	at   place
	text string
}

// problems gathers all that is wrong, so that one run shows it all. A mistake
// in the defaults or in an anchor counts once, however many targets meet it.
type problems struct {
	seen map[problem]bool
	list []problem
}

const maxShown = 50

func (ps *problems) add(at place, format string, args ...any) {
	p := problem{at, fmt.Sprintf(format, args...)}
	if ps.seen == nil {
		ps.seen = make(map[problem]bool)
	}
	if !ps.seen[p] {
		ps.seen[p] = true
		ps.list = append(ps.list, p)
	}
}

// err returns the problems one to a line, in the order of the given files.
func (ps *problems) err(files []string) error {
	rank := make(map[string]int, len(files))
	for i, file := range files {
		rank[file] = i
	}
	slices.SortFunc(ps.list, func(a, b problem) int {
		return cmp.Or(cmp.Compare(rank[a.at.file], rank[b.at.file]), cmp.Compare(a.at.line, b.at.line), cmp.Compare(a.text, b.text))
	})
	var errs []error
	for _, p := range ps.list[:min(len(ps.list), maxShown)] {
		errs = append(errs, fmt.Errorf("%v: %s", p.at, p.text))
	}
	if more := len(ps.list) - maxShown; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

// known lists the choices for a message.
func known(names []string) string {
	const most = 30
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case len(names) == 0:
		return "(known: none)"
	case len(names) > most:
		names = append(names[:most], "...")
	}
	return "(known: " + strings.Join(names, ", ") + ")"
}
