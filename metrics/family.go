package metrics

import (
	"slices"
	"strings"
)

// A Family is the name of a metric family in the catalog. Those whose names end
// in _total are counters; the rest are gauges.
type Family string

// Families returns the whole catalog, related families together.
func Families() []Family {
	families := make([]Family, len(catalog))
	for i, d := range catalog {
		families[i] = d.family
	}
	return families
}

// Help returns the family's HELP text, or "" if it is not in the catalog.
func (f Family) Help() string {
	if s := schemas[f]; s != nil {
		return s.help
	}
	return ""
}

// LabelNames returns the labels that every series of the family has, and those
// that are left off where the source does not tell.
func (f Family) LabelNames() (required, optional []string) {
	s := schemas[f]
	if s == nil {
		return nil, nil
	}
	for _, l := range s.labels {
		if l.optional {
			optional = append(optional, l.name)
		} else {
			required = append(required, l.name)
		}
	}
	return required, optional
}

type declaration struct {
	family Family
	labels string
	help   string
}

// maxLabels is the largest number of labels that a family may declare.
const maxLabels = 6

// A schema is a declaration in the form that a Snapshot works with.
type schema struct {
	name   string
	help   string
	labels []label // sorted by name, as exposition wants them
	rank   uint16  // position in byRank
	// Positions in labels, or -1: of the label that may be All, and of "queue".
	part, queue int
}

type label struct {
	name     string
	optional bool
}

// Both are read-only views of the catalog.
var byRank, schemas = compile(catalog)

func compile(declarations []declaration) ([]*schema, map[Family]*schema) {
	sorted := make([]*schema, len(declarations))
	byFamily := make(map[Family]*schema, len(declarations))
	for i, d := range declarations {
		s := &schema{name: string(d.family), help: d.help}
		for word := range strings.FieldsSeq(d.labels) {
			s.labels = append(s.labels, label{strings.Trim(word, "[]"), word[0] == '['})
		}
		slices.SortFunc(s.labels, func(a, b label) int { return strings.Compare(a.name, b.name) })
		s.part, s.queue = max(s.slot("priority"), s.slot("class"), s.slot("state")), s.slot("queue")
		sorted[i], byFamily[d.family] = s, s
	}
	slices.SortFunc(sorted, func(a, b *schema) int { return strings.Compare(a.name, b.name) })
	for i, s := range sorted {
		s.rank = uint16(i)
	}
	return sorted, byFamily
}

func (s *schema) slot(name string) int {
	return slices.IndexFunc(s.labels, func(l label) bool { return l.name == name })
}

func (s *schema) isCounter() bool { return strings.HasSuffix(s.name, "_total") }
