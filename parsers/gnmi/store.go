// Package gnmi reads gNMI notifications: OpenConfig, and the models of Arista EOS,
// Cumulus Linux, Junos Evolved and Nokia SR Linux.
package gnmi

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	// A port has up to 150 values, so these leave room for the largest chassis.
	maxPorts  = 4096
	maxValues = 300_000
	maxText   = 255
)

// A Store holds the last value of each known leaf of one device, in bounded
// memory. The zero Store is empty and ready, and serves one goroutine at a time.
type Store struct {
	ports   map[string]port // "" is the device itself
	values  int
	expired []string // parts
}

// A port's values are kept by the keys of the list that they are in, since a notification tends to stay in one entry.
type port map[keys]*entry

type keys struct{ index, kind string }

type entry struct{ cells []cell }

type cell struct {
	*measure
	source           *node
	number           metrics.Value
	text             string
	arrived, expires time.Time
}

// find returns nil if there is no such value.
func (e *entry) find(m *measure) *cell {
	for i := 0; e != nil && i < len(e.cells); i++ {
		if e.cells[i].measure == m {
			return &e.cells[i]
		}
	}
	return nil
}

// An update is the work on one notification.
type update struct {
	*Store
	arrived, expires time.Time
	known            int
	problems         failure.List

	// entry is that of the last value, if it has one.
	entry     *entry
	entryPort string
	entryKeys keys
}

// Apply takes in a notification, whose values are good from their arrival until
// they expire. It counts the known leaves; its error describes those that it left out.
func (st *Store) Apply(n *pb.Notification, arrived, expires time.Time) (known int, err error) {
	u := update{Store: st, arrived: arrived, expires: expires}
	prefix := place{node: tree()}.follow(n.GetPrefix())
	for _, path := range n.GetDelete() {
		// Huawei pads its notifications with empty deletes, which do not mean the root.
		if len(path.GetElem()) > 0 || len(n.GetPrefix().GetElem()) > 0 && len(n.GetUpdate()) == 0 {
			st.remove(prefix.follow(path))
		}
	}
	for _, change := range n.GetUpdate() {
		p := prefix.follow(change.GetPath())
		if p.node == nil {
			continue
		}
		if number, ok := change.GetVal().GetValue().(*pb.TypedValue_UintVal); ok && p.measure != nil && p.read != nil {
			u.set(p, p.read(number.UintVal), "")
		} else if data := flat.JSON(change.GetVal()); data != nil {
			u.decode(p, data)
		} else if text, ok := flat.Scalar(change.GetVal()); ok {
			u.scalar(p, text)
		}
	}
	return u.known, u.problems.Err()
}

func (u *update) scalar(p place, text string) {
	switch {
	case p.measure == nil:
	case p.read == nil:
		// A speed that was not negotiated must not hide the one that was set.
		if p.measure != speed || bytesPerSecond(text) != (metrics.Value{}) {
			u.set(p, metrics.Value{}, text[:min(len(text), maxText)])
		}
	default:
		var value metrics.Value // what was there before is no longer true
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			value = p.read(n)
		} else {
			u.problems.Add(fmt.Errorf("%.40q is not a count", text), p.port, p.name)
		}
		u.set(p, value, "")
	}
}

// logical matches the interfaces that are not ports of the fabric.
var logical = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:management|mgmt|loopback|lo|vlan|vxlan|nve|tunnel|port-?channel|po|bond|ae|lag|irb|system|fxp|em|re\d+:mgmt-|cpu)[\d/]*$|^eth0$|\.\d+$`)
})

func (u *update) set(p place, number metrics.Value, text string) {
	if (p.port == "") != (p.part == hostname.part) || p.port == "*" || len(p.port)+len(p.index)+len(p.kind) > maxText {
		u.problems.Addf("%s comes without a usable name of its port", p.name)
		return
	}
	if at := (keys{p.index, p.kind}); u.entry == nil || p.port != u.entryPort || at != u.entryKeys {
		u.entry, u.entryPort, u.entryKeys = u.ports[p.port][at], p.port, at
	}
	c := u.entry.find(p.measure)
	if c == nil {
		if c = u.add(p); c == nil {
			return
		}
	}
	u.known++
	if p.rank > c.source.rank && !u.arrived.After(c.expires) {
		return
	}
	if c.text != text {
		c.text = strings.Clone(text)
	}
	c.source, c.number, c.arrived, c.expires = p.node, number, u.arrived, u.expires
}

// add makes room for a new value. It returns nil for one that is not to be kept.
func (u *update) add(p place) *cell {
	entries := u.ports[p.port]
	if entries == nil && logical().MatchString(p.port) {
		return nil
	}
	if u.values >= maxValues || entries == nil && len(u.ports) >= maxPorts {
		u.problems.Addf("the device sends more than %d values or %d interfaces; the rest is left out", maxValues, maxPorts)
		return nil
	}
	if u.ports == nil {
		u.ports = make(map[string]port)
	}
	// The copies let go of the message or the paste, of which a key may be a slice.
	if entries == nil {
		entries = make(port)
		u.ports[strings.Clone(p.port)] = entries
	}
	if u.entry == nil {
		u.entry = new(entry)
		entries[keys{strings.Clone(p.index), strings.Clone(p.kind)}] = u.entry
	}
	u.values++
	u.entry.cells = append(u.entry.cells, cell{measure: p.measure, source: p.node})
	return u.entry.find(p.measure)
}

// remove deletes a subtree. A key that is left out stands for every entry.
func (st *Store) remove(p place) {
	if p.node == nil {
		return
	}
	fits := func(key, value string) bool { return key == "" || key == "*" || key == value }
	for name := range st.ports {
		if fits(p.port, name) {
			st.drop(name, func(at keys, c cell) bool {
				return c.source.within(p.node) && fits(p.index, at.index) && fits(p.kind, at.kind)
			})
		}
	}
}

func (st *Store) drop(name string, gone func(keys, cell) bool) {
	entries := st.ports[name]
	for at, e := range entries {
		st.values -= len(e.cells)
		e.cells = slices.DeleteFunc(e.cells, func(c cell) bool { return gone(at, c) })
		if st.values += len(e.cells); len(e.cells) == 0 {
			delete(entries, at)
		}
	}
	if len(entries) == 0 {
		delete(st.ports, name)
	}
}
