package snmp

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/device"
	"github.com/roce-exporter/roce_exporter/internal/golden"
	"github.com/roce-exporter/roce_exporter/internal/snmprec"
	"github.com/roce-exporter/roce_exporter/metrics"
)

func TestTableThatVanishes(t *testing.T) {
	for part, table := range map[string]string{"counters": "1.3.6.1.4.1.30065.3.11.1.1", "queues": "1.3.6.1.4.1.30065.3.6"} {
		synctest.Test(t, func(t *testing.T) {
			whole := records(t, fixture(t, "eos"))
			less := slices.DeleteFunc(slices.Clone(whole), func(v device.Variable) bool { return snmprec.Below(v.OID, table) })
			f := &fake{variables: whole}
			c := New(f, collectors.Options{})
			want := golden.Series(t, collect(t, c))

			f.variables = less
			s := new(metrics.Snapshot)
			results, _ := c.Collect(t.Context(), s)
			if !slices.ContainsFunc(results, func(r collectors.Result) bool { return r.Name == part && r.Err != nil }) {
				t.Errorf("%s does not fail: %v", part, results)
			}
			if strings.Contains(golden.Series(t, s), `priority="all"`) {
				t.Error("the labels flip to those of the fallback")
			}
			f.variables = whole
			same(t, "the next reading", want, collect(t, c))

			f.variables = less
			time.Sleep(c.options.SlowInterval)
			same(t, "a table that stays away", golden.Series(t, collect(t, New(f, collectors.Options{}))), collect(t, c))
		})
	}
}

// Class "all" pages, and promises the whole port.
func TestPriorityGroups(t *testing.T) {
	const onyxGroups = "1.3.6.1.4.1.33049.15.1.3.1.6.65."
	onyx := &fake{variables: records(t, fixture(t, "onyx")+onyxGroups+"2|70|12\n"+onyxGroups+"3|70|13\n"+onyxGroups+"9|70|19\n")}
	golden.Has(t, collect(t, New(onyx, collectors.Options{})),
		`roce_no_buffer_discards_total{class="lossy",direction="ingress",interface="Eth1/1",queue="pg0"} 10800`,
		`roce_no_buffer_discards_total{class="roce",direction="ingress",interface="Eth1/1",queue="pg1"} 10801`,
		`roce_no_buffer_discards_total{class="lossy",direction="ingress",interface="Eth1/1",queue="pg2"} 12`,
		`roce_no_buffer_discards_total{class="roce",direction="ingress",interface="Eth1/1",queue="pg3"} 13`,
		`roce_no_buffer_discards_total{class="lossy",direction="ingress",interface="Eth1/1",queue="pg9"} 19`)

	nxos := &fake{variables: records(t, fixture(t, "nxos"))}
	golden.Has(t, collect(t, New(nxos, collectors.Options{AllQueues: true, Classes: metrics.Classes{RoCE: []int{1}, CNP: 2}})),
		`roce_buffer_max_usage_bytes{class="roce",direction="ingress",interface="Ethernet1/1",queue="pg1",scope="headroom"} 2.0956e+06`,    // 10075*208
		`roce_buffer_max_usage_bytes{class="lossy",direction="ingress",interface="Ethernet1/1",queue="pg2",scope="headroom"} 2.094976e+06`) // 10072*208
}
