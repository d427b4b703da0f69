package generate

import (
	"fmt"

	"github.com/roce-exporter/roce_exporter/metrics"
)

func overview() board {
	const s scope = `instance=~"$instance"`
	return board{
		uid: "roce-overview", title: "Fabric overview", about: "What is wrong in the fabric now, who pauses, who is paused, and what is not watched.",
		variables: []variable{{name: "instance", label: "Device", query: fmt.Sprintf("label_values(%s, instance)", metrics.Up), many: true}},
		rows: []row{
			{"Is it healthy?", [][]panel{healthLine(s), append(readingHealth(s), withoutRDMA(s)), {findings(), firingAlerts(s)}}},
			{"Who pauses, and who is paused", [][]panel{named(pauseSent(s), pauseReceived(s)), named(pauseFrames(s), globalPause(s))}},
			{"Loss", [][]panel{named(discards(s), retransmits(s), linkErrors(s))}},
			{"Load", [][]panel{named(roceTraffic(s), ecnMarks(s), imbalance(s))}},
			{"Coverage", [][]panel{coverage(s)}},
		},
	}
}

// named puts the device into each legend, and links to its own dashboard.
func named(panels ...panel) []panel {
	const device = "var-instance=${__field.labels.instance}"
	for i := range panels {
		p := &panels[i]
		for j := range p.queries {
			p.queries[j].legend = "{{instance}} " + p.queries[j].legend
		}
		p.links = append(p.links, dashboardLink("This switch", "roce-switch", device), dashboardLink("This host", "roce-host", device))
	}
	return panels
}

func findings() panel {
	return listOf("Where it starts", "The diagnosis: origins of storms, discards and mismatches. The exporter's /fabric page has the evidence. It spans the fabric, so a filter on a target label hides it.",
		scope(`device=~"$instance"`).of(metrics.FabricFinding), "kind, device, interface, priority", "").
		withEmpty("no findings, or no diagnosis").withLinks(rowLink("device"))
}

func firingAlerts(s scope) panel {
	return listOf("Alerts firing", "From the rules that come with the exporter.", s.and(`alertname=~"RoCE.*", alertstate="firing", severity!="none"`).of("ALERTS"),
		"severity, alertname, instance, interface, pause", "").withEmpty("none firing, or the rules are not loaded").withLinks(rowLink("instance"))
}

// imbalance compares the ports of a switch that lead to other switches.
func imbalance(s scope) panel {
	uplinks := func(rate string) string {
		return fmt.Sprintf(`sum by (%[1]s) (%[2]s) and on (%[1]s) (%[3]s and on (neighbor_instance) label_replace(%[4]s{device_type="switch"}, "neighbor_instance", "$1", "instance", "(.*)"))`,
			port, rate, s.of(metrics.NeighborInfo), metrics.DeviceInfo)
	}
	spread := func(rate string) string {
		return fmt.Sprintf("max by (instance) (%[1]s)\n/ (avg by (instance) (%[1]s) > 0)", uplinks(rate))
	}
	roce := s.and(`class="roce"`)
	// The @ modifier cannot reach the joins, so the ranking is by traffic and not by imbalance.
	busiest := fmt.Sprintf("topk(%d, sum by (instance) (rate(%s[$__range] @ end())))", 3*top, roce.of(metrics.QueueSentBytes))
	return panel{
		title: "ECMP imbalance", unit: count, warn: 1.5,
		about:   "For each of the busiest switches, the RoCE traffic on its busiest link to another switch over the average of those links. 1 is even. On a spine, it also shows that one leaf takes more than the others.",
		queries: []query{{"(" + spread(roce.rate(metrics.QueueSentBytes)) + ")\nand " + busiest, ""}},
	}
}

func coverage(s scope) []panel {
	up := s.of(metrics.InterfaceUp) + " == 1"
	return []panel{
		listOf("Targets by platform", "Devices that answered.", "count by (platform, device_type, version) ("+s.of(metrics.DeviceInfo)+")", "device_type, platform, version", "devices"),
		listOf("Targets that do not answer", "Nothing on these devices is watched.", s.of(metrics.ScrapeError)+` or label_replace(1 - `+exporterGone(s)+`, "reason", "its exporter does not answer", "", "")`,
			"instance, reason", "").withEmpty("none"),
		listOf("Ports that report no time paused", "For these ports, the pause panels and alerts can go only by frame counts, if even those are reported.",
			fmt.Sprintf("count by (instance) (%s unless on (%s) %s)", up, port, s.recent(metrics.PFCPauseReceivedSeconds)), "instance", "ports").withEmpty("none"),
		listOf("Ports that name no neighbour", "The diagnosis can cross these links only if the other end names them. Turn LLDP on, or add them to the configured links.",
			fmt.Sprintf("count by (instance) (%s unless on (%s) %s)", up, port, s.of(metrics.NeighborInfo)), "instance", "ports").withEmpty("none"),
	}
}
