//go:build integration

package dashboards_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

// TestPanelCases gives panels what no scenario has. Samples are a minute apart,
// and the panel is read after fifteen.
func TestPanelCases(t *testing.T) {
	t.Parallel()
	const leaf1 = `{instance="leaf1", interface="Eth1/1"}`
	// crowd is more steady series than a graph has lines, and one other.
	crowd := func(format, values string, other input) []input {
		series := []input{other}
		for i := range 12 {
			series = append(series, input{fmt.Sprintf(format, i), values})
		}
		return series
	}
	exporterGone := []input{
		{`roce_up{job="any", instance="leaf1"}`, "1x15"},
		{`roce_up{job="any", instance="gpu1"}`, "1x4 stale"},
		{`up{job="any", instance="gpu1"}`, "1x4 0x10"},
		{`up{job="any", instance="printer"}`, "0x15"},
	}
	stormUntilUnread := func(up, portUp string) []input {
		return []input{{"roce_pfc_pause_received_seconds_total" + leaf1, "0+60x12 stale"}, {`roce_up{instance="leaf1"}`, up}, {"roce_interface_up" + leaf1, portUp}}
	}

	var cases []ruleCase
	for _, c := range []struct {
		uid, title string
		series     []input
		// only narrows the panel's first query.
		only string
		want []sample
	}{
		{"roce-overview", "Not answering", exporterGone, "", []sample{{"{}", 1}}},
		{"roce-overview", "Targets that do not answer", exporterGone, "", []sample{{`{instance="gpu1", reason="its exporter does not answer"}`, 1}}},
		{"roce-overview", "Hosts without RDMA", exporterGone, "", nil},
		{"roce-overview", "Is paused", stormUntilUnread("1x15", "1x15"), "", []sample{{"{}", 1}}},
		{"roce-overview", "Is paused", stormUntilUnread("1x15", "1x12 0x2"), "", nil},
		{"roce-overview", "Is paused", stormUntilUnread("1x12 0x2", "1x12 stale"), "", nil},
		{"roce-overview", "Is paused", []input{{"roce_global_pause_received_seconds_total" + leaf1, "0+45x15"}}, "", []sample{{"{}", 0.75}}},
		{
			"roce-overview", "Paused by the neighbour",
			crowd(`roce_pfc_pause_received_seconds_total{instance="leaf2", interface="Eth1/%d"}`, "0+18x15", input{"roce_pfc_pause_received_seconds_total" + leaf1, "0x12 60+60x2"}),
			" == 1", []sample{{leaf1, 1}},
		},
		{
			"roce-overview", "No-buffer discards",
			crowd(`roce_no_buffer_discards_total{instance="leaf2", interface="Eth1/%d", class="lossy"}`, "0+6000x15", input{`roce_no_buffer_discards_total{instance="leaf1", class="roce"}`, "0+60x15"}),
			" == 1", []sample{{`{instance="leaf1", class="roce"}`, 1}},
		},
		{
			"roce-link", "$peer $peer_interface: Lossless discards, 10 min",
			[]input{{`roce_no_buffer_discards_total{instance="leaf1", interface="Eth1/1", class="roce"}`, "0+60x15"}}, "", []sample{{"{}", 600}},
		},
	} {
		v := view{}.with("instance", ".*").with("peer", "leaf1").with("peer_interface", "Eth1/1")
		var query string
		for _, p := range readBoard(t, "dashboards/grafana/"+c.uid+".json").Panels {
			if p.Title == c.title {
				query = v.expand(t, p.Targets[0].Expr)
			}
		}
		if query == "" {
			t.Errorf("%s has no panel %q", c.uid, c.title)
			continue
		}
		check := queryCheck{Expr: "(" + strings.ReplaceAll(query, "\n", " ") + ")" + c.only, At: model.Duration(15*time.Minute + time.Second), Samples: c.want}
		cases = append(cases, ruleCase{Interval: model.Duration(time.Minute), Series: c.series, Queries: []queryCheck{check}})
	}
	text, err := yaml.Marshal(caseFile{Interval: model.Duration(time.Minute), Tests: cases})
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, "test", "rules", writeFile(t, "panels.yml", string(text)))
}
