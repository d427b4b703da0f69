package snmp

import (
	"cmp"
	"encoding/hex"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/roce-exporter/roce_exporter/device"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	roleInfo = "info"
	roleLLDP = "lldp"

	lldpLocal  = "1.0.8802.1.1.2.1.3.7.1"
	lldpRemote = "1.0.8802.1.1.2.1.4.1.1"
)

func infoTable() Table {
	return Table{Name: "ifPhysAddress and ifAlias", Part: parts.Interfaces, Role: roleInfo, layout: rowPerInterface, Slow: true, columns: []string{ifPhysAddress, ifAlias}}
}

func (sw *Switch) addInterfaceInfo(rows [][]device.Variable, s *metrics.Snapshot) {
	macs, aliases := byIndex(rows[0], ifPhysAddress), byIndex(rows[1], ifAlias)
	for _, p := range sw.ports {
		s.Add(metrics.InterfaceInfo, metrics.Count(1), metrics.Labels{
			Interface: p.Name, MAC: mac(macs[p.index].Text), Description: clean(aliases[p.index].Text),
		})
	}
}

// The places of LLDP-MIB's columns in lldpTable.
const (
	localID = iota
	localDescr
	chassisSubtype
	chassisID
	portSubtype
	portID
	systemName
)

func lldpTable() Table {
	return Table{Name: "LLDP-MIB", Part: parts.LLDP, Role: roleLLDP, Whole: true, Slow: true, columns: []string{
		localID:        lldpLocal + ".3",
		localDescr:     lldpLocal + ".4",
		chassisSubtype: lldpRemote + ".4",
		chassisID:      lldpRemote + ".5",
		portSubtype:    lldpRemote + ".6",
		portID:         lldpRemote + ".7",
		systemName:     lldpRemote + ".9",
	}}
}

func (sw *Switch) addNeighbors(rows [][]device.Variable, s *metrics.Snapshot) {
	columns := lldpTable().columns
	cells := make([]map[string]device.Variable, len(columns))
	for i, column := range columns {
		cells[i] = byIndex(rows[i], column)
	}
	named := sw.byName()
	neighbors := make(map[string]metrics.Labels)
	for _, i := range []int{chassisID, portID, systemName} {
		for _, v := range rows[i] {
			index := below(v, columns[i]) // timeMark.localPortNum.remIndex
			arcs := strings.Split(index, ".")
			if len(arcs) != 3 {
				continue
			}
			port := sw.localPort(named, arcs[1], clean(cells[localID][arcs[1]].Text), clean(cells[localDescr][arcs[1]].Text))
			if port == nil || !port.kept {
				continue
			}
			l := metrics.Labels{
				Interface:         port.Name,
				Source:            "lldp",
				Neighbor:          clean(cells[systemName][index].Text),
				NeighborChassis:   lldpID(cells[chassisID][index].Text, cells[chassisSubtype][index].Number, 4),
				NeighborInterface: lldpID(cells[portID][index].Text, cells[portSubtype][index].Number, 3),
			}
			if old, ok := neighbors[port.Name]; !ok || better(l, old) {
				neighbors[port.Name] = l
			}
		}
	}
	for _, p := range sw.ports {
		if l, ok := neighbors[p.Name]; ok {
			s.Add(metrics.NeighborInfo, metrics.Count(1), l)
		}
	}
}

// better chooses between two neighbours on one port, such as a host and its
// NIC's firmware: the one with a name, and always the same one.
func better(a, b metrics.Labels) bool {
	if (a.Neighbor == "") != (b.Neighbor == "") {
		return a.Neighbor != ""
	}
	return cmp.Or(strings.Compare(a.Neighbor, b.Neighbor), strings.Compare(a.NeighborChassis, b.NeighborChassis),
		strings.Compare(a.NeighborInterface, b.NeighborInterface)) < 0
}

// byName finds interfaces by ifName or else ifDescr. An ambiguous name gives nil.
func (sw *Switch) byName() map[string]*iface {
	named := make(map[string]*iface, len(sw.interfaces))
	for _, i := range sw.interfaces {
		for _, name := range []string{i.Name, i.descr} {
			if other, taken := named[name]; name == "" || taken && other != i {
				named[name] = nil
			} else {
				named[name] = i
			}
		}
	}
	return named
}

// localPort finds the interface behind an LLDP port number. The MIB's own route,
// through the bridge port, gives the wrong one on Dell switches. The description
// comes last because a user may have set it to the name of the far port.
func (sw *Switch) localPort(named map[string]*iface, number, id, descr string) *iface {
	if i := named[id]; i != nil {
		return i
	}
	if i := sw.interfaces[number]; i != nil && sw.vendor.lldpByIfIndex {
		return i
	}
	// Elsewhere, a description counts only if the number does not name another port.
	byDescr, byNumber := named[descr], sw.interfaces[number]
	if byDescr != nil && byNumber != nil && byNumber.kept && byNumber != byDescr {
		return nil
	}
	return byDescr
}

// lldpID makes text of a chassis or port ID. Of both kinds, the subtype after
// that of a MAC address is that of a network address.
func lldpID(id string, subtype, macSubtype uint64) string {
	if address := mac(id); subtype == macSubtype && address != "" {
		return address
	}
	if subtype == macSubtype+1 && id != "" && id[0] <= 2 { // the family: 1 is IPv4, 2 is IPv6
		if ip, ok := netip.AddrFromSlice([]byte(id[1:])); ok {
			return ip.String()
		}
	}
	if text := clean(id); utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return cmp.Or(mac(id), hex.EncodeToString([]byte(id)))
}

// mac formats six bytes, or the same as snmpwalk prints them, without leading
// zeros. It returns "" for anything else and for an address of all zeros.
func mac(text string) string {
	address := net.HardwareAddr(text)
	if groups := strings.Split(text, ":"); len(text) != 6 && len(groups) == 6 {
		address = nil
		for _, group := range groups {
			if n, err := strconv.ParseUint(group, 16, 8); err == nil {
				address = append(address, byte(n))
			}
		}
	}
	if len(address) != 6 || strings.Trim(string(address), "\x00") == "" {
		return ""
	}
	return address.String()
}

func byIndex(variables []device.Variable, column string) map[string]device.Variable {
	cells := make(map[string]device.Variable, len(variables))
	for _, v := range variables {
		cells[below(v, column)] = v
	}
	return cells
}
