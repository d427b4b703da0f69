package metrics

import "iter"

// exported yields the series that have a value, less every total (priority,
// class or state "all") that stands beside its own parts: a sum over both would
// count twice.
func (s *Snapshot) exported() iter.Seq[series] {
	return func(yield func(series) bool) {
		all, anyTotal := s.numbers[All]
		var split map[identity]bool
		if anyTotal {
			split = make(map[identity]bool)
			for _, sr := range s.series {
				if group, part := sr.group(); part != 0 && part != all && sr.value.unit != absent {
					split[group] = true
				}
			}
		}
		for _, sr := range s.series {
			if sr.value.unit == absent {
				continue
			}
			if anyTotal {
				if group, part := sr.group(); part == all && split[group] {
					continue
				}
			}
			if !yield(sr) {
				return
			}
		}
	}
}

// group returns what a total and its parts have in common, and the label value
// that tells them apart. That value is 0 in a family that has no totals.
func (id identity) group() (group identity, part uint32) {
	for i, l := range byRank[id.family].labels {
		switch l.name {
		case "priority", "class", "state":
			part, id.labels[i] = id.labels[i], 0
		case "queue":
			id.labels[i] = 0
		}
	}
	return id, part
}
