package gnmi

import (
	"slices"
	"strings"
	"sync"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
)

// A node is an element in the tree of all known paths. Every leaf of every sample
// is looked up here, and a node has so few children that a list is faster than a map.
type node struct {
	name     string
	parent   *node
	children []*node
	keys     []key

	*measure     // of a leaf
	rank     int // its row in the table
}

// A key is one of a list's. Its role is port, index or kind.
type key struct{ name, role string }

var tree = sync.OnceValue(func() *node {
	root := new(node)
	for rank, l := range leaves() {
		n := root
		path, _ := flat.Cut(l.path)
		for _, e := range path.GetElem() {
			if n.child(e.GetName()) == nil {
				n.children = append(n.children, &node{name: e.GetName(), parent: n})
			}
			n = n.child(e.GetName())
			for name, role := range e.GetKey() {
				if k := (key{name, role}); !slices.Contains(n.keys, k) {
					n.keys = append(n.keys, k)
				}
			}
		}
		n.measure, n.rank = l.measure, rank
	}
	return root
})

// child returns nil for a name that is not known.
func (n *node) child(name string) *node {
	for _, c := range n.children {
		if means(name, c.name) {
			return c
		}
	}
	return nil
}

// means reports whether bare(written) is name.
func means(written, name string) bool {
	module := len(written) - len(name)
	return (module == 0 || module > 0 && written[module-1] == ':') && written[module:] == name
}

func (n *node) within(ancestor *node) bool {
	for n != nil && n != ancestor {
		n = n.parent
	}
	return n != nil
}

// A place is a node with the keys that led to it. Its node is nil outside the tree.
type place struct {
	*node
	port, index, kind string
}

// bare drops the module from the name of an element or an identity.
func bare(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

func (p place) follow(path *pb.Path) place {
	for _, e := range path.GetElem() {
		// Junos puts a list's keys on an element of their own, which has no name.
		if e.GetName() != "" && p.node != nil {
			p.node = p.child(e.GetName())
		}
		if p.node == nil {
			break
		}
		if len(e.GetKey()) > 0 {
			p.bindAll(e.GetKey())
		}
	}
	return p
}

func (p *place) bindAll(values map[string]string) {
	for _, k := range p.keys {
		if value, ok := values[k.name]; ok && len(values) == 1 {
			p.bind(k.name, value) // the usual case, which is spared the cost of ranging over a map
			return
		}
	}
	for name, value := range values {
		p.bind(name, value)
	}
}

func (p *place) bind(name, value string) {
	for _, k := range p.keys {
		switch {
		case !means(name, k.name):
		case k.role == "port":
			p.port = value
		case k.role == "index":
			p.index = value
		case k.role == "kind":
			p.kind = bare(value)
		}
	}
}
