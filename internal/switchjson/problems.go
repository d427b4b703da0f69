package switchjson

import "fmt"

// Problems sums up the faults of one output: a switch that spoils one value
// often spoils thousands.
type Problems struct {
	first error
	count int
}

// Add notes a fault at a place. It ignores nil.
func (p *Problems) Add(err error, place ...string) {
	if err == nil {
		return
	}
	if p.count++; p.first != nil {
		return
	}
	for i := len(place) - 1; i >= 0; i-- {
		err = fmt.Errorf("%s: %w", place[i], err)
	}
	p.first = err
}

// Err describes the first fault and counts the rest, or is nil.
func (p *Problems) Err() error {
	if p.count > 1 {
		return fmt.Errorf("%w (and %d more)", p.first, p.count-1)
	}
	return p.first
}
