package gnmi

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// A View chooses what a Store exports.
type View struct {
	// Classes applies where the device does not tell.
	Classes metrics.Classes
	// AllQueues asks for the traffic and buffers of lossy queues too.
	AllQueues bool
	// Keep chooses ports. Nil keeps all.
	Keep func(port string) bool
	// Disabled names the parts to leave out.
	Disabled []string
}

// Export forgets the values that have expired by now, and adds the rest to s.
// Each counter has the time of its arrival.
func (st *Store) Export(s *metrics.Snapshot, now time.Time, v View) {
	st.expired = nil
	if len(v.Classes.RoCE) == 0 {
		v.Classes = metrics.DefaultClasses()
	}
	freeNames := false
	for _, cells := range st.ports {
		freeNames = freeNames || cells.text(portName, "") != ""
	}
	for _, key := range slices.Sorted(maps.Keys(st.ports)) {
		st.drop(key, func(_ keys, c cell) bool {
			gone := now.After(c.expires)
			if gone && !slices.Contains(st.expired, c.part) {
				st.expired = append(st.expired, c.part)
			}
			return gone
		})
		cells := st.ports[key]
		// SR Linux names its QoS entries freely, and says which port each is for.
		name := cmp.Or(cells.text(portName, ""), key)
		kind := bare(st.ports[name].text(portType, ""))
		if name == "" || kind != "" && kind != "ethernetCsmacd" || cells.text(subinterface, "") != "" || v.Keep != nil && !v.Keep(name) {
			continue
		}
		w := writer{View: v, s: s, cells: cells, name: name}
		if freeNames && cells.text(portName, "") == "" {
			w.without = tree().child("qos") // the entry's port has not come yet, or is deleted
		}
		w.port()
	}
	s.SetTime(time.Time{})
}

// Expired returns the parts of which the last Export forgot a value.
func (st *Store) Expired() []string { return st.expired }

// Identify adds roce_device_info, with the host name and version if they have come.
func (st *Store) Identify(s *metrics.Snapshot) {
	self := st.ports[""]
	s.Add(metrics.DeviceInfo, metrics.Count(1), metrics.Labels{
		Platform: "gnmi", DeviceType: "switch", Hostname: self.text(hostname, ""), Version: self.text(version, ""),
	})
}

func (p port) text(m *measure, index string) string {
	if c := p[keys{index: index}].find(m); c != nil {
		return c.text
	}
	return ""
}

// A writer exports one port.
type writer struct {
	View
	s     *metrics.Snapshot
	cells port
	name  string
	// unclassed puts every queue into class all.
	unclassed bool
	// without, if set, is a subtree to leave out.
	without *node
}

func (w *writer) port() {
	if lossless, ok := bitmap(w.cells.text(noDrop, "")); ok && len(lossless) > 0 {
		w.Classes.RoCE = lossless
	}
	w.unclassed = w.lacksLosslessQueue()
	// `parse` finds wrapped lines by comparing two readings series by series, so the order must be fixed.
	for _, at := range slices.SortedFunc(maps.Keys(w.cells), func(a, b keys) int {
		return cmp.Or(strings.Compare(a.index, b.index), strings.Compare(a.kind, b.kind))
	}) {
		w.entry(at)
	}
}

func (w *writer) entry(at keys) {
	queue, class := w.queue(at)
	if w.unclassed {
		class = metrics.All
	}
	for i, cells := 0, w.cells[at].cells; i < len(cells); i++ {
		c := &cells[i]
		if c.family == "" || slices.Contains(w.Disabled, c.part) || w.without != nil && c.source.within(w.without) {
			continue
		}
		l := c.labels
		if l.Interface = w.name; c.per == perQueue && at.index != "" {
			l.Queue, l.Class = queue, cmp.Or(class, metrics.ClassLossy)
		} else if !w.locate(c.per, at.index, &l) {
			continue
		}
		if c.read == nil {
			w.setting(c, at.index, l)
		} else if l.Class != metrics.ClassLossy || w.AllQueues || !onlyLossless(c.measure) {
			w.s.SetTime(c.arrived)
			w.s.Add(c.family, c.number, l)
		}
	}
}

// onlyLossless is true of what a lossy queue gives only with AllQueues.
func onlyLossless(m *measure) bool {
	return m == queuePackets || m == queueBytes || m == wredDrops || m.family == metrics.BufferMaxUsageBytes
}

// locate fills in the labels that a leaf's index stands for. A queue or priority
// group is taken to carry the priority of its own number.
func (w *writer) locate(per scope, index string, l *metrics.Labels) bool {
	switch {
	case per == perPort:
		return true
	case index == "" && per == perPriority:
		l.Priority = metrics.All // Cumulus's manual lists the time paused without a priority
		return true
	}
	n, err := strconv.ParseUint(index, 10, 3)
	switch digit := strconv.Itoa(int(n)); per {
	case perPriority:
		l.Priority = digit
	case perIngressPriority:
		l.Queue, l.Class = "prio"+digit, w.Classes.Of(int(n))
	default:
		if l.Queue, l.Class = "pg"+digit, w.Classes.Of(int(n)); l.Class == metrics.ClassCNP {
			l.Class = metrics.ClassLossy // on ingress, CNPs share a group with other lossy traffic
		}
	}
	return err == nil
}

// queue returns a queue's labels. The class is empty for a name that an operator
// chose, such as AF1, which does not tell what the queue carries.
func (w *writer) queue(at keys) (queue, class string) {
	name := strings.TrimPrefix(at.index, w.name)
	word := strings.TrimRight(name, "0123456789")
	digits := name[len(word):]
	n, err := strconv.Atoi(digits)
	word = strings.ToLower(strings.Trim(word, "-:"))
	multicast := word == "multicast" || word == "mc"
	switch {
	case err != nil || !multicast && !slices.Contains([]string{"", "unicast", "uc", "queue", "tc"}, word):
		return at.index, ""
	case multicast || at.kind == "MULTICAST" || bare(w.cells.text(queueType, at.index)) == "MULTICAST":
		return "mc" + digits, metrics.ClassLossy
	}
	return "tc" + digits, w.Classes.Of(n)
}

// lacksLosslessQueue reports whether RoCE may be in a queue whose name tells nothing.
func (w *writer) lacksLosslessQueue() (lacks bool) {
	for at, e := range w.cells {
		if slices.ContainsFunc(e.cells, func(c cell) bool { return c.per == perQueue && c.part == queueDrops.part }) {
			_, class := w.queue(at)
			if class == metrics.ClassRoCE {
				return false
			}
			lacks = lacks || class == ""
		}
	}
	return lacks
}

// setting exports a leaf that holds text.
func (w *writer) setting(c *cell, index string, l metrics.Labels) {
	text := c.text
	switch word := strings.ToLower(bare(text)); c.measure {
	case operState:
		if word != "" && word != "unknown" {
			w.s.Add(c.family, metrics.Bool(word == "up"), l)
		}
		// NX-OS calls a port eth1/1 here, and Ethernet1/1 in the LLDP that it sends.
		if slot, _, ok := strings.Cut(w.name, "/"); ok && strings.TrimRight(slot, "0123456789") == "eth" {
			l.Name = "Ethernet" + w.name[len("eth"):]
			w.s.Add(metrics.InterfaceAliasInfo, metrics.Count(1), l)
		}
	case stormed:
		if word == "stormed" || word == "operational" {
			w.s.Add(c.family, metrics.Bool(word == "stormed"), l)
		}
	case speed:
		w.s.Add(c.family, bytesPerSecond(text), l)
	case description:
		if l.Description = text; text != "" {
			w.s.Add(c.family, metrics.Count(1), l)
		}
	case noDrop:
		if lossless, ok := bitmap(text); ok {
			for priority := range priorities {
				l.Priority = strconv.Itoa(priority)
				w.s.Add(c.family, metrics.Bool(slices.Contains(lossless, priority)), l)
			}
		}
	case neighborChassis, neighborName:
		if text != "" {
			w.neighbor(index, l)
		}
	}
}

func (w *writer) neighbor(id string, l metrics.Labels) {
	chassis, port := w.cells.text(neighborChassis, id), w.cells.text(neighborPort, id)
	l.Neighbor, l.Source = w.cells.text(neighborName, id), "lldp"
	l.NeighborChassis, l.NeighborInterface = cmp.Or(mac(chassis), chassis), cmp.Or(mac(port), port)
	// Linux sends a MAC as the port's ID, and Junos a number. The name is then in the description.
	if name := w.cells.text(neighborDescription, id); name != "" && !strings.Contains(name, " ") &&
		(mac(port) != "" || strings.Trim(port, "0123456789") == "") {
		l.NeighborInterface = name
	}
	w.s.Add(metrics.NeighborInfo, metrics.Count(1), l)
}

func mac(text string) string {
	if address, err := net.ParseMAC(text); err == nil && len(address) == 6 {
		return address.String()
	}
	return ""
}

// bitmap returns the priorities in a hexadecimal number whose bit N is priority N.
func bitmap(text string) (set []int, ok bool) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, priorities)
	for priority := range priorities {
		if bits>>priority&1 == 1 {
			set = append(set, priority)
		}
	}
	return set, err == nil
}

// bytesPerSecond reads OpenConfig's SPEED_100GB and SR Linux's 100G.
func bytesPerSecond(text string) metrics.Value {
	text = strings.TrimSuffix(strings.TrimPrefix(bare(text), "SPEED_"), "B")
	digits := strings.TrimRight(text, "MGT")
	n, err := strconv.ParseUint(digits, 10, 16)
	unit := strings.Index("MGT", text[len(digits):])
	if err != nil || n == 0 || len(text) != len(digits)+1 {
		return metrics.Value{}
	}
	return metrics.Count(n * [...]uint64{1e6, 1e9, 1e12}[unit] / 8)
}
