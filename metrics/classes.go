package metrics

import (
	"slices"
	"strconv"
)

// Classes says which priorities (0 to 7) carry RoCE and which carries CNPs.
type Classes struct {
	RoCE []int
	CNP  int
}

// DefaultClasses returns the vendors' usual choice: RoCE on 3, CNPs on 6.
func DefaultClasses() Classes { return Classes{RoCE: []int{3}, CNP: 6} }

// Of returns the class label of a priority.
func (c Classes) Of(priority int) string {
	switch {
	case slices.Contains(c.RoCE, priority):
		return ClassRoCE
	case priority == c.CNP:
		return ClassCNP
	}
	return ClassLossy
}

// RoCEPriority returns the priority label of a counter that covers all RoCE
// traffic: the priority if there is just one, otherwise All.
func (c Classes) RoCEPriority() string {
	if len(c.RoCE) == 1 {
		return strconv.Itoa(c.RoCE[0])
	}
	return All
}
