package generate

import (
	"fmt"

	"github.com/roce-exporter/roce_exporter/metrics"
)

func linkBoard() board {
	const (
		near scope = `instance="$instance", interface="$interface"`
		far  scope = `instance="$peer", interface="$peer_interface"`
	)
	// Each line has the near end on the left and the far end on the right.
	both := func(left, right func(scope) panel) []panel {
		a, b := left(near), right(far)
		a.title, b.title = "$instance $interface: "+a.title, "$peer $peer_interface: "+b.title
		a.links, b.links = nil, nil
		return []panel{a, b}
	}
	same := func(p func(scope) panel) []panel { return both(p, p) }
	mtu := func(s scope) panel {
		return panel{kind: number, title: "MTU", about: "A host's MTU must not be above the switch's.", unit: "none", queries: one("max(" + s.recent(metrics.InterfaceMTUBytes) + ")")}
	}
	dcb := func(s scope) panel {
		return listOf("DCB", "Both ends must trust the same field.", s.of(metrics.DCBInfo), "mode, trust", "")
	}

	return board{
		uid: "roce-link", title: "Link", about: "Both ends of one link, side by side.",
		variables: []variable{
			{name: "instance", label: "Device", query: fmt.Sprintf("label_values(%s, instance)", metrics.Up)},
			{name: "interface", label: "Interface", query: fmt.Sprintf(`label_values(%s{instance="$instance"}, interface)`, metrics.InterfaceUp)},
			peerVariable("peer", "Other end", "instance"),
			peerVariable("peer_interface", "Its interface", "interface"),
		},
		rows: []row{
			{"Is it healthy?", [][]panel{healthLine(near)}},
			{"Pause: what one end sends, the other receives", [][]panel{both(pauseSent, pauseReceived), both(pauseReceived, pauseSent), same(pauseFrames)}},
			{"Traffic and loss", [][]panel{same(roceTraffic), same(discards), same(linkErrors)}},
			{"Configuration: both ends must agree", [][]panel{same(pfcPriorities), same(dcb), same(mtu)}},
		},
	}
}

// peerVariable finds a label of the far end, by the word of either end.
func peerVariable(name, title, label string) variable {
	ours := fmt.Sprintf(`label_replace(%s{instance="$instance", interface="$interface", neighbor_instance!=""}, "far", "$1", "neighbor_%s", "(.*)")`, metrics.NeighborInfo, label)
	theirs := fmt.Sprintf(`label_replace(%s{neighbor_instance="$instance", neighbor_interface="$interface"}, "far", "$1", "%s", "(.*)")`, metrics.NeighborInfo, label)
	return variable{name: name, label: title, query: fmt.Sprintf("query_result(group by (far) (%s or on () %s))", theirs, ours), regex: `/far="([^"]+)"/`}
}
