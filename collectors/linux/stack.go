package linux

import (
	"context"
	"path"
	"slices"
	"strings"
)

// maxDepth is enough for a macvlan on a VLAN on a bond.
const maxDepth = 5

// A layer is an interface's place in a stack of VLANs and bonds.
type layer struct {
	lower   string   // what a VLAN or macvlan rides on
	members []string // of a bond
	bond    string   // that it is a member of
}

type stack map[string]layer

// findNICs names each RDMA port after its physical interface or bond, and
// lists the physical interfaces, since only they have pause counters.
func (v *survey) findNICs(ctx context.Context) {
	var names []string
	for _, d := range v.devices {
		for _, p := range d.ports {
			if p.iface != "" {
				names = append(names, p.iface)
			}
		}
	}
	layers := v.readStack(ctx, names)
	for _, d := range v.devices {
		d.ports = slices.DeleteFunc(d.ports, func(p *rdmaPort) bool {
			if p.iface == "" {
				return false
			}
			p.iface = layers.base(p.iface)
			// The PCI function of a bonded device knows only its first member.
			if bond := layers[p.iface].bond; bond != "" && strings.Contains(d.name, "bond") {
				p.iface = bond
			}
			kept := v.keepInterface(p.iface)
			for _, n := range layers.physical(p.iface) {
				kept = kept || v.keepInterface(n.name)
				// A virtual function's port counters are absent or repeat those of its parent.
				if !d.virtual {
					v.nicsOf[d.name] = append(v.nicsOf[d.name], n)
				}
			}
			return !kept
		})
	}
	v.devices = slices.DeleteFunc(v.devices, func(d *rdmaDevice) bool { return len(d.ports) == 0 })
}

func (v *survey) addNIC(n nic) {
	if v.keepInterface(n.name) && !slices.ContainsFunc(v.nics, func(other nic) bool { return other.name == n.name }) {
		v.nics = append(v.nics, n)
	}
}

func (v *survey) readStack(ctx context.Context, names []string) stack {
	layers := stack{}
	for depth := 0; depth < maxDepth && v.err == nil; depth++ {
		var queries []query
		for _, name := range names {
			if _, seen := layers[name]; !seen && name != "" {
				layers[name] = layer{}
				queries = append(queries, query{subject: subject{stack: name}, patterns: stackPatterns(name), files: []string{membersFile(name)}})
			}
		}
		var answers []answer
		answers, v.err = v.host.ask(ctx, queries)
		names = nil
		for i, a := range answers {
			name := queries[i].subject.stack
			if a.err != nil {
				v.problems = append(v.problems, a.err)
			}
			layers[name] = readLayer(name, a)
			names = append(names, layers[name].lower, layers[name].bond)
		}
	}
	return layers
}

func readLayer(name string, a answer) (l layer) {
	var lowers []string
	for _, p := range a.paths {
		if lower, ok := strings.CutPrefix(path.Base(p), "lower_"); ok && safeName.MatchString(lower) {
			lowers = append(lowers, lower)
		}
		if bond, ok := strings.CutPrefix(path.Base(path.Dir(p)), "upper_"); ok && safeName.MatchString(bond) {
			l.bond = bond
		}
	}
	l.members = slices.DeleteFunc(strings.Fields(a.files[membersFile(name)]), func(m string) bool { return !safeName.MatchString(m) })
	if len(l.members) == 0 && len(lowers) == 1 {
		l.lower = lowers[0]
	}
	return l
}

// base returns the bond or physical interface below any VLANs.
func (s stack) base(name string) string {
	for i := 0; i < maxDepth && s[name].lower != ""; i++ {
		name = s[name].lower
	}
	return name
}

func (s stack) physical(name string) (nics []nic) {
	for _, member := range s[name].members {
		nics = append(nics, nic{member, name})
	}
	if nics == nil {
		return []nic{{name, s[name].bond}}
	}
	return nics
}
