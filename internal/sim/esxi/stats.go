package esxi

import (
	"fmt"
	"strings"

	"github.com/roce-exporter/roce_exporter/internal/sim/model"
)

// privateStats is the block that nmlx5_core writes. Like the driver, it lists
// pause counters only for the kinds of pause that are on.
func privateStats(r *model.Reading) string {
	var b strings.Builder
	put := func(value uint64, name string, args ...any) {
		fmt.Fprintf(&b, "%s: %d\n", fmt.Sprintf(name, args...), value)
	}
	c := &r.Count
	put(r.RxPackets(), "rxPacketsPhy")
	put(r.TxPackets(), "txPacketsPhy")
	put(r.RxBytes(), "rxBytesPhy")
	put(r.TxBytes(), "txBytesPhy")
	put(c[model.RxRDMAPackets], "rxVportRdmaUnicastPackets")
	put(c[model.RxRDMABytes], "rxVportRdmaUnicastBytes")
	put(c[model.TxRDMAPackets], "txVportRdmaUnicastPackets")
	put(c[model.TxRDMABytes], "txVportRdmaUnicastBytes")
	for _, name := range []string{"rxVportRdmaMulticastPackets", "rxVportRdmaMulticastBytes", "txVportRdmaMulticastPackets", "txVportRdmaMulticastBytes", "txErrorsPhy"} {
		put(0, "%s", name)
	}
	put(c[model.FCSErrors], "rxCrcErrorsPhy")
	put(c[model.RxPFCFrames]+c[model.RxGlobalPauseFrames], "rxPauseCtrlPhy")
	put(c[model.TxPFCFrames]+c[model.TxGlobalPauseFrames], "txPauseCtrlPhy")
	put(c[model.RxRoCEDiscards]+c[model.RxLossyDiscards], "rxDiscardsPhy")
	put(c[model.TxRoCEDiscards]+c[model.TxLossyDiscards], "txDiscardsPhy")
	put(c[model.LinkDowns], "linkDownEventsPhy")
	put(c[model.StormWarnings], "txPauseStormWarningEvents")
	put(c[model.StormErrors], "txPauseStormErrorEvents")
	for n := range 8 {
		p := r.Priority(n)
		put(p.RxBytes, "rxPrio%d_bytes", n)
		put(p.RxPackets, "rxPrio%d_packets", n)
		put(p.TxBytes, "txPrio%d_bytes", n)
		put(p.TxPackets, "txPrio%d_packets", n)
		if r.PFCOn(n) {
			put(p.RxPFCFrames, "rx_prio%d_pause", n)
			put(p.RxPFCMicros, "rx_prio%d_pause_duration", n)
			put(p.TxPFCFrames, "tx_prio%d_pause", n)
			put(p.TxPFCMicros, "tx_prio%d_pause_duration", n)
		}
	}
	if r.GlobalPause {
		put(c[model.RxGlobalPauseFrames], "rx_global_pause")
		put(c[model.RxGlobalPauseMicros], "rx_global_pause_duration")
		put(c[model.TxGlobalPauseFrames], "tx_global_pause")
		put(c[model.TxGlobalPauseMicros], "tx_global_pause_duration")
	}
	put(c[model.RxLossyPackets], "RX0_packets")
	b.WriteString("RX0_cqn: 0x41a\n")
	return b.String()
}

func rdmaStats(r *model.Reading) string {
	c := &r.Count
	connected, failed := uint64(r.ConnectedPairs), uint64(r.FailedPairs)
	var b strings.Builder
	for _, row := range []struct {
		label string
		value uint64
	}{
		{"Packets received", c[model.RxRDMAPackets]},
		{"Packets sent", c[model.TxRDMAPackets]},
		{"Bytes received", c[model.RxRDMABytes]},
		{"Bytes sent", c[model.TxRDMABytes]},
		{"Error packets received", 0},
		{"Error packets sent", 0},
		{"Error length packets received", 0},
		{"Unicast packets received", c[model.RxRDMAPackets]},
		{"Multicast packets received", 0},
		{"Unicast bytes received", c[model.RxRDMABytes]},
		{"Multicast bytes received", 0},
		{"Unicast packets sent", c[model.TxRDMAPackets]},
		{"Multicast packets sent", 0},
		{"Unicast bytes sent", c[model.TxRDMABytes]},
		{"Multicast bytes sent", 0},
		{"Queue pairs allocated", connected + failed},
		{"Queue pairs in RESET state", 0},
		{"Queue pairs in INIT state", 0},
		{"Queue pairs in RTR state", 0},
		{"Queue pairs in RTS state", connected},
		{"Queue pairs in SQD state", 0},
		{"Queue pairs in SQE state", 0},
		{"Queue pairs in ERR state", failed},
		{"Queue pair events", 0},
		{"Completion queues allocated", connected + failed},
		{"Completion queue events", 0},
		{"Shared receive queues allocated", 0},
		{"Shared receive queue events", 0},
		{"Protection domains allocated", 1},
		{"Memory regions allocated", 2 * connected},
		{"Address handles allocated", 0},
		{"Memory windows allocated", 0},
	} {
		fmt.Fprintf(&b, "   %s: %d\n", row.label, row.value)
	}
	return b.String()
}
