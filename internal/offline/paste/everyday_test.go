package paste

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
)

func pasted(t *testing.T, name string) string {
	return golden.Read(t, "internal/offline/paste/testdata/"+name+".synthetic.txt")
}

const (
	port   = "/sys/class/infiniband/mlx5_3/ports/1"
	folder = port + "/hw_counters"

	sent     = `roce_cnp_sent_packets_total{port="1",rdma_device="mlx5_3"} 34` + "\n"
	handled  = `roce_cnp_received_packets_total{port="1",rdma_device="mlx5_3"} 21` + "\n"
	paused   = `roce_pfc_pause_received_frames_total{interface="p0",priority="3"} 48` + "\n"
	readable = "$ ethtool -S p0\n rx_prio3_pause: 48\n"
)

func TestOrdinaryPastesAreRead(t *testing.T) {
	for text, want := range map[string]string{
		pasted(t, "remarks-after-values"): `roce_pfc_pause_received_frames_total{interface="ens2f0",priority="3"} 48
roce_pfc_pause_received_seconds_total{interface="ens2f0",priority="3"} 0.002
roce_pfc_pause_sent_frames_total{interface="ens2f0",priority="3"} 512
`,
		pasted(t, "hw-counters-cat"):  strings.ReplaceAll(sent, "mlx5_3", "mlx5_4"),
		pasted(t, "hw-counters-grep"): handled + sent,
		pasted(t, "hw-counters-loop"): strings.ReplaceAll(handled+sent, "mlx5_3", "irdma0") + `roce_ecn_received_packets_total{port="1",rdma_device="irdma0"} 55` + "\n",

		"$ ethtool -S p0 # not p1; ethtool -S p1\n rx_prio3_pause: 48 // note: high\n": paused,
		folder + "/np_cnp_sent:34   <<< here\n":                                        sent,

		"$ ethtool -S p0\n **rx_prio3_pause: 48** <-- rising\n": paused,
		"$ ethtool -S p0\n--> rx_prio3_pause: 48\n":             paused,

		"Every 1.0s: ethtool -S p0 | grep pause      gpu1: Tue Mar  4 09:00:01 2031\n\n rx_prio3_pause: 48\n": paused,
		"$ watch -d -n 1 'ethtool -S p0 | grep pause'\n rx_prio3_pause: 48\n":                                 paused,
		"+ ethtool -S p0\n+ grep pause\n rx_prio3_pause: 48\n":                                                paused,
		"Every 2.0s: cat " + folder + "/np_cnp_sent     gpu1: Tue Mar  4 09:00:01 2031\n\n34\n":               sent,
		"$ ethtool -a p0 >/dev/null; ethtool -S p0\n rx_prio3_pause: 48\n":                                    paused,

		readable + pasted(t, "hw-counters-grep"): handled + sent + paused,
		"[me@h ~]$ cd " + port + "\n[me@h 1]$ cd hw_counters/\n[me@h hw_counters]$ ls\nnp_cnp_sent\n[me@h hw_counters]$ cat np_cnp_sent\n34\n": sent,
		"cd " + folder + "\ngrep . *cnp*\nnp_cnp_sent:34\n":                                                                    sent,
		"me@h:/sys/class/infiniband$ grep -r '' mlx5_*/ports/*/hw_counters\nmlx5_3/ports/1/hw_counters/np_cnp_sent:34\n":       sent,
		"me@h:" + folder + "$ ethtool -S p0\n rx_prio3_pause: 48\n":                                                            paused,
		"$ sudo sh -c 'cd " + port + " && grep -r . .'\n./hw_counters/np_cnp_sent:34\n":                                        sent,
		"$ cat " + folder + "/{np_cnp_sent,rp_cnp_handled}\n34\n21\n":                                                          handled + sent,
		"$ grep . " + folder + "/np_cnp_sent 2>/dev/null\n34\n":                                                                sent,
		"$ cd " + folder + "\n$ tail -n 1 *cnp*\n==> np_cnp_sent <==\n34\n\n==> rp_cnp_handled <==\n21\n":                      handled + sent,
		"$ more " + folder + "/*\n::::::::::::::\n" + folder + "/np_cnp_sent\n::::::::::::::\n34\n":                            sent,
		"$ for f in " + folder + "/*; do echo \"$(basename $f) = $(cat $f)\"; done\nnp_cnp_sent = 34\nrp_cnp_handled = 21\n":   handled + sent,
		"# for c in $(ls " + folder + "); do echo $c; cat " + folder + "/$c; done\nnp_cnp_sent\n34\nrp_cnp_handled\n21\n":      handled + sent,
		"$ for f in /sys/class/infiniband/*/ports/1/hw_counters/np*; do echo $f $(<$f); done\n" + folder + "/np_cnp_sent 34\n": sent,
	} {
		s, err := parse(Options{}, text)
		if diff := cmp.Diff(want, golden.Series(t, s)); err != nil || diff != "" {
			t.Errorf("%s\ngave %v\n%s", text, err, diff)
		}
	}
}

func TestNothingIsSilentlyMisreadOrSkipped(t *testing.T) {
	const useGrep = "grep -r . /sys/class/infiniband/"
	withoutCommand := func(name string) string { _, text, _ := strings.Cut(pasted(t, name), "\n"); return text }
	for _, c := range []struct{ text, series, message string }{
		{pasted(t, "mlnx-perf-rates"), "", "rates"},
		{"Initializing mlnx_perf...\nSampling started.\n rx_prio3_pause: 380\n", "", "rates"},
		{" rx_prio3_bytes: 9,100 Bps = 0.07 Mbps\n rx_prio3_pause: 380\n", "", "rates"},
		{pasted(t, "diff-of-two-readings"), "", "two readings"},
		{withoutCommand("diff-of-two-readings"), "", "two readings"},
		{"@@ -40 +40 @@\n-  rx_prio3_pause: 300\n+  rx_prio3_pause: 345\n   tx_prio3_pause: 1\n", "", "two readings"},
		{"$ while sleep 1; do cat " + folder + "/np_cnp_sent; done\n34\n35\n", sent, "twice"},
		{pasted(t, "two-nics-one-line"), "", "cannot be told apart"},
		{"$ ethtool -S lan | grep rx_ && ethtool -S wan | grep tx_\n rx_prio3_pause: 1\n tx_prio3_pause: 2\n", "", "cannot be told apart"},
		{"$ ethtool -S p0 | grep rx_ & ethtool -S p1 | grep tx_\n rx_prio3_pause: 1\n tx_prio3_pause: 2\n", "", "cannot be told apart"},
		{"$ ethtool -S p0 | grep rx_; ethtool -S p1\n rx_prio3_pause: 1\nNIC statistics:\n tx_prio3_pause: 2\n", "", "cannot be told apart"},
		{"[root@e:~] vsish -e cat /net/pNics/vmnic4/stats | grep rx; vsish -e cat /net/pNics/vmnic5/stats | grep tx\nrxPauseCtrlPhy: 1\ntxPauseCtrlPhy: 2\n", "", "cannot be told apart"},
		{"$ show_counters mlx5_0 | grep -e Port -e np_; show_counters mlx5_1 | grep rp_\nPort 1 hw counters:\nnp_cnp_sent: 1\nrp_cnp_handled: 2\n", "", "cannot be told apart"},
		{"Every 1.0s: ethtool -S ens2f...   gpu1: Tue Mar  4 09:00:01 2031\n rx_prio3_pause: 48\n", `roce_pfc_pause_received_frames_total{interface="given",priority="3"} 48` + "\n", "<nil>"},

		{wrapped("monitor@gpu1:/home/monitor/work/the-incident$ ethtool -S ens2f0np0\n rx_prio3_pause: 48\n", 64), strings.Replace(paused, "p0", "ens2f0np0", 1), "wrapped"},

		{"Eth1/1:\n Tx:\n 7   ECN marked packets <-- few\n 9   RoCE unicast no buffer discard rising\n", `roce_ecn_marked_packets_total{interface="Eth1/1"} 7` + "\n", "words follow"},
		{readable + "[me@h hw_counters]$ grep . *\nnp_cnp_sent:34\n", paused, useGrep},
		{readable + "np_cnp_sent: 34\n", paused, useGrep},
		{readable + "$ cat /sys/class/infiniband/*/ports/1/hw_counters/np_cnp_sent\n34\n35\n", paused, useGrep},
		{readable + "$ cat " + folder + "/np_cnp_sent " + folder + "/rp_cnp_handled\ncat: np_cnp_sent: No such file or directory\n21\n", paused, useGrep},
		{"$ cd " + folder + "\n$ cd ../../../../mlx5_9/ports/1/hw_counters\nbash: cd: No such file or directory\n$ cat np_cnp_sent\n34\n", "", useGrep},
		{"[me@h ~]$ cd " + folder + "\n[me@h counters]$ cat np_cnp_sent\n34\n", "", useGrep},
		{readable + "$ frob --stats\n  PFC frames received: 7\n", paused, "a.txt:3: counters of no known format are left out\nknown formats"},
		{folder + "/np_cnp_sent:34\n" + folder + "/rp_cnp_handled:1,021\n", sent, "rp_cnp_handled"},
		{readable + "$ ip -s link show p0\n RX: bytes packets\n 1 2\n", paused, "<nil>"},

		{"$ ip -s link show p0\n RX: bytes packets\n 1 2\n", "", "`ethtool -S "},
		{"$ ibstat\nCA 'mlx5_0'\n", "", useGrep},
		{pasted(t, "sonic-port-counters"), "", "`show pfc counters`"},
		{readable + pasted(t, "sonic-port-counters"), paused, "`show pfc counters`"},
		{pasted(t, "sonic-voq"), "", "`show queue counters`"},
	} {
		s, err := parse(Options{Interface: "given"}, c.text)
		if got := golden.Series(t, s); got != c.series || !strings.Contains(fmt.Sprint(err), c.message) {
			t.Errorf("%s\ngave %v\n%s", c.text, err, got)
		}
	}
}

func TestTwoReadingsUnderOneCommand(t *testing.T) {
	number := regexp.MustCompile(`(\|70\||"SAI_\w+": ")\d`)
	for _, name := range []string{"snmp/nxos.synthetic", "sonic/counters_db"} {
		first := golden.Read(t, "testdata/"+name+".txt")
		_, again, _ := strings.Cut(first, "\n")
		if _, err := parse(Options{}, first+again); err != nil {
			t.Errorf("%s, the same reading twice: %v", name, err)
		}
		if _, err := parse(Options{}, first+number.ReplaceAllString(again, "${1}77")); !strings.Contains(fmt.Sprint(err), "twice with different values") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestProtobufTextKeepsItsClosingBrackets(t *testing.T) {
	const reply = `notification: <
  timestamp: 1700000000000000000
  update: <
    path: <
      elem: <
        name: "COUNTERS"
      >
      elem: <
        name: "Ethernet4"
      >
    >
    val: <
      json_ietf_val: "{\"SAI_PORT_STAT_PFC_3_RX_PKTS\": \"48\"}"
    >
  >
>
`
	s, err := parse(Options{}, reply)
	if got, want := golden.Series(t, s), strings.Replace(paused, "p0", "Ethernet4", 1); err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestSlashesInAPathMayBeDoubled(t *testing.T) {
	const alias = "/sys/class/net/p0/operstate:up\n/sys/class/net/p0/ifalias:https://wiki.example.net//p0\n"
	clean := folder + "/np_cnp_sent:34\n" + alias + "/sys/class/net/p0/ecn/roce_np/enable/3:1\n"
	s, err := parse(Options{}, clean)
	want := golden.Series(t, s)
	if err != nil || !strings.Contains(want, sent) || !strings.Contains(want, "https://wiki.example.net//p0") {
		t.Fatalf("error %v, and\n%s", err, want)
	}
	for i := range clean {
		if before := clean[strings.LastIndex(clean[:i], "\n")+1 : i]; clean[i] != '/' || strings.Contains(before, ":") {
			continue
		}
		for _, more := range []string{"/", "//"} {
			text := clean[:i] + more + clean[i:]
			if s, err := parse(Options{}, text); err != nil || golden.Series(t, s) != want {
				t.Errorf("%s\ngave %v\n%s", text, err, golden.Series(t, s))
			}
		}
	}
}
