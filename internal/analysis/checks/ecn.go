package checks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/roce-exporter/roce_exporter/internal/analysis/english"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
)

// pauseWithoutMarks gives one finding for the switches on which PFC acts and ECN
// does not. Pause is sent where traffic enters and marks are made where it leaves,
// so the marks of the whole switch count. A stalled queue sends nothing that could
// be marked, so a tree that is, was or may yet turn out to be a stall tells nothing.
func pauseWithoutMarks(graphs []*graph) []Finding {
	worst, priority := map[*fabric.Node]*edge{}, map[*edge]int{}
	for _, g := range graphs {
		stalled := map[*fabric.Node]bool{}
		for _, e := range g.edges {
			if e.stalled {
				stalled[e.from.Owner()], stalled[e.to.Owner()] = true, true
			}
		}
		for _, o := range g.origins {
			if root := o.worst(); o.early || o.fading || root.stalled || root.isNew() || o.cause == causeLinkDown || o.cause == causeLoop {
				continue
			}
			o.walk(func(e *edge, _ int) {
				n := e.to.Owner()
				if n != nil && e.active() && !e.unconfirmed && !e.isNew() && !e.mayLag() && !stalled[n] && (worst[n] == nil || e.ratio > worst[n].ratio) {
					worst[n], priority[e] = e, g.priority
				}
			})
		}
	}
	edges := filter(slices.Collect(maps.Values(worst)), func(e *edge) bool { return marksNothing(e.to.Node) })
	if len(edges) == 0 {
		return nil
	}
	slices.SortFunc(edges, func(a, b *edge) int { return a.to.Node.ID - b.to.Node.ID })
	names := make([]string, len(edges))
	for i, e := range edges {
		names[i] = e.to.Node.Name
	}
	e := slices.MaxFunc(edges, byRatio)
	f := Finding{
		Kind: KindECN, Cause: "no_marks", Severity: warning, Confidence: medium, Device: e.to.Node.Name, Interface: e.to.Name, Priority: priorityLabel(priority[e]), Key: "no marks",
		Summary:  names[0] + " pauses its neighbours but marks no packet with ECN.",
		Evidence: []string{e.words(), "0 ECN marks on all ports of " + english.Some(names)},
		NextStep: "Unless this fabric is meant to run on PFC alone, turn ECN on for the RoCE class, with thresholds below those of PFC.",
	}
	if len(names) > 1 {
		f.Summary = fmt.Sprintf("ECN seems to be off: %d switches pause their neighbours but mark no packet.", len(names))
	}
	return []Finding{f}
}

// marksNothing is false while a port was not read, which may be the very one that marks.
// The pause that a stream tells of may be older than the marks.
func marksNothing(n *fabric.Node) bool {
	marked := func(c *fabric.Counters) bool { return c != nil && c.Marks.Value() > 0 }
	if nearStream(n) && slices.ContainsFunc(n.Ends, func(e *fabric.End) bool { return slices.ContainsFunc(e.Earlier[:], marked) }) {
		return false
	}
	return n.Seen() && n.IsSwitch() && slices.ContainsFunc(n.Ends, func(e *fabric.End) bool { return e.Marks.Known() }) &&
		!slices.ContainsFunc(n.Ends, func(e *fabric.End) bool { return e.Marks.Value() > 0 || e.Up.Is(1) && !e.Marks.Known() })
}

func ignoredCNPs(t *fabric.Topology) (findings []Finding) {
	for _, n := range filter(t.Nodes, (*fabric.Node).Seen) {
		for _, key := range n.Device.RDMAKeys() {
			if p := n.Device.RDMA[key]; p.CNPsIgnored.Value() > 0 {
				at := rdmaPlace(n, key)
				findings = append(findings, Finding{
					Kind: KindECN, Cause: "cnps_ignored", Severity: warning, Confidence: high, Device: at.Device, Interface: at.Interface, Key: "CNPs " + at.String(),
					Summary:  fmt.Sprintf("%s ignores CNPs, so it does not slow down under congestion.", at),
					Evidence: []string{fmt.Sprintf("%s ignores %s CNPs a second", key.Device, english.Amount(p.CNPsIgnored.Value()))},
					NextStep: "Turn congestion control on in the NIC for the RoCE priority.",
				})
			}
		}
	}
	return findings
}
