package gnmi

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/protobuf/proto"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
	"github.com/roce-exporter/roce_exporter/parsers/internal/formattest"
)

var platform = formattest.Platform{Name: "gnmi", Formats: Formats()}

func TestGolden(t *testing.T) { platform.Golden(t) }

func TestOtherPlatformsAreNotClaimed(t *testing.T) { platform.ClaimsNoOther(t) }

func FuzzFormats(f *testing.F) { platform.Fuzz(f) }

// FuzzNotifications takes what a device could put on the wire.
func FuzzNotifications(f *testing.F) {
	for _, name := range []string{"eos", "cumulus", "junos", "srlinux"} {
		text := platform.Fixture(f, name+".synthetic").Text
		all, _ := decodeFlat(text)
		if name == "srlinux" {
			all, _ = decodeJSON(text)
		}
		all[0].Delete = []*pb.Path{all[0].GetUpdate()[0].GetPath()}
		wire, _ := proto.Marshal(all[0])
		f.Add(wire)
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		var n pb.Notification
		if proto.Unmarshal(wire, &n) != nil {
			return
		}
		var st Store
		for range 2 {
			_, _ = st.Apply(&n, time.Time{}, time.Time{})
		}
		st.Export(new(metrics.Snapshot), time.Time{}, View{})
		if st.Export(new(metrics.Snapshot), time.Unix(0, 0), View{}); st.values != 0 || len(st.ports) != 0 {
			t.Errorf("%d values of %d ports never expire", st.values, len(st.ports))
		}
	})
}

// short writes series without the prefix, the quotes and the names of labels.
func short(t *testing.T, s *metrics.Snapshot) string {
	t.Helper()
	text := regexp.MustCompile(`(?m)^roce_|\w+="|"`).ReplaceAllString(golden.Series(t, s), "")
	return regexp.MustCompile(`(?m)\S+e\+\d+$`).ReplaceAllStringFunc(text, func(number string) string {
		f, _ := strconv.ParseFloat(number, 64)
		return strconv.FormatFloat(f, 'f', -1, 64)
	})
}

func wantShort(t *testing.T, s *metrics.Snapshot, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(strings.ReplaceAll(want, "\t", ""), "\n"), short(t, s)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestValues(t *testing.T) {
	for name, want := range map[string]string{
		// The bitmap makes 4 the lossless priority, so queue 3 gives only its drops.
		"eos": `
			buffer_max_usage_bytes{roce,ingress,Ethernet1/1,prio4,queue} 40960
			device_info{switch,leaf1,gnmi,4.36.1F} 1
			ecn_marked_packets_total{Ethernet1/1,tc4} 43
			interface_info{to gpu1: port [0],Ethernet1/1} 1
			interface_mtu_bytes{Ethernet1/1} 9214
			interface_speed_bytes{Ethernet1/1} 50000000000
			interface_up{Ethernet1/1} 1
			link_errors_total{Ethernet1/1,fcs} 13
			link_errors_total{Ethernet1/1,symbol} 15
			neighbor_info{Ethernet1/1,gpu1,02:c0:00:01:00:00,ens1f0np0,lldp} 1
			no_buffer_discards_total{lossy,egress,Ethernet1/1,tc3} 31
			no_buffer_discards_total{roce,egress,Ethernet1/1,tc4} 41
			no_buffer_discards_total{roce,ingress,Ethernet1/1,prio4} 403
			pfc_enabled{Ethernet1/1,0} 0
			pfc_enabled{Ethernet1/1,1} 0
			pfc_enabled{Ethernet1/1,2} 0
			pfc_enabled{Ethernet1/1,3} 0
			pfc_enabled{Ethernet1/1,4} 1
			pfc_enabled{Ethernet1/1,5} 0
			pfc_enabled{Ethernet1/1,6} 0
			pfc_enabled{Ethernet1/1,7} 0
			pfc_pause_received_frames_total{Ethernet1/1,3} 301
			pfc_pause_received_frames_total{Ethernet1/1,4} 401
			pfc_pause_received_seconds_total{Ethernet1/1,4} 2.5
			pfc_pause_sent_frames_total{Ethernet1/1,3} 302
			pfc_pause_sent_frames_total{Ethernet1/1,4} 402
			pfc_watchdog_restores_total{Ethernet1/1,tc4} 5
			pfc_watchdog_storms_total{Ethernet1/1,mc4} 2
			pfc_watchdog_storms_total{Ethernet1/1,tc4} 6
			port_discards_total{egress,Ethernet1/1} 12
			port_discards_total{ingress,Ethernet1/1} 11
			port_pause_received_frames_total{Ethernet1/1} 16
			port_pause_sent_frames_total{Ethernet1/1} 17
			queue_discards_total{roce,egress,Ethernet1/1,tc4,wred} 42
			queue_sent_bytes_total{roce,Ethernet1/1,tc4} 4096000
			queue_sent_packets_total{roce,Ethernet1/1,tc4} 4000
			`,
		"cumulus": `
			buffer_max_usage_bytes{roce,egress,swp1s0,tc3,queue} 9600
			no_buffer_discards_total{roce,egress,swp1s0,tc3} 31
			no_buffer_discards_total{roce,ingress,swp1s0,prio3} 303
			pfc_pause_received_frames_total{swp1s0,0} 1
			pfc_pause_received_frames_total{swp1s0,3} 301
			pfc_pause_received_seconds_total{swp1s0,3} 1.5
			pfc_pause_received_seconds_total{swp2,all} 0.75
			pfc_pause_sent_frames_total{swp1s0,3} 302
			pfc_pause_sent_seconds_total{swp1s0,3} 0.25
			queue_sent_packets_total{cnp,swp1s0,tc6} 600
			`,
		"junos": `
			ecn_marked_packets_total{et-0/0/1:2} 22
			fec_corrected_codewords_total{et-0/0/1:2} 912
			link_errors_total{et-0/0/1:2,fec_uncorrected} 7
			no_buffer_discards_total{all,ingress,et-0/0/1:2} 21
			no_buffer_discards_total{roce,egress,et-0/0/1:2,tc3} 31
			pfc_pause_received_frames_total{et-0/0/1:2,3} 301
			pfc_pause_received_frames_total{et-0/0/1:2,4} 401
			pfc_pause_sent_frames_total{et-0/0/1:2,3} 302
			pfc_pause_sent_frames_total{et-0/0/1:2,4} 402
			queue_discards_total{roce,egress,et-0/0/1:2,tc3,wred} 32
			queue_sent_bytes_total{roce,et-0/0/1:2,tc3} 3072000
			queue_sent_packets_total{roce,et-0/0/1:2,tc3} 3000
			`,
		// Beside numbered queues, the one called gold5 is among the rest, which are lossy.
		"srlinux": `
			buffer_max_usage_bytes{roce,egress,ethernet-1/1,tc3,queue} 9600
			ecn_marked_packets_total{ethernet-1/1,tc3} 32
			interface_mtu_bytes{ethernet-1/1} 9232
			interface_speed_bytes{ethernet-1/1} 12500000000
			interface_up{ethernet-1/1} 0
			link_errors_total{ethernet-1/1,fcs} 13
			no_buffer_discards_total{lossy,egress,ethernet-1/1,gold5} 51
			no_buffer_discards_total{lossy,egress,ethernet-1/1,mc3} 8
			no_buffer_discards_total{roce,egress,ethernet-1/1,tc3} 31
			no_buffer_discards_total{roce,ingress,ethernet-1/1} 21
			pfc_pause_received_frames_total{ethernet-1/1,3} 301
			pfc_pause_received_frames_total{ethernet-1/1,4} 401
			pfc_pause_sent_frames_total{ethernet-1/1,3} 302
			pfc_watchdog_storms_total{ethernet-1/1,tc3} 3
			port_discards_total{egress,ethernet-1/1} 12
			port_discards_total{ingress,ethernet-1/1} 11
			queue_sent_bytes_total{roce,ethernet-1/1,tc3} 3072000
			queue_sent_packets_total{roce,ethernet-1/1,tc3} 3000
			`,
		"sonic": `
			pfc_pause_received_frames_total{Ethernet8,3} 301
			pfc_pause_received_frames_total{Ethernet8,4} 401
			pfc_pause_sent_frames_total{Ethernet8,3} 302
			pfc_watchdog_restores_total{Ethernet8,tc3} 5
			pfc_watchdog_stormed{Ethernet8,tc3} 1
			pfc_watchdog_storms_total{Ethernet8,tc3} 6
			`,
	} {
		t.Run(name, func(t *testing.T) { wantShort(t, platform.MustParse(t, platform.Fixture(t, name+".synthetic")), want) })
	}
}

// A queue whose name tells nothing may be the lossless one, unless that is known to be another.
func TestQueuesWithFreeNames(t *testing.T) {
	drops := func(queues ...string) *metrics.Snapshot {
		text := ""
		for i, name := range queues {
			text += fmt.Sprintf("qos/interfaces/interface[interface-id=e1]/output/queues/queue[name=%s]/state/dropped-pkts: %d\n", name, i+1)
		}
		return platform.MustParse(t, parsers.Section{Text: text})
	}
	wantShort(t, drops("AF1", "queue-0", "multicast-3"), `
		no_buffer_discards_total{all,egress,e1,AF1} 1
		no_buffer_discards_total{all,egress,e1,mc3} 3
		no_buffer_discards_total{all,egress,e1,tc0} 2
		`)
}

func TestAQoSEntryIsNotExportedUnderItsFreeName(t *testing.T) {
	s, err := platform.Parse(parsers.Input{All: []parsers.Section{{Text: `
qos/interfaces/interface[interface-id=a]/interface-ref/interface: ethernet-1/1
qos/interfaces/interface[interface-id=a]/pfc/statistics/pfc-priority[index=3]/pfc-pause-frames-received: 5
qos/interfaces/interface[interface-id=b]/pfc/statistics/pfc-priority[index=3]/pfc-pause-frames-received: 6
`}}})
	if got := strings.TrimSpace(short(t, s)); err != nil || got != "pfc_pause_received_frames_total{ethernet-1/1,3} 5" {
		t.Errorf("error %v, and:\n%s", err, got)
	}
}

func TestSamples(t *testing.T) {
	const nothing = "no path that is read"
	want := map[string]struct {
		series int
		has    []string
		err    string
	}{
		"eos_get.interface_state.json": {series: 5, has: []string{ // its MTU of 0 is no value
			"interface_up{Ethernet1} 1", "interface_info{To-SPINE1,Ethernet1} 1", "link_errors_total{Ethernet1,fcs} 0",
			"port_discards_total{ingress,Ethernet1} 0", "port_discards_total{egress,Ethernet1} 0",
		}},
		"nxos_get.interface-counters.partial.json": {series: 6, has: []string{"port_discards_total{ingress,eth1/36/4} 0", "link_errors_total{eth1/36/2,fcs} 0"}},
		"nxos_get.interface-status.partial.json": {series: 14, has: []string{
			"interface_mtu_bytes{eth1/36/4} 9216", "interface_up{eth1/36/2} 1", "interface_info{P2P_Border2,eth1/36/2} 1", "interface_alias_info{eth1/36/4,Ethernet1/36/4} 1",
		}},
		"nxos_get.lldp-neighbors.partial.json": {series: 2, has: []string{
			"neighbor_info{eth1/36/4,leaf2,a4:10:b6:bc:04:7a,Ethernet1/51,lldp} 1", "neighbor_info{eth1/36/1,leaf2,f8:6b:d9:22:93:76,Ethernet1/4/3,lldp} 1",
		}},
		"sonic_get.COUNTERS_port.txt":   {series: 18, has: []string{"pfc_pause_received_frames_total{Ethernet9,3} 0", "pfc_pause_sent_frames_total{Ethernet9,7} 0", "port_discards_total{ingress,Ethernet9} 0"}},
		"sonic_get.COUNTERS_queues.txt": {series: 14, has: []string{"no_buffer_discards_total{lossy,egress,Ethernet68,tc0} 0"}},
		"sonic_get.PERIODIC_WATERMARKS_pg.txt": {series: 2, has: []string{
			"buffer_max_usage_bytes{roce,ingress,Ethernet16,pg0,queue} 192", "buffer_max_usage_bytes{roce,ingress,Ethernet16,pg0,headroom} 0",
		}},
		"sonic_value.COUNTERS_Pfcwd.json": {series: 10, has: []string{"pfc_watchdog_stormed{Ethernet68,tc3} 0", "pfc_watchdog_storms_total{Ethernet68,tc4} 0"}},
		"subscribe.eos_interface_counters.json": {series: 3, has: []string{
			"port_discards_total{ingress,Ethernet35} 0", "port_discards_total{egress,Ethernet35} 0", "link_errors_total{Ethernet35,fcs} 0",
		}},
		"subscribe.junos_qmon-sw.partial.json": {series: 8, has: []string{
			"queue_sent_packets_total{roce,xe-0/0/0:0,tc0} 97812973", "queue_sent_bytes_total{roce,xe-0/0/0:0,tc0} 25084650213",
			"buffer_max_usage_bytes{roce,egress,xe-0/0/0:0,tc0,queue} 416", "no_buffer_discards_total{roce,egress,xe-0/0/0:0,tc3} 0",
		}},
		// These hold memory, CPU and alarm counts, and a model that is not read.
		"subscribe.eos_prefix_dropped.json":             {err: nothing},
		"subscribe.huawei_empty_update_and_delete.json": {err: nothing},
		"subscribe.module_prefixes.json":                {err: nothing},
		"nxos_capabilities.json":                        {err: formattest.ErrUnclaimed.Error()}, // the collector's tests read it
	}
	for _, path := range golden.Glob(t, golden.Samples(t, "gnmi/*.[jt][sx][ot]*")) {
		name := filepath.Base(path)
		in := parsers.Input{All: []parsers.Section{{Text: golden.Read(t, path)}}}
		if strings.Contains(name, "qmon") || strings.Contains(name, "WATERMARKS") { // only number 0 is in use
			in.Classes.RoCE = []int{0, 3}
		}
		s, err := platform.Parse(in)
		w, got := want[name], short(t, s)
		if s.Len() != w.series || (err != nil) != (w.err != "") || !strings.Contains(fmt.Sprint(err), w.err) || w.series == 0 && err == nil {
			t.Errorf("%s: %d series and error %v, want %d and %q:\n%s", name, s.Len(), err, w.series, w.err, got)
		}
		for _, line := range w.has {
			if !strings.Contains("\n"+got, "\n"+line+"\n") {
				t.Errorf("%s lacks %s:\n%s", name, line, got)
			}
		}
	}
}

func TestEveryLeafIsInItsSchema(t *testing.T) {
	keys := regexp.MustCompile(`\[.*?\]`)
	files := map[string]string{"EOS": "eos-4.36.1F", "Junos": "junos-evo-24.4", "OpenConfig": "openconfig", "SR Linux": "srlinux-25.3"}
	for _, l := range leaves() {
		// Cumulus and SONiC have no list, and the OpenConfig one leaves out /system.
		if files[l.model] == "" || l.part == hostname.part {
			continue
		}
		schema := keys.ReplaceAllString(golden.Read(t, golden.Samples(t, "gnmi/schema."+files[l.model]+".tsv")), "")
		// The capture has egress where the schema has ingress.
		path := "\n" + strings.Replace(keys.ReplaceAllString(l.path, ""), "qmon-sw/egress", "qmon-sw/ingress", 1) + "\t"
		if !strings.Contains(schema, path) || strings.Contains(schema, path+"not-supported") {
			t.Errorf("%s is not in the schema of %s", l.path, l.model)
		}
	}
}

func path(text string) *pb.Path {
	p, _ := flat.Cut(text)
	return p
}

func TestDeletes(t *testing.T) {
	const pfc = "/interfaces/interface[name=%s]/ethernet/pfc/priorities/priority[index=%s]"
	for _, c := range []struct {
		n    *pb.Notification
		left string
	}{
		{&pb.Notification{Delete: []*pb.Path{path(fmt.Sprintf(pfc, "e1", "3") + "/state/in-frames")}}, "2 3 4"},
		{&pb.Notification{Delete: []*pb.Path{path(fmt.Sprintf(pfc, "*", "4"))}}, "1 3"},
		{&pb.Notification{Prefix: path("/oc:interfaces"), Delete: []*pb.Path{path("interface[name=e2]")}}, "1 2"},
		{&pb.Notification{Prefix: path("/interfaces/interface[name=e2]"), Delete: []*pb.Path{{}}}, "1 2"},
		{&pb.Notification{Delete: []*pb.Path{path("/interfaces")}}, ""},
		{&pb.Notification{Delete: []*pb.Path{path("/interfaces/interface[name=e1]/state"), path("/qos"), path("/other")}}, "1 2 3 4"},
		{&pb.Notification{Delete: []*pb.Path{{}}, Update: []*pb.Update{{}}}, "1 2 3 4"},
	} {
		var st Store
		for i, keys := range [][]any{{"e1", "3"}, {"e1", "4"}, {"e2", "3"}, {"e2", "4"}} {
			if _, err := forms()[0].apply(&st, fmt.Sprintf(pfc, keys...)+fmt.Sprintf("/state/in-frames: %d\n", i+1)); err != nil {
				t.Fatal(err)
			}
		}
		_, _ = st.Apply(c.n, time.Time{}, time.Time{})
		s := new(metrics.Snapshot)
		st.Export(s, time.Time{}, View{})
		if got := strings.Join(strings.Fields(regexp.MustCompile(`.*} `).ReplaceAllString(short(t, s), "")), " "); got != c.left {
			t.Errorf("%v leaves %q, want %q", c.n, got, c.left)
		}
	}
}

func TestBadValuesCostOnlyThemselves(t *testing.T) {
	const counters = "interfaces/interface[name=e1]/state/counters"
	const good, has = counters + "/out-discards: 5\n", `roce_port_discards_total{direction="egress",interface="e1"} 5`
	for text, wantErr := range map[string]string{
		counters + "/in-discards: -1\n":                                  `"-1" is not a count`,
		counters + "/in-discards: 1.5e3\n":                               "is not a count",
		counters + "/in-discards: 7\n" + counters + "/in-discards: x\n":  "is not a count",
		counters + "/in-discards: 18446744073709551615\n":                "",
		counters + `: {"in-discards": "12` + "\n":                        "cut short",
		"interfaces/interface/state/counters/in-discards: 3\n":           "without a usable name",
		"interfaces/interface[name=*]/state/counters/in-discards: 3\n":   "without a usable name",
		"interfaces/interface[name=lo0]/state/counters/in-discards: 3\n": "",
	} {
		platform.Check(t, parsers.Section{Text: good + text}, has, "ingress", wantErr)
	}
}

func TestARemarkMayFollowASubtree(t *testing.T) {
	text := `interfaces/interface[name=e1]/state/counters: {"out-discards": "5"}  <-- rising` + "\n"
	platform.Check(t, parsers.Section{Text: text}, `roce_port_discards_total{direction="egress",interface="e1"} 5`, "ingress", "")
}

func TestMemoryIsBounded(t *testing.T) {
	var st Store
	var err error
	for i := range maxPorts + 1 {
		_, err = forms()[0].apply(&st, fmt.Sprintf("interfaces/interface[name=e%d]/state/description: %s\n", i, strings.Repeat("x", 1000)))
	}
	if len(st.ports) != maxPorts || err == nil || len(st.ports["e0"].text(description, "")) != maxText {
		t.Errorf("%d ports, and error %v", len(st.ports), err)
	}
	st.values = maxValues
	_, full := forms()[0].apply(&st, "interfaces/interface[name=e0]/state/mtu: 9000\n")
	_, kept := forms()[0].apply(&st, "interfaces/interface[name=e0]/state/description: new\n")
	if full == nil || kept != nil || st.values != maxValues {
		t.Errorf("when full: %v", errors.Join(full, kept))
	}
}

func TestSources(t *testing.T) {
	sources := []golden.Source{{Family: metrics.InterfaceAliasInfo, Origin: "OpenConfig", Name: "the long form of an NX-OS port's name"}}
	for _, l := range leaves() {
		if elements := strings.Split(l.path, "/"); l.family != "" {
			name := regexp.MustCompile(`_\d_`).ReplaceAllString(elements[len(elements)-1], "_{N}_")
			sources = append(sources, golden.Source{Family: l.family, Origin: l.model, Name: name})
		}
	}
	golden.Sources(t, "gnmi", sources)
}
