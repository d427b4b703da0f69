package checks

import (
	"fmt"
	"slices"

	"github.com/roce-exporter/roce_exporter/internal/analysis/english"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
)

// isDown goes by the end that was read last.
func isDown(e *fabric.End) bool {
	if !e.Up.Is(0) && !e.Far.Up.Is(0) {
		return false
	}
	known := filter([]*fabric.End{e, e.Far}, func(e *fabric.End) bool { return e.Up.Known() && !e.Node.Device.Stale })
	if len(known) == 2 && !e.CountedAt().Equal(e.Far.CountedAt()) {
		known = []*fabric.End{slices.MaxFunc(known, func(a, b *fabric.End) int { return a.CountedAt().Compare(b.CountedAt()) })}
	}
	return slices.ContainsFunc(known, func(e *fabric.End) bool { return e.Up.Is(0) })
}

// lostLinks finds the switches that are dead, and the links between switches that
// are down. A port that is down counts only if its cable is known: from the
// configuration, or from what LLDP said within a day.
func lostLinks(t *fabric.Topology, pauseBegins bool) (findings []Finding) {
	dead := map[*fabric.Node]bool{}
	for _, n := range t.Nodes {
		if f, ok := deadSwitch(n); ok {
			dead[n], findings = true, append(findings, f)
		}
	}
	// The links are laid at the upper switch if it has lost several or cannot be read.
	lost := map[*fabric.Node][]*fabric.End{}
	for _, n := range t.Nodes {
		down := filter(n.Ends, func(e *fabric.End) bool {
			far := e.Far.Owner()
			return far != nil && n.IsSwitch() && far.IsSwitch() && !dead[n] && !dead[far] && (far.IsBelow(n) || far.Tier == n.Tier && far.ID < n.ID) && isDown(e)
		})
		if !n.Seen() || slices.ContainsFunc(down, func(e *fabric.End) bool { return e.Far.Node != down[0].Far.Node }) {
			lost[n] = append(lost[n], down...)
			continue
		}
		for _, e := range down {
			lost[e.Far.Node] = append(lost[e.Far.Node], e.Far)
		}
	}
	for _, n := range t.Nodes {
		if len(lost[n]) > 0 {
			findings = append(findings, lostUplinks(n, lost[n], pauseBegins))
		}
	}
	return findings
}

// deadSwitch tells a switch that is dead from one whose login fails by its links.
func deadSwitch(n *fabric.Node) (Finding, bool) {
	if n.Device == nil || !n.Device.Up.Is(0) || n.IsHost() {
		return Finding{}, false
	}
	f := Finding{
		Kind: KindLostLinks, Cause: "dead_switch", Severity: critical, Confidence: high, Device: n.Name, Key: "links " + n.Name,
		Summary:  fmt.Sprintf("%s is dead: it does not answer, and its links are down.", n.Name),
		NextStep: fmt.Sprintf("Check the power and the console of %s. Until it is back, the other paths carry its traffic, and hosts that have none are cut off.", n.Name),
	}
	var names []string
	neighbors := map[*fabric.Node]bool{}
	for _, e := range n.Ends {
		if !e.FarSeen() {
			continue
		}
		if e.Far.Up.Is(1) && e.Far.UpBefore[0].Is(0) { // it is starting
			f.Fading = true
			continue
		}
		if !e.Far.Up.Is(0) {
			return Finding{}, false
		}
		if neighbors[e.Far.Node] = true; e.Far.Described {
			f.Confidence = medium
		}
		names, f.Victims = append(names, e.Far.Place().String()), append(f.Victims, e.Far.Place())
	}
	// A target that never said what it is may be a host, which seldom has over two switches.
	if len(neighbors) == 0 || !n.IsSwitch() && len(neighbors) < 3 {
		return Finding{}, false
	}
	if len(neighbors) == 1 || !n.IsSwitch() {
		f.Confidence = medium
	}
	f.Evidence = []string{fmt.Sprintf("it cannot be read (%s)", failure(n.Device)), "the ports that lead to it are down: " + english.Some(names)}
	return f, true
}

func lostUplinks(n *fabric.Node, down []*fabric.End, pauseBegins bool) Finding {
	all := countFunc(n.Ends, func(e *fabric.End) bool { return e.Far != nil && e.Far.Node.IsSwitch() })
	f := Finding{
		Kind: KindLostLinks, Cause: "lost_uplinks", Severity: warning, Confidence: high, Device: n.Name, Interface: down[0].Name, Key: "links " + n.Name,
		Summary:  fmt.Sprintf("%s has lost %d of its %d links to other switches.", n.Name, len(down), all),
		NextStep: "Check the cables, transceivers and port settings. Until they are back, the other links carry more, and paths that go down and up again can deadlock.",
	}
	if len(down) == all {
		f.Severity = critical
	}
	if !n.Seen() { // it may be dying, or starting
		f.Confidence = medium
	}
	for i, e := range down {
		if i < mostListed {
			f.Evidence = append(f.Evidence, fmt.Sprintf("the link from %s to %s is down", e.Place(), e.Far.Place()))
		}
		f.Victims = append(f.Victims, e.Far.Place())
	}
	// Pause that begins with the loss may turn out to be a deadlock, which would be the finding.
	readings := 1
	if pauseBegins {
		readings = len(down[0].UpBefore)
	}
	lasts := func(e *fabric.End) bool {
		return e.Up.Is(0) && !slices.ContainsFunc(e.UpBefore[:readings], func(up fabric.Number) bool { return up.Is(1) })
	}
	// The last sample of a switch that has died still has its links up.
	unconfirmed := lags(n) && !slices.ContainsFunc(down, func(e *fabric.End) bool { return !e.Up.Is(1) })
	if unconfirmed || !slices.ContainsFunc(down, func(e *fabric.End) bool { return lasts(e) || lasts(e.Far) }) {
		f.Cause, f.Confidence, f.Severity, f.Provisional = causeTooEarly, low, warning, true
		f.Summary = fmt.Sprintf("Links of %s have just gone down, and it is too early to tell a flap from a lost link or a dead switch.", n.Name)
		f.NextStep = lookAgain
	}
	return f
}

// explainByLostLinks leaves one finding where lost links and another are one fault:
// the cycle that they allow, and the hosts whose only switch is dead.
func explainByLostLinks(t *fabric.Topology, graphs []*graph, findings []Finding) []Finding {
	cycle := slices.IndexFunc(findings, func(f Finding) bool { return f.Key == keyCycle })
	recentCycle := slices.ContainsFunc(graphs, func(g *graph) bool { return g.hadCycle })
	dead := map[string]bool{}
	for _, f := range lostLinks(t, slices.ContainsFunc(findings, func(f Finding) bool { return f.Provisional })) {
		switch {
		case f.Cause == "dead_switch":
			dead[f.Device], findings = true, append(findings, f)
		case cycle >= 0:
			findings[cycle].Evidence = append(findings[cycle].Evidence, f.Evidence...)
		case !recentCycle:
			findings = append(findings, f)
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		if f.Kind != KindRDMAOff || f.Cause != "device_down" {
			return false
		}
		ends := t.ByName[f.Device].Ends
		return slices.ContainsFunc(ends, func(e *fabric.End) bool { return e.Far != nil && dead[e.Far.Node.Name] }) &&
			!slices.ContainsFunc(ends, func(e *fabric.End) bool { return e.Far != nil && !dead[e.Far.Node.Name] })
	})
}
