// Package rotation chooses the order in which the ports of a switch are read,
// for switches that are too slow to give them all by the deadline.
package rotation

import (
	"cmp"
	"slices"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// A Rotation remembers which ports were read and which were in trouble. The
// zero Rotation is ready.
type Rotation struct {
	ports map[string]*port
	turns uint64
	// quietWaited says that the last scrape read troubled ports only.
	quietWaited bool
}

type port struct {
	turn     uint64 // when it was last read; 0 for never
	total    float64
	observed bool
	troubled bool
}

// Order returns the ports in the order for this scrape, and forgets all others.
//
// Troubled and quiet ports alternate, so that neither kind starves the other,
// and of each kind the one that has waited longest goes first. A troubled port
// leads unless the last scrape reached no quiet one.
func (r *Rotation) Order(names []string) []string {
	ports := make(map[string]*port, len(names))
	for _, name := range names {
		ports[name] = cmp.Or(r.ports[name], new(port))
	}
	r.ports = ports

	var first, second []string
	for _, name := range slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return cmp.Compare(ports[a].turn, ports[b].turn)
	}) {
		if ports[name].troubled != r.quietWaited {
			first = append(first, name)
		} else {
			second = append(second, name)
		}
	}
	r.quietWaited = !r.quietWaited && len(first) > 0 && len(second) > 0

	order := make([]string, 0, len(names))
	for i := range max(len(first), len(second)) {
		if i < len(first) {
			order = append(order, first[i])
		}
		if i < len(second) {
			order = append(order, second[i])
		}
	}
	return order
}

// Done sends a port to the back of the line. A port that answered with an error
// has had its turn too. Call it before Observe.
func (r *Rotation) Done(name string) {
	p := r.port(name)
	r.turns++
	p.turn = r.turns
	if !p.troubled {
		r.quietWaited = false
	}
}

// Observe notes the pause frames and discards in s. A port is troubled if their
// sum has changed since it was last observed.
func (r *Rotation) Observe(s *metrics.Snapshot) {
	totals := make(map[string]float64)
	for sample := range s.Samples(metrics.PFCPauseReceivedFrames, metrics.PFCPauseSentFrames, metrics.NoBufferDiscards) {
		totals[sample.Labels.Interface] += sample.Value
	}
	for name, total := range totals {
		p := r.port(name)
		p.troubled = p.observed && total != p.total
		p.total, p.observed = total, true
	}
}

func (r *Rotation) port(name string) *port {
	if r.ports == nil {
		r.ports = make(map[string]*port)
	}
	if r.ports[name] == nil {
		r.ports[name] = new(port)
	}
	return r.ports[name]
}
