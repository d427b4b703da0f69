// Package hostname matches the names by which people and LLDP call a device.
package hostname

import (
	"net"
	"net/netip"
	"strings"
)

// An Index finds a device by any of its names: short or full, in any case, with
// or without a port. The zero Index is empty and ready.
type Index struct {
	exact   map[string]bool // the devices themselves
	byShort map[string][]alias
}

type alias struct{ name, device string }

// Add records a device under its own name and any others.
func (x *Index) Add(device string, others ...string) {
	if x.exact == nil {
		x.exact, x.byShort = make(map[string]bool), make(map[string][]alias)
	}
	x.exact[device] = true
	for _, name := range append([]string{device}, others...) {
		if name = normalize(name); name != "" {
			x.byShort[short(name)] = append(x.byShort[short(name)], alias{name, device})
		}
	}
}

// Find returns the device that a name stands for. A name that fits several
// equally well stands for none: a wrong neighbour is worse than no neighbour.
func (x *Index) Find(name string) (device string, ok bool) {
	if x.exact[name] {
		return name, true
	}
	name = normalize(name)
	var same, loose []string
	for _, a := range x.byShort[short(name)] {
		switch {
		case a.name == name:
			same = append(same, a.device)
		case a.name == short(name) || name == short(a.name):
			loose = append(loose, a.device)
		}
	}
	if len(same) > 0 {
		return only(same)
	}
	return only(loose)
}

func only(devices []string) (string, bool) {
	for _, d := range devices {
		if d != devices[0] {
			return "", false
		}
	}
	if len(devices) == 0 {
		return "", false
	}
	return devices[0], true
}

func normalize(name string) string {
	if host, _, err := net.SplitHostPort(name); err == nil {
		name = host
	}
	return strings.ToLower(strings.TrimSuffix(name, "."))
}

func short(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	first, _, _ := strings.Cut(name, ".")
	return first
}
