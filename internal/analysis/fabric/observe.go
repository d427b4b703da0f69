package fabric

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// Families returns the families that the diagnosis reads.
func Families() []metrics.Family { return slices.Sorted(maps.Keys(observers)) }

// IsCounter reports whether Observe takes this family as a rate.
func IsCounter(f metrics.Family) bool { return strings.HasSuffix(string(f), "_total") }

// Observe records a sample. The value of a counter must be its rate for each
// second; leave out a counter whose rate is not known. A value that is
// negative or not a number, as a rate across a reset may be, is ignored.
func (d *Device) Observe(s *metrics.Sample) {
	observe := observers[s.Family]
	if observe == nil {
		observe = settingObservers[s.Family]
	}
	if observe != nil && usable(s) {
		d.hasRates = d.hasRates || IsCounter(s.Family)
		if !s.Time.IsZero() && s.Time.Before(d.sampledAt()) {
			d.sampled = s.Time
		}
		observe(d, &s.Labels, s.Value)
	}
}

func usable(s *metrics.Sample) bool {
	return s.Value >= 0 && (s.Value <= math.MaxFloat64 || !IsCounter(s.Family)) || s.Value == -1 && s.Family == metrics.ESXiModuleParameter
}

func identityOf(l *metrics.Labels) identity {
	return identity{l.Platform, l.Hostname, l.DeviceType == "switch", l.DeviceType == "host"}
}

func neighborOf(l *metrics.Labels) *neighbor {
	return &neighbor{l.Neighbor, l.NeighborInterface, l.NeighborChassis, l.NeighborInstance, l.Source == "static"}
}

type observer func(d *Device, l *metrics.Labels, v float64)

var observers = map[metrics.Family]observer{
	metrics.Up:               func(d *Device, _ *metrics.Labels, v float64) { d.Up.Set(v) },
	metrics.ScrapeError:      func(d *Device, l *metrics.Labels, _ float64) { d.Failure = l.Reason },
	metrics.RDMAExpected:     func(d *Device, _ *metrics.Labels, v float64) { d.ExpectRDMA = v == 1 },
	metrics.UnreadInterfaces: func(d *Device, _ *metrics.Labels, v float64) { d.UnreadPorts = v },
	metrics.DeviceInfo:       func(d *Device, l *metrics.Labels, _ float64) { d.identity, d.Version = identityOf(l), l.Version },
	metrics.CollectorSuccess: func(d *Device, l *metrics.Labels, v float64) {
		if v == 0 {
			d.Failing = append(d.Failing, l.Collector)
		}
	},

	metrics.PFCPauseReceivedSeconds:    onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Received].Seconds }),
	metrics.PFCPauseSentSeconds:        onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Sent].Seconds }),
	metrics.PFCPauseReceivedFrames:     onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Received].Frames }),
	metrics.PFCPauseSentFrames:         onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Sent].Frames }),
	metrics.PFCPauseReceivedBursts:     onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Received].Bursts }),
	metrics.PFCPauseSentBursts:         onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Sent].Bursts }),
	metrics.PFCPauseReceivedPeakRatio:  onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Received].Peak }),
	metrics.PFCPauseSentPeakRatio:      onPort(func(p *Port, l *metrics.Labels) *Number { return &p.pause(l.Priority).Rate[Sent].Peak }),
	metrics.GlobalPauseReceivedSeconds: field(func(p *Port) *Number { return &p.Global[Received].Seconds }),
	metrics.GlobalPauseSentSeconds:     field(func(p *Port) *Number { return &p.Global[Sent].Seconds }),
	metrics.GlobalPauseReceivedFrames:  field(func(p *Port) *Number { return &p.Global[Received].Frames }),
	metrics.GlobalPauseSentFrames:      field(func(p *Port) *Number { return &p.Global[Sent].Frames }),
	metrics.PortPauseReceivedFrames:    field(func(p *Port) *Number { return &p.MACFrames[Received] }),
	metrics.PortPauseSentFrames:        field(func(p *Port) *Number { return &p.MACFrames[Sent] }),
	metrics.PFCWatchdogStorms:          field(func(p *Port) *Number { return &p.Watchdog }),
	metrics.PFCWatchdogStormed:         field(func(p *Port) *Number { return &p.Watchdog }),
	metrics.PauseStormEvents:           onPort(func(p *Port, l *metrics.Labels) *Number { return when(l.Level == "error", &p.StormErrors) }),

	metrics.QueueReceivedBytes:   bytesOf(Received),
	metrics.QueueSentBytes:       bytesOf(Sent),
	metrics.QueueReceivedPackets: packetsOf(Received),
	metrics.QueueSentPackets:     packetsOf(Sent),
	metrics.NoBufferDiscards:     observeDrops,
	metrics.QueueDiscards:        observeDrops,
	metrics.PCIeOverflowPackets: func(d *Device, l *metrics.Labels, v float64) {
		p := d.port(l.Interface)
		p.Drops = addDrop(p.Drops, l, Drop{Reason: ReasonPCIe, Classless: true}, v)
	},
	metrics.RDMADiscards:        observeRDMADrops,
	metrics.ECNMarkedPackets:    field(func(p *Port) *Number { return &p.Marks }),
	metrics.BufferUsageBytes:    egressQueue(func(p *Port) *Number { return &p.Queued }),
	metrics.BufferMaxUsageBytes: egressQueue(func(p *Port) *Number { return &p.QueuePeak }),
	metrics.LinkErrors:          observeLinkErrors,
	metrics.PCIeStalledRatio: func(d *Device, l *metrics.Labels, v float64) {
		p := d.port(l.Interface)
		p.PCIeStalled.Set(max(p.PCIeStalled.Value(), v))
	},

	metrics.InterfaceUp:               gauge(func(p *Port, _ *metrics.Labels) *Number { return &p.Up }),
	metrics.InterfaceSpeedBytes:       gauge(func(p *Port, _ *metrics.Labels) *Number { return &p.Speed }),
	metrics.InterfaceMTUBytes:         gauge(func(p *Port, _ *metrics.Labels) *Number { return &p.MTU }),
	metrics.GlobalPauseReceiveEnabled: gauge(func(p *Port, _ *metrics.Labels) *Number { return &p.GlobalEnabled[Received] }),
	metrics.GlobalPauseSendEnabled:    gauge(func(p *Port, _ *metrics.Labels) *Number { return &p.GlobalEnabled[Sent] }),
	metrics.BufferReservedBytes:       gauge(func(p *Port, l *metrics.Labels) *Number { return &p.buffer(l.Buffer).Reserved }),
	metrics.BufferXoffBytes:           gauge(func(p *Port, l *metrics.Labels) *Number { return &p.buffer(l.Buffer).Xoff }),
	metrics.BufferAlpha:               gauge(func(p *Port, l *metrics.Labels) *Number { return &p.buffer(l.Buffer).Alpha }),
	metrics.BufferLossless:            func(d *Device, l *metrics.Labels, v float64) { d.port(l.Interface).buffer(l.Buffer).Lossless = v == 1 },
	metrics.PFCEnabled:                observePFC,
	metrics.NeighborInfo:              observeNeighbor,
	metrics.InterfaceInfo: func(d *Device, l *metrics.Labels, _ float64) {
		p := d.port(l.Interface)
		p.mac, p.bond, p.Description, p.Driver = l.MAC, l.Bond, l.Description, l.Driver
	},
	metrics.InterfaceAliasInfo: func(d *Device, l *metrics.Labels, _ float64) {
		p := d.port(l.Interface)
		p.aliases = append(p.aliases, l.Name)
	},
	metrics.DCBInfo: func(d *Device, l *metrics.Labels, _ float64) {
		p := d.port(l.Interface)
		p.DCBMode, p.Trust = l.Mode, l.Trust
	},

	metrics.RDMAPortUp:             func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).Up.Set(v) },
	metrics.RDMASentBytes:          func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).SentBytes.Add(v) },
	metrics.RDMAReceivedBytes:      func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).ReceivedBytes.Add(v) },
	metrics.CNPSentPackets:         func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).CNPs[Sent].Add(v) },
	metrics.CNPReceivedPackets:     func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).CNPs[Received].Add(v) },
	metrics.CNPIgnoredPackets:      func(d *Device, l *metrics.Labels, v float64) { d.rdmaPort(l).CNPsIgnored.Add(v) },
	metrics.RDMATransportEvents:    observeRetransmits,
	metrics.RDMAQueuePairs:         observePairs,
	metrics.RDMAWorkloadInfo:       observeWorkload,
	metrics.PCIeLanes:              onPCIe(func(link *PCIe) *Bounded { return &link.Lanes }),
	metrics.PCIeTransfersPerSecond: onPCIe(func(link *PCIe) *Bounded { return &link.Speed }),
	metrics.ESXiTeamingRDMACapable: observeTeam,
	metrics.ESXiRDMALogEvents: func(d *Device, l *metrics.Labels, v float64) {
		if d.VSphere, d.WatchesLog = true, true; v > 0 {
			d.Logged = append(d.Logged, l.Event)
		}
	},
}

// onPort adds the value to the number that pick chooses, if it chooses one.
func onPort(pick func(*Port, *metrics.Labels) *Number) observer {
	return func(d *Device, l *metrics.Labels, v float64) {
		if n := pick(d.port(l.Interface), l); n != nil {
			n.Add(v)
		}
	}
}

func field(pick func(*Port) *Number) observer {
	return onPort(func(p *Port, _ *metrics.Labels) *Number { return pick(p) })
}

func gauge(pick func(*Port, *metrics.Labels) *Number) observer {
	return func(d *Device, l *metrics.Labels, v float64) { pick(d.port(l.Interface), l).Set(v) }
}

func when(condition bool, n *Number) *Number {
	if condition {
		return n
	}
	return nil
}

func bytesOf(dir Direction) observer {
	return onPort(func(p *Port, l *metrics.Labels) *Number {
		if l.Class == metrics.ClassRoCE {
			if number, ok := strings.CutPrefix(l.Queue, "prio"); ok {
				p.RoCEPriorities |= 1 << priorityOf(number)
			}
			return &p.RoCEBytes[dir]
		}
		p.CountsLossy[dir] = p.CountsLossy[dir] || l.Class == metrics.ClassLossy
		return &p.OtherBytes[dir]
	})
}

func packetsOf(dir Direction) observer {
	return onPort(func(p *Port, l *metrics.Labels) *Number {
		if l.Class == metrics.ClassCNP {
			return &p.CNPs[dir]
		}
		return when(l.Class == metrics.ClassRoCE, &p.rocePackets[dir])
	})
}

func observeDrops(d *Device, l *metrics.Labels, v float64) {
	if p := d.port(l.Interface); l.Class == metrics.ClassRoCE || l.Class == metrics.All {
		// That no packet timed out in a queue says nothing of those that found no buffer.
		p.CountsDrops = p.CountsDrops || l.Reason != metrics.ReasonTimeout
		p.Drops = addDrop(p.Drops, l, Drop{Reason: l.Reason, Classless: l.Class == metrics.All}, v)
	}
}

func observeRDMADrops(d *Device, l *metrics.Labels, v float64) {
	p := d.rdmaPort(l)
	p.Drops = addDrop(p.Drops, l, Drop{Reason: ReasonRDMA}, v)
}

// addDrop sums the queues of one counter.
func addDrop(drops []Drop, l *metrics.Labels, counter Drop, rate float64) []Drop {
	if rate == 0 {
		return drops
	}
	if l.Direction == metrics.Egress {
		counter.Direction = Sent
	}
	i := slices.IndexFunc(drops, func(d Drop) bool { d.Rate = 0; return d == counter })
	if i < 0 {
		i, drops = len(drops), append(drops, counter)
	}
	drops[i].Rate += rate
	return drops
}

// egressQueue adds up a level of the RoCE queues of a port.
func egressQueue(pick func(*Port) *Number) observer {
	return func(d *Device, l *metrics.Labels, v float64) {
		if l.Interface != "" && l.Scope == "queue" && l.Direction == metrics.Egress && l.Class == metrics.ClassRoCE {
			pick(d.port(l.Interface)).Add(v)
		}
	}
}

func observeLinkErrors(d *Device, l *metrics.Labels, v float64) {
	p := d.port(l.Interface)
	p.LinkErrors.Add(v)
	// A frame that FEC cannot correct fails its FCS too, and a bad symbol may be corrected.
	if l.Kind != "symbol" {
		p.Corrupt.Set(max(p.Corrupt.Value(), v))
	}
}

func observePFC(d *Device, l *metrics.Labels, v float64) {
	p := d.port(l.Interface)
	if priority := priorityOf(l.Priority); priority != AnyPriority {
		p.PFCKnown = true
		if v == 1 {
			p.PFC |= 1 << priority
		}
	}
}

func observeNeighbor(d *Device, l *metrics.Labels, _ float64) {
	if p := d.port(l.Interface); p.neighbor == nil || !p.neighbor.static {
		p.neighbor = neighborOf(l)
	}
}

func observeRetransmits(d *Device, l *metrics.Labels, v float64) {
	switch l.Event {
	case "retransmit", "ack_timeout", "retries_exceeded":
		d.rdmaPort(l).Retransmits.Add(v)
	case "out_of_sequence", "sequence_nak", "implied_nak":
		d.rdmaPort(l).OutOfSequence.Add(v)
	}
}

func observePairs(d *Device, l *metrics.Labels, v float64) {
	switch l.State {
	case "rts":
		d.pairs[l.RDMADevice] += v
	case metrics.All: // less the one that every idle port has
		d.pairs[l.RDMADevice] += max(v-1, 0)
	}
}
