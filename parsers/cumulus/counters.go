package cumulus

import (
	"errors"
	"strconv"

	"github.com/roce-exporter/roce_exporter/internal/switchjson"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A Topic is a set of series that a port's counters can give. The two commands
// for counters overlap, so a caller takes each topic from only one of them.
type Topic uint16

// The topics.
const (
	Pause           Topic = 1 << iota // PFC frames and time
	Sent                              // traffic and ECN marks of the egress queues
	EgressDiscards                    // for lack of buffer
	Received                          // traffic of the priority groups
	IngressDiscards                   // for lack of buffer
	Buffers                           // only in RoCE counters
	Link                              // errors, discards for any cause; not in RoCE counters
	OtherQueues                       // widens Sent, Received and Buffers to the lossy class

	AllTopics = OtherQueues<<1 - 1
)

// ErrNoCounters means that a reply is JSON but holds no PFC counter.
var ErrNoCounters = errors.New("the reply holds no PFC counters")

// A field is one row of a table of NVUE's names.
type field struct {
	name   string
	family metrics.Family
	topic  Topic
}

// A port gathers the series of one port.
type port struct {
	name     string
	topics   Topic
	s        *metrics.Snapshot
	problems switchjson.Problems
}

func (p *port) value(n switchjson.Node, f field) metrics.Value {
	unit := metrics.Count
	if f.family == metrics.PFCPauseReceivedSeconds || f.family == metrics.PFCPauseSentSeconds {
		// NVIDIA states no unit. Its NICs, and SONiC on the same ASIC, count microseconds.
		unit = metrics.Microseconds
	}
	v, err := n.Number(unit)
	p.problems.Add(err, p.name, f.name)
	return v
}

func (p *port) wants(f field, class string) bool {
	if class == metrics.ClassLossy && p.topics&OtherQueues == 0 &&
		f.family != metrics.NoBufferDiscards && f.family != metrics.ECNMarkedPackets {
		return false
	}
	return p.topics&f.topic != 0
}

// add exports the fields of a group. Fields of one family are disjoint, and are
// added; one that a release does not have at all is no part of the sum.
func (p *port) add(group switchjson.Node, fields []field, l metrics.Labels) {
	l.Interface = p.name
	for _, f := range fields {
		if n := group.At(f.name); n.Exists() && p.wants(f, l.Class) {
			p.s.Sum(f.family, p.value(n, f), l)
		}
	}
}

// read is add for a whole reply. A port that is given twice must not be summed.
func read(name string, topics Topic, s *metrics.Snapshot, fill func(*port)) error {
	p := port{name: name, topics: topics, s: new(metrics.Snapshot)}
	fill(&p)
	s.Merge(p.s, nil)
	return p.problems.Err()
}

func isCount(n switchjson.Node) bool {
	_, err := strconv.ParseUint(n.Text(), 10, 64)
	return err == nil
}

// index reads a key that is a priority, traffic class or priority group.
func index(key string) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && strconv.Itoa(i) == key
}
