// Package fabric is the model that the checks judge: devices, their rates and
// settings, and the cables between them.
package fabric

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A Device is what is known of one target in the interval between two readings.
// Fill it with Observe, and then have it Follow the interval before.
type Device struct {
	name, address string
	identity
	ReadAt time.Time // the end of the interval
	// sampled is the time of the oldest counter that came before ReadAt, as those of a stream do.
	sampled time.Time
	// Stale is set by a source whose last reading is too old to tell of the present.
	Stale bool

	Up          Number
	Failure     string   // why it is down
	Failing     []string // collectors
	UnreadPorts float64
	hasRates    bool
	ExpectRDMA  bool

	ports  map[string]*Port
	recent *Port // which the next sample mostly shares
	RDMA   map[RDMAKey]*RDMAPort
	pairs  map[string]float64 // connected queue pairs, by RDMA device
	pcie   map[string]PCIe    // by RDMA device
	// workloads holds the users of each RDMA device at the end of the interval, and then at its start.
	workloads [2]map[string][]string
	Setup
	// VSphere is set for a host that tells of virtual switches or of vmkernel.log, and so may be part of vSAN.
	VSphere    bool
	Logged     []string // RDMA failures that were logged in the interval
	WatchesLog bool

	former   identity
	memories map[string]memory // by port
}

type identity struct {
	Platform, hostname string
	IsSwitch, isHost   bool
}

// A Direction of pause, or of traffic, as the port sees it.
type Direction int

// The directions.
const (
	Received Direction = iota
	Sent
)

// AnyPriority stands for pause that is not counted by priority.
const AnyPriority = 8

// A Port is a network interface.
type Port struct {
	Name string
	Counters
	// Earlier holds the two intervals before, the later first. One that is not known is nil.
	Earlier       [2]*Counters
	inheritedFrom time.Time // set if the counters are those of an earlier reading

	Up, Speed, MTU         Number
	mac, bond, Description string
	neighbor               *neighbor
	PFC                    uint8 // bit n: PFC is on for priority n
	PFCKnown               bool
	RoCEPriorities         uint8 // as PFC, where traffic is counted by priority
	Trust, DCBMode         string
	GlobalEnabled          [2]Number
	Buffers                []Buffer
	Tuning
	aliases      []string
	UpBefore     [3]Number // in the readings before, the latest first
	Reconfigured bool      // its PFC or trust has changed within the interval
	// ReconfiguredBefore is the same for the interval before.
	ReconfiguredBefore bool
	pausedBefore       bool // in its last reading, before it went down
}

// Counters are rates, for each second. Arrays are indexed by direction.
type Counters struct {
	Pauses      []Pause
	Global      [2]PauseRate
	MACFrames   [2]Number // the MAC's total
	RoCEBytes   [2]Number
	OtherBytes  [2]Number
	CountsLossy [2]bool // if not, OtherBytes is CNPs alone
	rocePackets [2]Number
	Drops       []Drop
	CountsDrops bool
	Marks       Number
	CNPs        [2]Number
	Queued      Number // bytes in the RoCE egress queue: a level, read with the counters
	QueuePeak   Number // the most since the device last cleared it, which may be long ago
	LinkErrors  Number
	Corrupt     Number // frames that link errors destroyed
	StormErrors Number
	Watchdog    Number
	PCIeStalled Number
}

// A Pause holds the rates of one priority, by direction.
type Pause struct {
	Priority int
	Rate     [2]PauseRate
}

// A Drop is a counter of dropped packets that rises. Those of one port overlap.
type Drop struct {
	Direction Direction
	Reason    string // empty for the no-buffer discards
	Classless bool   // it counts every class, and not RoCE alone
	Rate      float64
}

// The reasons of the drops that have families of their own.
const (
	ReasonRDMA = "rdma"
	ReasonPCIe = "pcie"
)

// A PauseRate is pause for each second.
type PauseRate struct {
	Seconds, Frames Number
	// A host that samples its NICs also tells its bursts, and the highest share of a sample in the last minute.
	Bursts, Peak Number
}

type neighbor struct {
	name, iface, chassis, instance string
	static                         bool
}

// A Buffer holds the settings of a priority group.
type Buffer struct {
	Name                       string
	Lossless                   bool
	Reserved, Xoff, Xon, Alpha Number
}

// An RDMAKey names a port of an RDMA device.
type RDMAKey struct{ Device, Port string }

// An RDMAPort holds its state, and rates for each second.
type RDMAPort struct {
	Interface     string
	Up            Number
	SentBytes     Number
	ReceivedBytes Number
	CNPs          [2]Number
	CNPsIgnored   Number
	Retransmits   Number
	OutOfSequence Number
	Drops         []Drop

	SentBefore        [2]Number // in the two intervals before, the later first
	RetransmitsBefore [2]Number
}

// NewDevice returns a device of which nothing is known yet. Its address, which
// may be empty, is one more name that a neighbour might use.
func NewDevice(name, address string) *Device {
	return &Device{name: name, address: address, ports: map[string]*Port{}, RDMA: map[RDMAKey]*RDMAPort{}, pairs: map[string]float64{}}
}

// ActiveRatio is the share of time paused from which pause needs explaining. It matches the alerts.
const ActiveRatio = 0.05

// ConnectedPairs sums the queue pairs of a host. Zero is not known while an
// active RDMA device is left out: the others may be idle standby uplinks.
func (d *Device) ConnectedPairs() (sum Number) {
	for _, n := range d.pairs {
		sum.Add(n)
	}
	for key, p := range d.RDMA {
		if _, read := d.pairs[key.Device]; !read && p.Up.Is(1) && sum.Value() == 0 {
			return Number{}
		}
	}
	return sum
}

// Judged reports whether there is anything to judge the device by. A host
// without an RDMA device has no counters, and that may be its very fault.
func (d *Device) Judged() bool {
	return d != nil && !d.Up.Is(0) && !d.Stale && (d.hasRates || d.isHost && len(d.ports) == 0 && len(d.RDMA) == 0)
}

// LostCounters reports whether a device answers, but a failure keeps all its pause counters from us.
// What else it tells can still make a finding, and never an all-clear. That goes for the pause
// frames of a switch's MAC too, which are not known to include PFC.
func (d *Device) LostCounters() bool {
	if !slices.Contains(d.Failing, parts.Counters) {
		return false
	}
	for _, p := range d.ports {
		if len(p.Pauses) > 0 || d.isHost && p.CountsPause() {
			return false
		}
	}
	return true
}

func (d *Device) port(name string) *Port {
	if d.recent != nil && d.recent.Name == name {
		return d.recent
	}
	if d.recent = d.ports[name]; d.recent == nil {
		d.recent = &Port{Name: name}
		d.ports[name] = d.recent
	}
	return d.recent
}

func (d *Device) rdmaPort(l *metrics.Labels) *RDMAPort {
	key := RDMAKey{l.RDMADevice, l.Port}
	p := d.RDMA[key]
	if p == nil {
		p = new(RDMAPort)
		d.RDMA[key] = p
	}
	if l.Interface != "" {
		p.Interface = l.Interface
	}
	return p
}

func priorityOf(label string) int {
	if len(label) == 1 && label[0] >= '0' && label[0] <= '7' {
		return int(label[0] - '0')
	}
	return AnyPriority
}

func (p *Port) pause(label string) *Pause {
	priority := priorityOf(label)
	i := slices.IndexFunc(p.Pauses, func(x Pause) bool { return x.Priority == priority })
	if i < 0 {
		i, p.Pauses = len(p.Pauses), append(p.Pauses, Pause{Priority: priority})
	}
	return &p.Pauses[i]
}

func (p *Port) buffer(name string) *Buffer {
	i := slices.IndexFunc(p.Buffers, func(b Buffer) bool { return b.Name == name })
	if i < 0 {
		i, p.Buffers = len(p.Buffers), append(p.Buffers, Buffer{Name: name})
	}
	return &p.Buffers[i]
}

// LargestPacket is an upper bound for a RoCE packet, in bytes.
const LargestPacket = 4200

// Traffic returns the RoCE bytes a second, or an upper bound where only packets are counted.
func (p *Counters) Traffic(dir Direction) Number {
	if p.RoCEBytes[dir].Known() || !p.rocePackets[dir].Known() {
		return p.RoCEBytes[dir]
	}
	return NumberOf(p.rocePackets[dir].Value() * LargestPacket)
}

// AllBytes returns the traffic of all classes, if they are all counted.
func (p *Counters) AllBytes(dir Direction) Number {
	return NumberOf(p.RoCEBytes[dir].Value() + p.OtherBytes[dir].Value()).If(p.RoCEBytes[dir].Known() && p.CountsLossy[dir])
}

// A Mix is bytes a second in the RoCE class and in the others.
type Mix struct{ RoCE, Other float64 }

// Mix sums the directions in which the port counts all classes.
func (p *Counters) Mix() Mix { return p.sum([2]Mix{p.mix(Received), p.mix(Sent)}) }

func (p *Counters) mix(dir Direction) Mix {
	return Mix{p.RoCEBytes[dir].Value(), p.OtherBytes[dir].Value()}
}

func (p *Counters) sum(byDirection [2]Mix) (sum Mix) {
	for dir, m := range byDirection {
		if p.AllBytes(Direction(dir)).Known() {
			sum = Mix{sum.RoCE + m.RoCE, sum.Other + m.Other}
		}
	}
	return sum
}

// RDMAKeys returns the RDMA ports in order.
func (d *Device) RDMAKeys() []RDMAKey {
	return slices.SortedFunc(maps.Keys(d.RDMA), func(a, b RDMAKey) int { return cmp.Or(cmp.Compare(a.Device, b.Device), cmp.Compare(a.Port, b.Port)) })
}

// Load returns the share of its speed that a port sends, if some of it is RoCE.
func (p *Port) Load() float64 {
	if p.Speed.Value() == 0 || p.RoCEBytes[Sent].Value() == 0 {
		return 0
	}
	return (p.RoCEBytes[Sent].Value() + p.OtherBytes[Sent].Value()) / p.Speed.Value()
}

// MarkedShare returns the share of sent packets that ECN marks.
func (p *Port) MarkedShare() float64 {
	packets := cmp.Or(p.rocePackets[Sent].Value(), p.RoCEBytes[Sent].Value()/LargestPacket)
	if packets == 0 {
		return 0
	}
	return p.Marks.Value() / packets
}

// PFCInUse adds to the setting the priorities on which the port sends PFC frames
// or is stopped by them. Frames that merely arrive may be the neighbour's mistake.
func (p *Port) PFCInUse() uint8 {
	mask := p.PFC
	for _, x := range p.Pauses {
		if x.Priority != AnyPriority && x.Rate[Sent].Frames.Value()+x.Rate[Received].Seconds.Value() > 0 {
			mask |= 1 << x.Priority
		}
	}
	return mask
}

// UsesPFC reports whether the port is meant to be lossless. PFC frames prove that, whatever the setting says.
func (p *Port) UsesPFC() bool {
	return p.PFC != 0 || slices.ContainsFunc(p.Pauses, func(x Pause) bool { return x.Rate[Received].Frames.Value()+x.Rate[Sent].Frames.Value() > 0 })
}

// CountsPause reports whether the port has any pause counter.
func (p *Counters) CountsPause() bool { return len(p.Pauses) > 0 || p.MACFrames[Received].Known() }

// TimesPause reports whether the port counts the time paused.
func (p *Port) TimesPause() bool {
	return slices.ContainsFunc(p.Pauses, func(x Pause) bool { return x.Rate[Received].Seconds.Known() || x.Rate[Sent].Seconds.Known() })
}
