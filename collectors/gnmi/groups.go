package gnmi

import (
	"slices"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
)

// A group is the paths of one subscription. A device ends a whole subscription
// over one path that it does not know, so each part has its own. Two groups of
// one part are alternatives: the part works if either does.
type group struct {
	part  string
	kind  kind
	paths []string
}

type kind int

const (
	// counters must come in every sample.
	counters kind = iota
	// events are sampled as often, but a device may have none.
	events
	// facts are sampled at the slow interval, and a device may have none.
	facts
)

// A vendor is a family of devices with the same models.
type vendor struct {
	name string
	// sign is in the name or the organization of one of its models, in lower case.
	sign string
	// encodings are in order of preference. The first serves where the device lists none of them.
	encodings []pb.Encoding
	groups    []group
}

const (
	iface    = "/interfaces/interface[name=*]"
	qosIface = "/qos/interfaces/interface[interface-id=*]"
	junos    = "/state/interfaces/interface[name=*]/counters"
	srlIface = "/interface[name=*]"
)

func vendors() []vendor {
	one := func(part string, k kind, paths ...string) group { return group{part, k, paths} }
	queues := one(parts.Queues, counters, qosIface+"/output/queues/queue[name=*]/state")
	openconfig := func(more ...group) []group {
		return append(more,
			one(parts.Interfaces, counters, iface+"/state"),
			one(parts.Link, counters, iface+"/ethernet/state"),
			one(parts.LLDP, facts, "/lldp/interfaces/interface[name=*]/neighbors/neighbor[id=*]/state"),
			one(parts.Version, facts, "/system/state"),
		)
	}
	const proto, json, ietf = pb.Encoding_PROTO, pb.Encoding_JSON, pb.Encoding_JSON_IETF
	return []vendor{
		{"cumulus", "nvidia", []pb.Encoding{proto, json}, openconfig(queues,
			one(parts.Counters, counters, qosIface+"/switch-priority[priority=*]/state"),
		)},
		{"eos", "arista", []pb.Encoding{json, ietf}, openconfig(queues,
			one(parts.Counters, counters, iface+"/ethernet/pfc/priorities/priority[index=*]/state"),
			one(parts.Watchdog, events, iface+"/ethernet/pfc/watchdog/tx-queues"),
			one(parts.QoS, facts, qosIface+"/output/pfc/state"),
		)},
		// Junos lists JSON_IETF, but older releases then send nothing.
		{"junos", "juniper", []pb.Encoding{proto, json}, openconfig(
			one(parts.Counters, counters, iface+"/ethernet/state/counters/jnx-pfc-statistics"),
			one(parts.Counters, counters, junos+"/pfc"),
			one(parts.Queues, counters, iface+"/state/counters/out-queue"),
			one(parts.QoS, counters, junos+"/errors"),
			one(parts.Buffers, events, "/junos/system/linecard/qmon-sw"),
		)},
		{"srlinux", "srl_nokia", []pb.Encoding{ietf, proto}, []group{
			one(parts.Counters, counters, qosIface+"/interface-ref", qosIface+"/pfc/statistics"),
			one(parts.Queues, counters, qosIface+"/interface-ref", qosIface+"/output/queues"),
			one(parts.Interfaces, counters, srlIface+"/oper-state", srlIface+"/mtu", srlIface+"/description", srlIface+"/statistics"),
			one(parts.Link, counters, srlIface+"/ethernet/port-speed", srlIface+"/ethernet/statistics"),
			one(parts.LLDP, facts, "/system/lldp/interface[name=*]/neighbor[id=*]"),
		}},
		// The last is for every other device.
		{"openconfig", "", []pb.Encoding{json, ietf, proto}, openconfig(queues)},
	}
}

// Vendors returns the values of Options.Vendor.
func Vendors() (names []string) {
	for _, v := range vendors() {
		names = append(names, v.name)
	}
	return names
}

// choose returns the vendor of that name, or else the one whose models the device has.
func choose(name string, has *pb.CapabilityResponse) vendor {
	all := vendors()
	for _, v := range all {
		if v.name == name || name == "" && slices.ContainsFunc(has.GetSupportedModels(), func(m *pb.ModelData) bool {
			return strings.Contains(strings.ToLower(m.GetName()+" "+m.GetOrganization()), v.sign)
		}) {
			return v
		}
	}
	return all[len(all)-1]
}

func (v vendor) encoding(has *pb.CapabilityResponse) pb.Encoding {
	first := slices.IndexFunc(v.encodings, func(e pb.Encoding) bool { return slices.Contains(has.GetSupportedEncodings(), e) })
	return v.encodings[max(first, 0)]
}

func (g group) request(encoding pb.Encoding, interval time.Duration) *pb.SubscriptionList {
	list := &pb.SubscriptionList{Mode: pb.SubscriptionList_STREAM, Encoding: encoding}
	for _, text := range g.paths {
		path, _ := flat.Cut(text)
		list.Subscription = append(list.Subscription, &pb.Subscription{Path: path, Mode: pb.SubscriptionMode_SAMPLE, SampleInterval: uint64(interval)})
	}
	return list
}
