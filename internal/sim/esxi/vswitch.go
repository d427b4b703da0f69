package esxi

import (
	"fmt"
	"slices"
	"strings"
)

// A vswitch is a standard switch with one port group and one VMkernel NIC.
type vswitch struct {
	name, portgroup, policy string
	mtu                     int
	active, standby         []string
}

func (h host) vswitches() []vswitch {
	now := h.Now()
	storage := vswitch{name: "vSwitch1", portgroup: "vSAN", policy: "explicit", mtu: 9000}
	hashed := h.StatusAt(now).HashTeaming
	if hashed {
		storage.policy = "iphash"
	}
	for _, p := range h.Ports() {
		if p.StateAt(now).Standby && !hashed {
			storage.standby = append(storage.standby, p.Name)
		} else {
			storage.active = append(storage.active, p.Name)
		}
	}
	return []vswitch{{name: "vSwitch0", portgroup: "Management Network", policy: "srcport", mtu: 1500, active: []string{managementNIC}}, storage}
}

const vswitchLayout = `%s
   Name: %[1]s
   Class: cswitch
   Num Ports: 2560
   Used Ports: 6
   Configured Ports: 128
   MTU: %d
   CDP Status: listen
   Beacon Enabled: false
   Beacon Interval: 1
   Beacon Threshold: 3
   Beacon Required By:
   Uplinks: %s
   Portgroups: %s
`

func (h host) vswitchList() string {
	var blocks []string
	for _, v := range h.vswitches() {
		blocks = append(blocks, fmt.Sprintf(vswitchLayout, v.name, v.mtu, strings.Join(slices.Concat(v.active, v.standby), ", "), v.portgroup))
	}
	return strings.Join(blocks, "\n")
}

const vmknicLayout = `vmk%d
   Name: vmk%[1]d
   MAC Address: 02:50:56:00:%02x:%02[1]x
   Enabled: true
   Portset: %[3]s
   Portgroup: %s
   Netstack Instance: defaultTcpipStack
   VDS Name: N/A
   VDS UUID: N/A
   VDS Port: N/A
   VDS Connection: -1
   MTU: %d
   TSO MSS: 65535
   Port ID: %d
`

func (h host) vmknics() string {
	var blocks []string
	for i, v := range h.vswitches() {
		blocks = append(blocks, fmt.Sprintf(vmknicLayout, i, h.Index&0xff, v.name, v.portgroup, v.mtu, 67108870+i<<25))
	}
	return strings.Join(blocks, "\n")
}

const failoverLayout = `   Load Balancing: %s
   Network Failure Detection: link
   Notify Switches: true
   Failback: true
   Active Adapters: %s
   Standby Adapters: %s
   Unused Adapters: %s
`

const overrides = `   Override Vswitch Load Balancing: false
   Override Vswitch Network Failure Detection: false
   Override Vswitch Notify Switches: false
   Override Vswitch Failback: false
   Override Vswitch Uplinks: false
`

func (h host) failover(wanted func(vswitch) bool, suffix string) (string, bool) {
	for _, v := range h.vswitches() {
		if wanted(v) {
			return fmt.Sprintf(failoverLayout, v.policy, strings.Join(v.active, ", "), strings.Join(v.standby, ", "), "") + suffix, true
		}
	}
	return "Not found\n", false
}
