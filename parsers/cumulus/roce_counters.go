package cumulus

import (
	"github.com/roce-exporter/roce_exporter/internal/switchjson"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// roceGroups are the groups of `qos roce counters`.
var roceGroups = []struct {
	side, name       string
	direction, class string
	fields           []field
}{
	{"rx-stats", "rx-pfc-stats", "", "", []field{
		{"pause-packets", metrics.PFCPauseReceivedFrames, Pause},
		{"pause-duration", metrics.PFCPauseReceivedSeconds, Pause},
	}},
	{"tx-stats", "tx-pfc-stats", "", "", []field{
		{"pause-packets", metrics.PFCPauseSentFrames, Pause},
		{"pause-duration", metrics.PFCPauseSentSeconds, Pause},
	}},
	{"tx-stats", "tx-ecn-stats", "", "", []field{
		{"ecn-marked-packets", metrics.ECNMarkedPackets, Sent},
	}},
	{"rx-stats", "rx-roce-stats", metrics.Ingress, metrics.ClassRoCE, []field{
		{"roce-packets", metrics.QueueReceivedPackets, Received},
		{"roce-bytes", metrics.QueueReceivedBytes, Received},
		{"no-buffer-discard", metrics.NoBufferDiscards, IngressDiscards},
	}},
	{"rx-stats", "rx-non-roce-stats", metrics.Ingress, metrics.ClassLossy, []field{
		{"non-roce-packets", metrics.QueueReceivedPackets, Received},
		{"non-roce-bytes", metrics.QueueReceivedBytes, Received},
		{"no-buffer-discard", metrics.NoBufferDiscards, IngressDiscards},
	}},
	{"tx-stats", "tx-roce-stats", metrics.Egress, metrics.ClassRoCE, []field{
		{"roce-packets", metrics.QueueSentPackets, Sent},
		{"roce-bytes", metrics.QueueSentBytes, Sent},
		{"unicast-no-buffer-discard", metrics.NoBufferDiscards, EgressDiscards},
	}},
	{"tx-stats", "tx-cnp-stats", metrics.Egress, metrics.ClassCNP, []field{
		{"cnp-packets", metrics.QueueSentPackets, Sent},
		{"cnp-bytes", metrics.QueueSentBytes, Sent},
		{"unicast-no-buffer-discard", metrics.NoBufferDiscards, EgressDiscards},
	}},
}

// The gauges of each group that has a class.
var (
	poolUsage = []field{
		{"buffer-usage", metrics.BufferUsageBytes, Buffers},
		{"buffer-max-usage", metrics.BufferMaxUsageBytes, Buffers},
	}
	queueUsage = []field{
		{"pg-usage", metrics.BufferUsageBytes, Buffers},
		{"pg-max-usage", metrics.BufferMaxUsageBytes, Buffers},
		{"tc-usage", metrics.BufferUsageBytes, Buffers},
		{"tc-max-usage", metrics.BufferMaxUsageBytes, Buffers},
	}
)

// Counters are the counters of one port, from one command.
type Counters struct {
	node switchjson.Node
	fill func(*port, switchjson.Node, Config)
}

// Add adds the series of the given topics to s. It keeps what it can, and its
// error describes the rest.
func (c Counters) Add(s *metrics.Snapshot, iface string, config Config, topics Topic) error {
	if c.fill == nil {
		return ErrNoCounters
	}
	return read(iface, topics, s, func(p *port) { c.fill(p, c.node, config) })
}

// RoCECounters reads `nv show interface PORT qos roce counters -o json`.
func RoCECounters(text string) (Counters, error) {
	document, err := switchjson.Document(text)
	if err != nil {
		return Counters{}, err
	}
	return roceCounters(document)
}

// AllRoCECounters reads `nv show interface qos-roce-counters -o json`, by port.
// Ports without counters are left out.
func AllRoCECounters(text string) (map[string]Counters, error) {
	document, err := switchjson.Document(text)
	if err != nil {
		return nil, err
	}
	ports := make(map[string]Counters)
	for _, name := range document.Keys() {
		if c, err := roceCounters(document.At(name)); err == nil {
			ports[name] = c
		}
	}
	if len(ports) == 0 {
		return nil, ErrNoCounters
	}
	return ports, nil
}

func roceCounters(n switchjson.Node) (Counters, error) {
	n = n.At("qos", "roce", "counters").Or(n)
	if !isCount(n.At("rx-stats", "rx-pfc-stats", "pause-packets")) && !isCount(n.At("tx-stats", "tx-pfc-stats", "pause-packets")) {
		return Counters{}, ErrNoCounters
	}
	return Counters{n, fillRoCE}, nil
}

func fillRoCE(p *port, n switchjson.Node, config Config) {
	for _, g := range roceGroups {
		group := n.At(g.side, g.name)
		l := metrics.Labels{Priority: config.classes.RoCEPriority(), Direction: g.direction, Class: g.class}
		p.add(group, g.fields, l)
		if g.class == "" {
			continue
		}
		l.Scope = "queue"
		p.add(group, queueUsage, l)
		// CNPs have a queue of their own, but share their pool with all lossy traffic.
		if l.Scope = "pool"; l.Class == metrics.ClassCNP {
			l.Class = metrics.ClassLossy
		}
		p.add(group, poolUsage, l)
	}
}
