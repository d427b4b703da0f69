package fabric

import (
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	// keepRates is how long rates tell of the present: for a port that a slow
	// switch has not given again, and as the interval before this one.
	keepRates = 10 * time.Minute
	// keepMemory is how long a port's neighbour and usual traffic are remembered.
	keepMemory = 24 * time.Hour

	// RealTraffic is more bytes a second than keep-alives make.
	RealTraffic = 1e6
)

// A memory is what a port used to show. LLDP forgets a neighbour whose link is
// down or which hangs, just when it is wanted.
type memory struct {
	neighbor *neighbor
	named    time.Time
	usual    [2]Mix // by direction, while it carried RoCE
	carried  time.Time
}

// Follow makes the device the successor of its interval before, which it does
// not change or keep. Set ReadAt and observe the samples first.
func (d *Device) Follow(earlier *Device) {
	if earlier == nil {
		return
	}
	d.former = earlier.known()
	d.remember(earlier)
	if d.ReadAt.Sub(earlier.ReadAt) > keepRates {
		return
	}
	d.workloads[1] = earlier.workloads[0]
	var buffers [][]Buffer
	var entries []Entries
	for name, p := range d.ports {
		share(&p.Buffers, &buffers)
		for _, e := range [...]*Entries{&p.Classes, &p.Shares, &p.ECNMin, &p.ECNMax} {
			share(e, &entries)
		}
		if old := earlier.ports[name]; old != nil {
			d.followPort(p, old, earlier.countedAt(old))
		}
	}
	for key, p := range d.RDMA {
		if old := earlier.RDMA[key]; old != nil {
			p.SentBefore, p.RetransmitsBefore = [2]Number{old.SentBytes, old.SentBefore[0]}, [2]Number{old.Retransmits, old.RetransmitsBefore[0]}
		}
	}
}

// share has ports that are set up alike, as most are, keep one copy of a setting.
func share[S ~[]E, E comparable](setting *S, seen *[]S) {
	const mostSeen = 16
	if i := slices.IndexFunc(*seen, func(s S) bool { return slices.Equal(s, *setting) }); i >= 0 {
		*setting = (*seen)[i]
	} else if len(*seen) < mostSeen {
		*seen = append(*seen, *setting)
	}
}

func (d *Device) followPort(p, old *Port, counted time.Time) {
	p.UpBefore = [3]Number{old.Up, old.UpBefore[0], old.UpBefore[1]}
	p.Reconfigured, p.ReconfiguredBefore = p.PFC != old.PFC || p.Trust != old.Trust, old.Reconfigured
	if p.Up.Is(0) {
		p.pausedBefore = old.WasPaused()
	}
	// A switch that is too slow for one scrape leaves ports for the next.
	if d.UnreadPorts > 0 && p.Up.Is(1) && len(p.Pauses) == 0 && len(old.Pauses) > 0 {
		if d.ReadAt.Sub(counted) <= keepRates {
			p.Counters, p.Earlier, p.inheritedFrom, d.hasRates = old.Counters, old.Earlier, counted, true
		}
		return
	}
	if old.CountsPause() {
		before := old.Counters
		p.Earlier = [2]*Counters{&before, old.Earlier[0]}
	}
}

// countedAt returns the end of the interval that a port's rates cover.
func (d *Device) countedAt(p *Port) time.Time {
	if p.inheritedFrom.IsZero() {
		return d.sampledAt()
	}
	return p.inheritedFrom
}

// known returns what the device says that it is, or else what it last said.
func (d *Device) known() identity {
	if d.identity != (identity{}) {
		return d.identity
	}
	return d.former
}

func (d *Device) remember(earlier *Device) {
	d.memories = make(map[string]memory, len(earlier.ports))
	for name, m := range earlier.memories {
		if d.ReadAt.Sub(m.named) > keepMemory {
			m.neighbor = nil
		}
		if d.ReadAt.Sub(m.carried) > keepMemory {
			m.usual = [2]Mix{}
		}
		if m.neighbor != nil || m.usual != ([2]Mix{}) {
			d.memories[name] = m
		}
	}
	for name, old := range earlier.ports {
		m := d.memories[name]
		if now := d.ports[name]; now != nil && now.Up.Is(1) && old.Up.Is(0) {
			m = memory{} // the cable may lead elsewhere now
		} else if old.neighbor != nil {
			m.neighbor, m.named = old.neighbor, earlier.ReadAt
		}
		if old.Mix().RoCE >= RealTraffic {
			// An interval in which RoCE stopped must not pass for the usual.
			weight := 0.25
			if m.usual == ([2]Mix{}) {
				weight = 1
			}
			for dir, usual := range m.usual {
				last := old.mix(Direction(dir))
				m.usual[dir] = Mix{usual.RoCE + weight*(last.RoCE-usual.RoCE), usual.Other + weight*(last.Other-usual.Other)}
			}
			m.carried = earlier.ReadAt
		}
		d.memories[name] = m
	}
}

// RecalledFamilies returns the families that Recall takes.
func RecalledFamilies() []metrics.Family {
	return []metrics.Family{metrics.DeviceInfo, metrics.NeighborInfo, metrics.QueueReceivedBytes, metrics.QueueSentBytes}
}

// Recall records a sample from before the intervals that are followed: the last
// of an info family, or a counter's rate of that time. Set ReadAt first, and
// call it on a device that follows no other.
func (d *Device) Recall(s *metrics.Sample) {
	if !slices.Contains(RecalledFamilies(), s.Family) || !usable(s) {
		return
	}
	l := &s.Labels
	if s.Family == metrics.DeviceInfo {
		d.former = identityOf(l)
		return
	}
	m, dir := d.memories[l.Interface], Received
	if s.Family == metrics.QueueSentBytes {
		dir = Sent
	}
	switch {
	case s.Family == metrics.NeighborInfo:
		m.neighbor, m.named = neighborOf(l), d.ReadAt
	case l.Class == metrics.ClassRoCE:
		m.usual[dir].RoCE, m.carried = m.usual[dir].RoCE+s.Value, d.ReadAt
	default:
		m.usual[dir].Other += s.Value
	}
	if d.memories == nil {
		d.memories = map[string]memory{}
	}
	d.memories[l.Interface] = m
}

// WasPaused reports whether the last that is known of a port has it stopped by its neighbour.
func (p *Port) WasPaused() bool {
	return p.pausedBefore || slices.ContainsFunc(p.Pauses, func(x Pause) bool {
		r := x.Rate[Received]
		return r.Seconds.Value() >= ActiveRatio || !r.Seconds.Known() && r.Frames.Value() > 0
	})
}

// CountedAt returns the end of the interval that the port's rates cover.
func (e *End) CountedAt() time.Time { return e.Node.Device.countedAt(e.Port) }

// Usual returns the traffic that the port had when it last carried RoCE, within a day.
func (e *End) Usual() Mix { return e.sum(e.Node.Device.memories[e.Name].usual) }
