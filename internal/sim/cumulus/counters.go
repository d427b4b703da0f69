package cumulus

import (
	"strconv"

	"github.com/roce-exporter/roce_exporter/internal/sim/model"
)

const notApplicable = "n/a"

func roceCounters(r *model.Reading) object {
	c := &r.Count
	// group adds what a queue holds, and what it holds of its pool together with another.
	group := func(o object, kind string, queue model.Buffer, others ...model.Buffer) object {
		usage, peak := r.Usage[queue], r.Peak[queue]
		o[kind+"-usage"], o[kind+"-max-usage"] = usage, peak
		for _, b := range others {
			usage, peak = usage+r.Usage[b], peak+r.Peak[b]
		}
		o["buffer-usage"], o["buffer-max-usage"] = usage, peak
		return o
	}
	return object{
		"rx-stats": object{
			"rx-pfc-stats": object{"pause-packets": c[model.RxPFCFrames], "pause-duration": c[model.RxPFCMicros]},
			"rx-roce-stats": group(object{
				"roce-packets": c[model.RxRoCEPackets], "roce-bytes": c[model.RxRoCEBytes], "no-buffer-discard": c[model.RxRoCEDiscards],
			}, "pg", model.IngressRoCE),
			"rx-non-roce-stats": group(object{
				"non-roce-packets": r.RxPackets() - c[model.RxRoCEPackets], "non-roce-bytes": r.RxBytes() - c[model.RxRoCEBytes],
				"no-buffer-discard": c[model.RxLossyDiscards],
			}, "pg", model.IngressLossy),
		},
		"tx-stats": object{
			"tx-pfc-stats": object{"pause-packets": c[model.TxPFCFrames], "pause-duration": c[model.TxPFCMicros]},
			"tx-ecn-stats": object{"ecn-marked-packets": c[model.ECNMarked]},
			"tx-roce-stats": group(object{
				"roce-packets": c[model.TxRoCEPackets], "roce-bytes": c[model.TxRoCEBytes], "unicast-no-buffer-discard": c[model.TxRoCEDiscards],
			}, "tc", model.EgressRoCE),
			"tx-cnp-stats": group(object{
				"cnp-packets": c[model.TxCNPs], "cnp-bytes": c[model.TxCNPs] * model.CNPBytes, "unicast-no-buffer-discard": c[model.TxCNPDiscards],
			}, "tc", model.EgressCNP, model.EgressLossy),
		},
	}
}

func both(receive, transmit any) object { return object{"receive": receive, "transmit": transmit} }

func counters(r *model.Reading) object {
	return object{
		"eth": object{
			"drops": object{
				"Buffer Drops": both(r.RxDiscards(), notApplicable),
				"Queue Drops":  both(notApplicable, r.TxDiscards()),
			},
			"errors": object{
				"FCS Errors":    both(r.Count[model.FCSErrors], notApplicable),
				"Symbol Errors": both(r.Count[model.SymbolErrors], notApplicable),
			},
		},
		"in-bytes": r.RxBytes(), "in-pkts": r.RxPackets(), "in-drops": r.RxDiscards(),
		"out-bytes": r.TxBytes(), "out-pkts": r.TxPackets(), "out-drops": r.TxDiscards(),
		"qos": qosCounters(r),
	}
}

func qosCounters(r *model.Reading) object {
	pause, queues, groups := object{}, object{}, object{}
	for n := range 8 {
		key, c := strconv.Itoa(n), r.Priority(n)
		pause[key] = object{
			"rx-pause-frames": c.RxPFCFrames, "rx-pause-duration": c.RxPFCMicros,
			"tx-pause-frames": c.TxPFCFrames, "tx-pause-duration": c.TxPFCMicros,
		}
		var marked uint64
		if n == model.RoCEPriority {
			marked = r.Count[model.ECNMarked]
		}
		queues[key] = object{
			"tx-frames": c.TxPackets, "tx-bytes": c.TxBytes, "tx-uc-buffer-discards": c.TxDiscards,
			"wred-discards": 0, "ecn-marked-frames": marked,
		}
		// RoCE has priority group 1, and all else group 0.
		var frames, discards uint64
		switch n {
		case 0:
			frames, discards = r.RxPackets()-r.Count[model.RxRoCEPackets], r.Count[model.RxLossyDiscards]
		case 1:
			frames, discards = r.Count[model.RxRoCEPackets], r.Count[model.RxRoCEDiscards]
		}
		groups[key] = object{"rx-frames": frames, "rx-buffer-discards": discards, "rx-shared-buffer-discards": 0}
	}
	return object{
		"pfc-stats": pause, "egress-queue-stats": queues, "ingress-buffer-stats": groups,
		"port-stats": object{
			"ECN Marked Packets": both(notApplicable, r.Count[model.ECNMarked]),
			"Pause Frames":       both(r.Count[model.RxGlobalPauseFrames], r.Count[model.TxGlobalPauseFrames]),
		},
	}
}
