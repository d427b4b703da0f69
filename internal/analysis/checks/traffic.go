package checks

import (
	"fmt"
	"slices"

	"github.com/roce-exporter/roce_exporter/internal/analysis/english"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
)

// The checks in this file compare the traffic at the two ends of a link, and
// with what a port used to carry.

// wrongCable finds a configured link whose ends plainly count different traffic,
// and have done so in the intervals before: they are read at different moments.
func wrongCable(a, b *fabric.End) (Finding, bool) {
	if !a.Configured {
		return Finding{}, false
	}
	for _, way := range [][2]*fabric.End{{a, b}, {b, a}} {
		from, to := way[0], way[1]
		sent, got, confidence := recentBytes(from, fabric.Sent), recentBytes(to, fabric.Received), medium
		differ := farExceeds(sent, got) || farExceeds(got, sent)
		// An RDMA device's count is a part of the port's, but includes what never leaves the host.
		if p := rdmaOn(from); sent == nil && p != nil {
			sent, confidence = whileKnown(p.SentBytes, p.SentBefore[0], p.SentBefore[1]), low
			differ = farExceeds(sent, got)
		}
		if !differ {
			continue
		}
		return Finding{
			Kind: KindMismatch, Cause: "cabling", Severity: warning, Confidence: confidence, Device: a.Node.Name, Interface: a.Name, Key: "settings " + linkName(a),
			Summary: fmt.Sprintf("The configuration joins %s to %s, but they count different traffic: the cable may lead elsewhere.", a.Place(), b.Place()),
			Evidence: []string{
				fmt.Sprintf("%s sends %s", from.Place(), english.BitRate(sent[0])),
				fmt.Sprintf("%s receives %s in all classes", to.Place(), english.BitRate(got[0])),
			},
			NextStep: "Check this entry of the configuration's links against the cable, or against the switch's MAC table.",
			Victims:  []fabric.Place{b.Place()},
		}, true
	}
	return Finding{}, false
}

// recentBytes returns the traffic of all classes in the intervals that are known, the newest first.
func recentBytes(e *fabric.End, dir fabric.Direction) []float64 {
	rates := []fabric.Number{e.AllBytes(dir)}
	for _, before := range e.Earlier {
		if before != nil {
			rates = append(rates, before.AllBytes(dir))
		}
	}
	return whileKnown(rates...)
}

// whileKnown returns the values up to the first that is not known.
func whileKnown(numbers ...fabric.Number) (values []float64) {
	for _, n := range numbers {
		if !n.Known() {
			break
		}
		values = append(values, n.Value())
	}
	return values
}

func farExceeds(more, less []float64) bool {
	const plainly = 4
	return len(more) > 0 && len(less) > 0 && slices.Min(more) > max(plainly*slices.Max(less), 10*fabric.RealTraffic)
}

// rdmaOn returns the RDMA port that sends over this port alone, if there is one.
func rdmaOn(e *fabric.End) *fabric.RDMAPort {
	for _, key := range e.Node.Device.RDMAKeys() {
		if p := e.Node.Device.RDMA[key]; p.Interface == e.Name {
			return p
		}
	}
	return nil
}

func wrongClasses(t *fabric.Topology) (findings []Finding) {
	for _, n := range filter(t.Nodes, (*fabric.Node).Seen) {
		findings = append(findings, wrongClass(n)...)
	}
	return findings
}

// wrongClass finds RDMA traffic that does not arrive in the switch's RoCE class.
func wrongClass(n *fabric.Node) (findings []Finding) {
	for _, key := range n.Device.RDMAKeys() {
		p := n.Device.RDMA[key]
		carriers := filter(n.Carriers(p.Interface), func(e *fabric.End) bool { return !e.Up.Is(0) })
		if p.SentBytes.Value() < fabric.RealTraffic || len(carriers) == 0 ||
			slices.ContainsFunc(carriers, func(e *fabric.End) bool {
				return !e.FarSeen() || !e.Far.Traffic(fabric.Received).Known() || e.Reconfigured || e.Far.Reconfigured || changedBetweenReadings(p, e)
			}) {
			continue
		}
		var inClass, outside, left fabric.Number
		for _, e := range carriers {
			inClass.Add(e.Far.Traffic(fabric.Received).Value())
			if e.Far.CountsLossy[fabric.Received] {
				outside.Add(e.Far.OtherBytes[fabric.Received].Value())
			}
			if sent := e.AllBytes(fabric.Sent); sent.Known() {
				left.Add(sent.Value())
			}
		}
		// RDMA between two processes of one host is counted too, and never reaches the switch.
		tooLittle := func(n fabric.Number) bool { return n.Known() && n.Value() < p.SentBytes.Value()/2 }
		if inClass.Value() >= idleShare*p.SentBytes.Value() || tooLittle(left) || tooLittle(outside) {
			continue
		}
		far := carriers[0].Far.Place()
		f := Finding{
			Kind: KindWrongClass, Cause: "marking", Severity: warning, Confidence: high, Device: n.Name, Interface: p.Interface, Key: "settings " + linkName(carriers[0]),
			Summary: fmt.Sprintf("RDMA traffic from %s %s does not arrive in the lossless class of %s.", n.Name, p.Interface, far),
			Evidence: []string{
				fmt.Sprintf("%s sends %s of RDMA", key.Device, english.BitRate(p.SentBytes.Value())),
				fmt.Sprintf("%s receives %s in the RoCE class", far, english.BitRate(inClass.Value())),
			},
			NextStep: "Check the DSCP or PCP that the host puts on RoCE packets against what the switch trusts and maps.",
		}
		if !outside.Known() && (!left.Known() || carriers[0].Configured) {
			f.Confidence = medium
		}
		if !outside.Known() && carriers[0].Configured {
			f.NextStep = "First check this entry of the configuration's links against the cable. " + f.NextStep
		}
		if _, wrong := wrongCable(carriers[0], carriers[0].Far); !wrong {
			findings = append(findings, f)
		}
	}
	return findings
}

// changedBetweenReadings reports whether RDMA may have stopped after the host was
// read and before its switch was, or begun the other way round.
func changedBetweenReadings(p *fabric.RDMAPort, e *fabric.End) bool {
	idle := idleShare * p.SentBytes.Value()
	arrived := func(c *fabric.Counters) bool { return c != nil && c.Traffic(fabric.Received).Value() >= idle }
	wasIdle := func(n fabric.Number) bool { return n.Known() && n.Value() < idle }
	if lags(e.Far.Node) {
		return e.ReconfiguredBefore || e.Far.ReconfiguredBefore || slices.ContainsFunc(e.Far.Earlier[:], arrived) || slices.ContainsFunc(p.SentBefore[:], wasIdle)
	}
	host, leaf := e.CountedAt(), e.Far.CountedAt()
	return host.Before(leaf) && arrived(e.Far.Earlier[0]) || leaf.Before(host) && wasIdle(p.SentBefore[0])
}

// goesOnShare of its former RoCE traffic is what a port must carry in other classes to have
// fallen back to TCP. With less, its job may just have ended.
const goesOnShare = 0.1

// stoppedRDMA gives one finding for the switch ports on which RoCE has stopped while
// other traffic goes on. It needs no word from the hosts, and yields to one that has it.
func stoppedRDMA(t *fabric.Topology) (findings []Finding) {
	f := Finding{
		Kind: KindRDMAOff, Cause: "traffic_stopped", Severity: warning, Confidence: low, Key: keyFallback,
		NextStep: "Check on the hosts that RDMA is still in use, and the DSCP or PCP that they put on it. One host without RDMA moves a whole vSAN cluster to TCP.",
	}
	var names []string
	for _, n := range t.Nodes {
		if !n.Seen() || !n.IsSwitch() {
			continue
		}
		for _, e := range n.Ends {
			usual, now := e.Usual(), e.Mix()
			if usual.RoCE < fabric.RealTraffic || now.RoCE >= min(idleShare*usual.RoCE, fabric.RealTraffic) ||
				now.Other < max(goesOnShare*usual.RoCE, fabric.RealTraffic) || !facesUnreadHost(e) || wasHeldUp(e) {
				continue
			}
			if now.Other-usual.Other >= goesOnShare*usual.RoCE {
				f.Confidence = medium
			}
			name := e.Place().String()
			if e.Far != nil {
				name = fmt.Sprintf("%s (%s)", e.Far.Node.Name, name)
			}
			if names = append(names, name); len(names) == 1 {
				f.Device, f.Interface, f.origin = n.Name, e.Name, e.Far.Place().Device
			} else {
				f.Victims = append(f.Victims, e.Place())
			}
			if len(names) <= mostListed {
				f.Evidence = append(f.Evidence, fmt.Sprintf("%s carried %s of RoCE and now carries %s; its other traffic went from %s to %s",
					e.Place(), english.BitRate(usual.RoCE), english.BitRate(now.RoCE), english.BitRate(usual.Other), english.BitRate(now.Other)))
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	f.Summary = fmt.Sprintf("RDMA has stopped on %s, while other traffic goes on: it may have fallen back to TCP.", english.Some(names))
	return []Finding{f}
}

func facesUnreadHost(e *fabric.End) bool {
	far := e.Far.Owner()
	return far == nil || !far.IsSwitch() && (!far.Seen() || len(far.Device.RDMA) == 0 && !far.Device.ExpectRDMA) && (far.Tier == 0 || len(far.Ends) <= 2)
}

// wasHeldUp reports whether pause on its switch may be why a port carries no RoCE.
func wasHeldUp(port *fabric.End) bool {
	return slices.ContainsFunc(port.Node.Ends, func(e *fabric.End) bool { return e.WasPaused() || e.Watchdog.Value() > 0 })
}
