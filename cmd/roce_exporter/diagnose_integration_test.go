//go:build integration

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/dev/promtest"
	"github.com/roce-exporter/roce_exporter/internal/sim"
)

// All scenarios share one Prometheus and their device names, so only the
// selector keeps them apart.
func TestDiagnoseFromPrometheus(t *testing.T) {
	config := "global: {scrape_interval: 1m}\nscrape_configs:\n"
	devices := 0
	for _, scenario := range sim.Scenarios() {
		fabric, e := serveFabric(t, sim.Options{Scenario: scenario.Name, Interval: 4 * time.Second})
		devices += len(fabric.Devices())
		// Logging in to all the fabrics at once could outlast these short timeouts.
		for _, d := range fabric.Devices() {
			e.probe(t, d.Name)
		}
		config += fmt.Sprintf("  - {job_name: %s, http_sd_configs: [{url: 'http://%s/sd'}]}\n", scenario.Name, e.address)
	}
	p := promtest.Start(t, config, "")
	p.Await(t, fmt.Sprintf("count(count_over_time(roce_up[5m]) >= 7) == %d", devices))

	for _, scenario := range sim.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			args := []string{"diagnose", "--prometheus.url", p.URL, "--selector", fmt.Sprintf("{job=%q}", scenario.Name), "--output=json"}
			wantDiagnosis(t, scenario.Name, execute(t, "", append(args, "--window=16s")...))
			// The default window is longer than these series are old.
			wantDiagnosis(t, scenario.Name, execute(t, "", append(args, "--at=4s")...))
		})
	}
	execute(t, "", "diagnose", "--prometheus.url", p.URL, "--at=2d").want(t, exitCouldNotTell, "no roce_up")
	execute(t, "", "diagnose", "--prometheus.url", p.URL, "--selector=job").want(t, exitCouldNotTell, "parse error")

	c := startInTerminal(t, 160, 30, "top", "--prometheus.url", p.URL, `--selector=job="storm"`)
	c.shows("", `(?s)^Incident: .*storm at esx2 vmnic4.*Slower than 2s: esx1 \(4s\).*\nesx2 vmnic4 `)
	c.quits("q")
	// Of its figures, Onyx lacks only the CNPs received.
	got := execute(t, "", "top", "--prometheus.url", p.URL, `--selector=job="healthy"`, "--at=4s", "--filter=leaf1 Eth1/31 spine1")
	_, row, _ := strings.Cut(got.stdout, "\nleaf1 Eth1/31 ")
	if row, _, _ = strings.Cut(row, "\n"); strings.Count(row, "–") != 1 {
		t.Errorf("want one dash for leaf1 Eth1/31:\n%s", got.stdout)
	}
	execute(t, "", "top", "--prometheus.url", p.URL, `--selector=job="healthy"`, "--at=4s").want(t, 0, "Healthy: ", "\nleaf1 Eth1/1 ")

	e := startExporter(t, "--no-collector.local", "--fabric.prometheus-url="+p.URL, `--fabric.selector=job="storm"`)
	wantTexts(t, e.get(t, "/fabric/metrics"), `roce_fabric_finding{device="esx2",interface="vmnic4",kind="storm",priority="3"} 1`, "roce_fabric_data_age_seconds")
	eventually(t, func() bool { return strings.Contains(e.get(t, "/incidents?since=5m"), "storm at esx2 vmnic4") }, e.log)
}

// The newest scrape of a streaming switch holds no counter of its own time.
func TestDiagnoseStreamingSwitchesFromPrometheus(t *testing.T) {
	platforms := map[string]string{"leaf1": "gnmi/eos", "leaf2": "gnmi/eos", "leaf3": "gnmi/cumulus", "leaf4": "gnmi/junos", "spine1": "gnmi/srlinux", "spine2": "gnmi/eos"}
	scenarios, config, devices := []string{"healthy", "storm"}, "scrape_configs:\n", 0
	for _, scenario := range scenarios {
		fabric, e := serveFabric(t, sim.Options{Scenario: scenario, Platforms: platforms, Interval: 4 * time.Second})
		devices += len(fabric.Devices())
		config += fmt.Sprintf("  - {job_name: %s, http_sd_configs: [{url: 'http://%s/sd'}]}\n", scenario, e.address)
	}
	p := promtest.Start(t, config, "")
	p.Await(t, fmt.Sprintf("count(sum_over_time(roce_up[5m]) >= 6) == %d", devices))
	for range 4 {
		for _, scenario := range scenarios {
			wantDiagnosis(t, scenario, execute(t, "", "diagnose", "--prometheus.url", p.URL, "--selector", fmt.Sprintf("job=%q", scenario), "--output=json"))
		}
		time.Sleep(time.Second)
	}
}

func TestConfigurationsOfPrometheusInTheManual(t *testing.T) {
	for page, blocks := range yamlBlocks(t, "scrape_configs", "rule_files") {
		for _, block := range blocks {
			file := writeText(t, filepath.Join(t.TempDir(), "prometheus.yml"), block)
			if out, err := exec.CommandContext(t.Context(), "promtool", "check", "config", "--syntax-only", file).CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", page, err, strings.TrimSpace(string(out)))
			}
		}
	}
}
