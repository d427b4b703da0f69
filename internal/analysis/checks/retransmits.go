package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/roce-exporter/roce_exporter/internal/analysis/english"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
)

// retransmitRate, for each second, matches the alert.
const retransmitRate = 1

// retransmits gives a finding for each link that corrupts frames, and one for all
// other NICs that retransmit. If such a link or one of the known findings loses or holds
// up packets, those NICs are added to its evidence instead: they are its symptom.
func retransmits(t *fabric.Topology, graphs []*graph, known []Finding) (findings []Finding) {
	badLink := map[*fabric.End]int{} // either end, to its finding
	for _, n := range t.Nodes {
		for _, e := range n.Ends {
			if _, done := badLink[e]; done || !n.Seen() || e.Corrupt.Value() <= retransmitRate || !isLossless(e) {
				continue
			}
			if e.Far != nil {
				badLink[e.Far] = len(findings)
			}
			badLink[e], findings = len(findings), append(findings, corruptLink(e))
		}
	}
	var losses []loss
	var reordered []fabric.Place // NICs that only see gaps, which is normal with adaptive routing
	for _, n := range filter(t.Nodes, (*fabric.Node).Seen) {
		for _, key := range n.Device.RDMAKeys() {
			p := n.Device.RDMA[key]
			if p.Retransmits.Value() <= retransmitRate {
				if p.OutOfSequence.Value() > retransmitRate {
					reordered = append(reordered, rdmaPlace(n, key))
				}
				continue
			}
			f, carriers := retransmitting(n, key), n.Carriers(p.Interface)
			if i := slices.IndexFunc(carriers, func(e *fabric.End) bool { _, bad := badLink[e]; return bad }); i >= 0 {
				link := &findings[badLink[carriers[i]]]
				link.Confidence, link.Evidence = high, append(link.Evidence, f.Evidence...)
				continue
			}
			for _, e := range carriers {
				if errors := linkErrors(e); len(errors) > 0 {
					f.Cause, f.Confidence, f.NextStep, f.Evidence, f.Key = "link_errors", high, checkCable, append(f.Evidence, errors...), "errors "+linkName(e)
				}
			}
			if f.Cause == "loss" {
				losses = append(losses, loss{f, p})
			} else {
				findings = append(findings, f)
			}
		}
	}
	if len(findings) > 0 {
		for _, l := range losses {
			reordered = append(reordered, l.place())
		}
		f := &findings[0]
		f.Victims = append(f.Victims, filter(reordered, func(p fabric.Place) bool {
			return p != fabric.Place{Device: f.Device, Interface: f.Interface} && !slices.Contains(f.Victims, p)
		})...)
	}
	if len(losses) == 0 {
		return findings
	}

	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Compare(b.port.Retransmits.Value(), a.port.Retransmits.Value()) })
	symptom := "retransmits that may follow from this: " + listLosses(losses)
	switch cause := slices.IndexFunc(known, losesPackets); {
	case cause >= 0:
		known[cause].Evidence = append(known[cause].Evidence, symptom)
	case len(findings) > 0:
		findings[0].Evidence = append(findings[0].Evidence, symptom)
	case !lossJustEnded(t, graphs):
		findings = append(findings, unexplainedLoss(losses, slices.ContainsFunc(t.Nodes, lags)))
	}
	return findings
}

// A loss is a NIC that retransmits, on a link that shows no errors.
type loss struct {
	Finding
	port *fabric.RDMAPort
}

func (l loss) place() fabric.Place { return fabric.Place{Device: l.Device, Interface: l.Interface} }

func listLosses(losses []loss) string {
	names := make([]string, len(losses))
	for i, l := range losses {
		names[i] = fmt.Sprintf("%s (%s a second)", l.place(), english.Amount(l.port.Retransmits.Value()))
	}
	return english.Some(names)
}

func losesPackets(f Finding) bool {
	return f.Provisional || f.Severity == critical && (f.Kind == KindDiscards || f.Kind == KindLostLinks || len(f.Tree) > 0)
}

// lossJustEnded reports whether a cause of loss was seen an interval ago. A NIC
// that has not been read since still tells of it.
func lossJustEnded(t *fabric.Topology, graphs []*graph) bool {
	for _, n := range filter(t.Nodes, (*fabric.Node).Seen) {
		for _, e := range n.Ends {
			if before := e.Earlier[0]; before != nil && (isCured(e) && isLossless(e) || len(losslessDrops(e, before.Drops)) > 0) {
				return true
			}
		}
	}
	return slices.ContainsFunc(graphs, func(g *graph) bool {
		return slices.ContainsFunc(g.edges, func(e *edge) bool { return e.over && e.stalled })
	})
}

// unexplainedLoss stands at the NIC that retransmits most, which need not be at fault.
func unexplainedLoss(losses []loss, lagging bool) Finding {
	f := losses[0].Finding
	if len(losses) > 1 {
		f.Summary = fmt.Sprintf("%d NICs retransmit, most of all %s: RDMA packets are lost or held up on the way.", len(losses), losses[0].place())
		f.Evidence = append(f.Evidence, "so do "+listLosses(losses[1:]))
	}
	for _, l := range losses[1:] {
		f.Victims = append(f.Victims, l.place())
	}
	// The device with the cause may not have been read since it began.
	isOld := func(l loss) bool {
		return !l.port.RetransmitsBefore[0].Is(0) && (!lagging || !l.port.RetransmitsBefore[1].Is(0))
	}
	if !slices.ContainsFunc(losses, isOld) {
		f.Cause, f.Confidence, f.Provisional, f.NextStep = causeTooEarly, low, true, lookAgain
		f.Summary = fmt.Sprintf("%s has just begun to retransmit, and it is too early to tell why.", losses[0].place())
	}
	return f
}

const checkCable = "Check the cable and the transceivers of this link."

// corruptLink stands at the host, or else at the end that receives more bad
// frames. It needs no retransmits from a NIC, since not every NIC counts its retransmits.
func corruptLink(e *fabric.End) Finding {
	if e.Far != nil && e.Far.Node.Seen() && e.Far.Corrupt.Value() > e.Corrupt.Value() {
		e = e.Far
	}
	evidence := append([]string{fmt.Sprintf("%s receives %s corrupt frames a second", e.Place(), english.Amount(e.Corrupt.Value()))}, linkErrors(e)...)
	if e.Far != nil && e.Far.Node.IsHost() && !e.Far.Guessed {
		e = e.Far
	}
	f := Finding{
		Kind: KindRetransmits, Cause: "link_errors", Severity: warning, Confidence: medium, Device: e.Node.Name, Interface: e.Name, Key: "errors " + linkName(e),
		Summary:  fmt.Sprintf("The link from %s to %s corrupts frames, and RDMA must retransmit what it loses there.", e.Place(), e.Far.Place()),
		Evidence: evidence, NextStep: checkCable, Fading: isCured(e) || isCured(e.Far),
	}
	if e.Far != nil && e.Far.Node.Device != nil {
		f.Victims = []fabric.Place{e.Far.Place()}
	}
	return f
}

func isCured(e *fabric.End) bool {
	return e != nil && e.Earlier[0] != nil && e.Earlier[0].Corrupt.Value() > 0 && e.Corrupt.Value() == 0
}

func linkErrors(e *fabric.End) (evidence []string) {
	for _, side := range []*fabric.End{e, e.Far} {
		if side != nil && side.Node.Seen() && side.LinkErrors.Value() > 0 {
			evidence = append(evidence, fmt.Sprintf("%s has %s link errors of all kinds a second", side.Place(), english.Amount(side.LinkErrors.Value())))
		}
	}
	return evidence
}

// retransmitting leaves packets out of sequence as evidence only: with adaptive
// routing they are normal.
func retransmitting(n *fabric.Node, key fabric.RDMAKey) Finding {
	p := n.Device.RDMA[key]
	at := rdmaPlace(n, key)
	f := Finding{
		Kind: KindRetransmits, Cause: "loss", Severity: warning, Confidence: medium, Device: at.Device, Interface: at.Interface, Key: "loss",
		Summary:  fmt.Sprintf("%s retransmits: its RDMA packets are lost or held up on the way.", at),
		Evidence: []string{fmt.Sprintf("%s %s has %s retransmits and timeouts a second", n.Name, key.Device, english.Amount(p.Retransmits.Value()))},
		NextStep: "Deal with any storm, discards or mismatch first. If there is none, look for link errors along the path.",
	}
	if p.OutOfSequence.Value() > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("and %s sequence errors a second", english.Amount(p.OutOfSequence.Value())))
	}
	return f
}
