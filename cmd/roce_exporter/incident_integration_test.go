//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/roce-exporter/roce_exporter/internal/analysis/checks"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/internal/analysis/incident"
	"github.com/roce-exporter/roce_exporter/internal/analysis/source"
	"github.com/roce-exporter/roce_exporter/internal/dev/play"
	"github.com/roce-exporter/roce_exporter/internal/dev/promtest"
	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A past is a job in a backfilled Prometheus.
type past struct {
	url, job string
	play.Plan
}

func backfilled(t *testing.T, jobs map[string][]play.Scrape) string {
	t.Helper()
	// Commands that run in this process leave their connections open, and Prometheus stalls at its limit.
	return promtest.Start(t, "", play.Backfill(t, jobs), "--storage.tsdb.retention.time=100y", "--web.max-connections=10000").URL
}

func (p past) diagnose(t *testing.T, at time.Duration, args ...string) outcome {
	t.Helper()
	return execute(t, "", append([]string{
		"diagnose", "--prometheus.url", p.url, "--selector", fmt.Sprintf("job=%q", p.job), "--at", p.Start.Add(at).Format(time.RFC3339Nano),
	}, args...)...)
}

type history struct {
	Incidents []incident.Incident
	Gaps      []source.Gap
}

// since searches all the time in which every target has rates.
func (p past) since(t *testing.T) (h history, got outcome) {
	t.Helper()
	got = p.diagnose(t, p.End, "--since", p.Start.Add(2*p.Interval).Format(time.RFC3339), "--output=json")
	if err := json.Unmarshal([]byte(got.stdout), &h); err != nil {
		t.Fatalf("%v:\n%s%s", err, got.stdout, got.stderr)
	}
	return h, got
}

// playFromPrometheus holds each step and the incidents of a job against its plan, and then checks more.
// A job's name is its scenario, a dash and a suffix.
func playFromPrometheus(t *testing.T, jobs map[string][]play.Scrape, plans map[string]play.Plan, more func(t *testing.T, p past, scenario string, h history, got outcome)) {
	url := backfilled(t, jobs)
	for job, plan := range plans {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			p, scenario := past{url, job, plan}, job[:strings.LastIndex(job, "-")]
			p.wantEachStepRight(t, scenario)
			h, got := p.since(t)
			wantIncidents(t, scenario, plan, h.Incidents)
			more(t, p, scenario, h, got)
		})
	}
}

func TestEveryScenarioThroughTimeFromPrometheus(t *testing.T) {
	jobs, plans := map[string][]play.Scrape{}, map[string]play.Plan{}
	for n, scenario := range sim.Scenarios() {
		for i, interval := range scrapeIntervals {
			// The second is long enough for the search to leave parts out.
			job, p := fmt.Sprint(scenario.Name, "-", interval), planFault(interval, 5+15*i, uint64(100+2*n+i))
			jobs[job], plans[job] = recorded(t, scenario.Name).Scrapes(p), p
		}
	}
	playFromPrometheus(t, jobs, plans, func(t *testing.T, p past, scenario string, h history, got outcome) {
		wantDiagnosis(t, scenario, p.diagnose(t, p.Onset+2*p.Interval, "--output=json"))
		if got.want(t, min(len(h.Incidents), exitFindings)); len(h.Gaps) > 0 != (scenario == "device-down") {
			t.Errorf("gaps: %v", h.Gaps)
		}
		if p.Interval == scrapeIntervals[1] && scenario == "storm" {
			wantTexts(t, got.stderr, "Searching", "Judging 2 of")
		}
	})
}

// A streamed counter is older than its scrape, where that of a slow switch is younger.
func TestStreamingSwitchesThroughTimeFromPrometheus(t *testing.T) {
	jobs, plans := map[string][]play.Scrape{}, map[string]play.Plan{}
	for n, scenario := range sim.Scenarios() {
		for i := range *offsets * 3 {
			if job, p := fmt.Sprint(scenario.Name, "-", i), planStreams(uint64(n), i); i < 3 || scenario.Name == "storm" || *offsets > 2 {
				jobs[job], plans[job] = recorded(t, scenario.Name).Scrapes(p), p
			}
		}
	}
	// What Prometheus holds at a moment ends with the last scrape.
	for _, job := range []string{"storm-0", "storm-1", "storm-2", "storm-3", "storm-4", "storm-5", "healthy-0", "healthy-1", "healthy-2"} {
		p := plans[job]
		p.End = p.Onset + 4*p.Interval
		jobs["now "+job] = recorded(t, job[:len(job)-2]).Scrapes(p)
	}
	playFromPrometheus(t, jobs, plans, func(t *testing.T, p past, scenario string, _ history, _ outcome) {
		if p.job = "now " + p.job; jobs[p.job] != nil {
			wantDiagnosis(t, scenario, p.diagnose(t, p.Onset+4*p.Interval, "--output=json"))
		}
	})
}

func TestAStreamThatFailsGetsNoAllClearFromPrometheus(t *testing.T) {
	plan := planStreams(0, 0)
	scrapes := edited(plan, recorded(t, "healthy").Scrapes(plan), func(target string, at time.Duration, s *metrics.Sample) bool {
		failed := target == "leaf1" && at > plan.End-plan.Interval
		if failed && s.Family == metrics.CollectorSuccess && s.Labels.Collector == "counters" {
			s.Value = 0
		}
		return !failed || !strings.Contains(string(s.Family), "pfc_pause")
	})
	p := past{backfilled(t, map[string][]play.Scrape{"a": scrapes}), "a", plan}
	p.diagnose(t, p.End-p.Interval).want(t, 0)
	p.diagnose(t, p.End).want(t, exitCouldNotTell, "collector counters fails")
}

func (p past) wantEachStepRight(t *testing.T, scenario string) {
	t.Helper()
	store, err := source.Prometheus{URL: p.url, Selector: fmt.Sprintf("job=%q", p.job)}.Connect()
	if err != nil {
		t.Fatal(err)
	}
	span, err := store.Span(t.Context(), p.Start.Add(p.Onset-2*p.Interval), p.Start.Add(p.Cure+4*p.Interval))
	if err != nil {
		t.Fatal(err)
	}
	steps := 0
	err = span.Replay(t.Context(), span.From, span.To, func(v source.View) {
		steps++
		wantRightAt(t, scenario, p.Plan, v.Time, checks.Analyze(v.Devices, nil).Findings)
	})
	if err != nil || steps < 28 {
		t.Fatalf("after %d steps: %v", steps, err)
	}
}

func TestAStormInPrometheus(t *testing.T) {
	plan := play.Plan{Start: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), Interval: 30 * time.Second, Onset: 20 * time.Minute, Cure: 24 * time.Minute, End: 35 * time.Minute}
	storm := recorded(t, "storm").Scrapes(plan)
	other := plan
	other.Seed++
	url := backfilled(t, map[string][]play.Scrape{
		"storm": storm, "storm-replica": recorded(t, "storm").Scrapes(other),
		"silence": edited(plan, storm, func(target string, at time.Duration, _ *metrics.Sample) bool {
			return (at < 5*time.Minute || at > 10*time.Minute) && (target != "leaf3" || at < 31*time.Minute)
		}),
		"outage": edited(plan, storm, func(_ string, at time.Duration, _ *metrics.Sample) bool {
			return at < 21*time.Minute || at > 22*time.Minute+15*time.Second
		}),
		"late": edited(plan, storm, func(_ string, at time.Duration, _ *metrics.Sample) bool { return at > 21*time.Minute }),
		"imported": edited(plan, storm, func(_ string, at time.Duration, s *metrics.Sample) bool {
			return at <= 23*time.Minute && (fabric.IsCounter(s.Family) || at > 23*time.Minute-plan.Interval)
		}),
		"uncounted": withoutCounters(plan, storm, "leaf3", 8*time.Minute, 12*time.Minute),
		"changes":   edited(plan, storm, changeSettings),
		// A mismatch that shows when a setting is first reported, which is no change of it.
		"unhinted": edited(plan, storm, func(target string, at time.Duration, s *metrics.Sample) bool {
			if target == "gpu1" && s.Family == metrics.PFCEnabled {
				return at >= 9*time.Minute
			}
			if target == "leaf1" && s.Family == metrics.PFCEnabled && s.Labels.Interface == "Eth1/1" && s.Labels.Priority == "4" {
				s.Value = 1
			}
			return true
		}),
	})
	p, silence := past{url, "storm", plan}, past{url, "silence", plan}

	t.Run("a window longer than the data", func(t *testing.T) {
		p.diagnose(t, p.End, "--window=2h").want(t, exitFindings, "storm: esx2 vmnic4", "It ended 1", "missing_data", "of the 2h0m0s")
		p.diagnose(t, 15*time.Minute, "--window=2h").want(t, exitCouldNotTell, "some data is missing", "missing_data")
		p.diagnose(t, 15*time.Minute, "--window=10m").want(t, 0, "As of 2026-03-01 02:15:00 UTC, by readings that were up to 2")
		p.diagnose(t, time.Minute).want(t, 0)
	})
	t.Run("no sample in the window", func(t *testing.T) {
		p.diagnose(t, 15*time.Minute, "--window=1s").want(t, exitCouldNotTell, "stale_data")
		p.diagnose(t, p.End+90*time.Second).want(t, exitCouldNotTell, "Could not tell", "stale_data")
		p.diagnose(t, p.End+time.Hour).want(t, exitCouldNotTell, "no roce_up")
		silence.diagnose(t, p.End).want(t, exitCouldNotTell, "1 more could not be judged", "stale_data", "leaf3")
	})
	t.Run("gaps", func(t *testing.T) {
		silence.diagnose(t, 15*time.Minute, "--since=14m").want(t, exitCouldNotTell, "No incidents in what was read", "Gaps, in which nothing was read:\n  2026-03-01 02:04:")
		h, _ := silence.since(t)
		wantIncidents(t, "storm", plan, h.Incidents)
		last := h.Gaps[len(h.Gaps)-1]
		if len(h.Gaps) != len(storm)/70+1 || last.Device != "leaf3" || !last.End.Equal(p.Start.Add(p.End)) || last.Start.Sub(p.Start.Add(31*time.Minute)).Abs() > p.Interval {
			t.Errorf("got %v", h.Gaps)
		}
	})
	t.Run("counters that fail on a device that answers", func(t *testing.T) {
		uncounted := past{url, "uncounted", plan}
		uncounted.diagnose(t, 11*time.Minute).want(t, exitCouldNotTell, "some data is missing", "leaf3: collector counters fails")
		uncounted.diagnose(t, 19*time.Minute, "--since=17m").want(t, exitCouldNotTell, "Gaps, in which nothing was read:\n  2026-03-01 02:07:", "leaf3")
		uncounted.diagnose(t, 19*time.Minute).want(t, 0)
	})
	t.Run("scrapes that stop or begin in the storm", func(t *testing.T) {
		h, _ := past{url, "outage", plan}.since(t)
		wantIncidents(t, "storm", plan, h.Incidents)
		past{url, "late", plan}.diagnose(t, p.End, "--since=33m").want(t, exitFindings, "1 incident", "stuck_nic", "or earlier")
	})
	t.Run("counters that are older than roce_up", func(t *testing.T) {
		wantDiagnosis(t, "storm", past{url, "imported", plan}.diagnose(t, 23*time.Minute, "--output=json"))
	})
	t.Run("a span that cuts the incident", func(t *testing.T) {
		p.diagnose(t, 23*time.Minute, "--since=1m").want(t, exitFindings, "or earlier", "not yet", "at least")
		p.diagnose(t, 23*time.Minute, "--since=1m", "--output=json").want(t, exitFindings, `"end": ""`, `"gaps": []`, `"workloads": []`)
	})
	t.Run("two replicas", func(t *testing.T) {
		got := execute(t, "", "diagnose", "--prometheus.url", url, `--selector=job=~"storm.*"`, "--at=2026-03-01T02:35:00Z", "--since=33m")
		got.want(t, exitFindings, "1 incident from 2026-03-01 02:02:00 UTC to 2026-03-01 02:35:00 UTC.", "stuck_nic", "a link paused for 100%")
	})
	t.Run("a finding that no moment hints at", func(t *testing.T) {
		h, got := past{url, "unhinted", plan}.since(t)
		wantTexts(t, got.stderr, "The findings differ")
		if len(h.Incidents) != 2 || h.Incidents[0].Kind != checks.KindMismatch || h.Incidents[0].Start.Sub(p.Start.Add(9*time.Minute)).Abs() > p.Interval {
			t.Errorf("got %s", got.stdout)
		}
	})
	t.Run("an hour before that was not all read", func(t *testing.T) {
		for _, output := range []string{"text", "markdown"} {
			p.diagnose(t, p.End, "--since=20m", "--output", output).want(t, exitFindings, "Not all of that hour was read on esx1, ")
		}
	})
	t.Run("hosts and changes", func(t *testing.T) { wantPostMortem(t, past{url, "changes", plan}) })
}

func TestTheTrafficBeforeAFallbackIsNotDilutedByAShortPast(t *testing.T) {
	jobs, plans := map[string][]play.Scrape{}, map[string]play.Plan{}
	for job, onset := range map[string]time.Duration{"short": 2 * time.Minute, "long": 65 * time.Minute} {
		p := play.Plan{Start: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), Interval: 30 * time.Second, Onset: onset, Cure: onset + 7*time.Minute, End: onset + 8*time.Minute}
		jobs[job], plans[job] = edited(p, recorded(t, "tcp-fallback").Scrapes(p), func(target string, _ time.Duration, _ *metrics.Sample) bool { return target == "sw1" }), p
	}
	url := backfilled(t, jobs)
	for job, p := range plans {
		past{url, job, p}.diagnose(t, p.Onset+6*time.Minute).want(t, exitFindings, "sw1 Eth1/1 carried 5.")
	}
	got := past{url, "long", plans["long"]}.diagnose(t, 71*time.Minute, "--since=10m")
	if got.want(t, exitFindings, "traffic_stopped"); strings.Contains(got.stdout, "Not all of that hour") {
		t.Error(got.stdout)
	}
}

func TestAStormInVictoriaMetrics(t *testing.T) {
	plan := play.Plan{Start: time.Now().Add(-2 * time.Hour).Truncate(time.Hour).UTC(), Interval: 30 * time.Second, Onset: 20 * time.Minute, Cure: 24 * time.Minute, End: 35 * time.Minute}
	address := promtest.FreeAddress(t)
	p := past{"http://" + address, "changes", plan}
	promtest.Run(t, p.url+"/health", "victoria-metrics", "-httpListenAddr="+address, "-storageDataPath="+t.TempDir(), "-memory.allowedBytes=200MB")

	var samples bytes.Buffer
	play.WriteOpenMetrics(t, &samples, map[string][]play.Scrape{p.job: edited(plan, recorded(t, "storm").Scrapes(plan), changeSettings)})
	for _, path := range []string{"/api/v1/import/prometheus", "/internal/force_flush"} {
		response, err := http.Post(p.url+path, "text/plain", &samples)
		if err != nil || response.StatusCode >= 300 {
			t.Fatalf("%s: %v, %v", path, response, err)
		}
		response.Body.Close()
	}
	wantDiagnosis(t, "storm", p.diagnose(t, p.Onset+2*p.Interval, "--output=json"))
	wantPostMortem(t, p)
}

func changeSettings(target string, at time.Duration, s *metrics.Sample) bool {
	switch l := &s.Labels; {
	case target == "esx2" && s.Family == metrics.RDMADeviceInfo && l.RDMADevice == "vmrdma0":
		if l.Driver, l.Version, l.Firmware = "nmlx5_rdma", "", "16.35"; at > 4*time.Minute {
			l.Firmware = "16.36|<b>"
		}
	case target == "leaf2" && s.Family == metrics.BufferXoffBytes && l.Interface == "Eth1/1" && s.Value > 0:
		if s.Value = 20480; at > 6*time.Minute {
			s.Value = 10240
		}
	case target == "gpu3" && s.Family == metrics.RDMASentPackets && at > 8*time.Minute:
		s.Value = at.Seconds()
	case target == "spine1" && s.Family == metrics.DeviceInfo && at > 28*time.Minute:
		l.Version = "after the storm"
	}
	return true
}

func wantPostMortem(t *testing.T, p past) {
	h, _ := p.since(t)
	wantIncidents(t, "storm", p.Plan, h.Incidents)
	var changes []string
	for _, c := range h.Incidents[0].Changes {
		changes = append(changes, fmt.Sprintf("%s %s %s %s: %s, %s", c.Time.Sub(p.Start).Truncate(time.Minute), c.Device, c.Interface, c.Setting, c.Before, c.After))
	}
	if diff := cmp.Diff([]string{
		"4m0s esx2  driver_and_firmware rdma_device=vmrdma0: nmlx5_rdma 16.35, nmlx5_rdma 16.36|<b>",
		"6m0s leaf2 Eth1/1 buffer_xoff_bytes buffer=iPort.pg1: 20480, 10240",
		"8m0s gpu3  counters: running, reset, as by a reboot",
	}, changes); diff != "" {
		t.Error(diff)
	}
	if hosts := h.Incidents[0].Hosts; !slices.Contains(hosts, "esx2") || !slices.Contains(hosts, "esx1") || slices.Contains(hosts, "leaf2") {
		t.Errorf("hosts: %v", hosts)
	}
	got := p.diagnose(t, p.End, "--since=33m", "--output=markdown")
	got.want(t, exitFindings, "## 1. CRITICAL storm: esx2 vmnic4", "| Cause | stuck_nic |", `| nmlx5_rdma 16.35 | nmlx5_rdma 16.36\|&lt;b> |`)
}

func TestABurstyHostFromPrometheus(t *testing.T) {
	plan := planFault(15*time.Second, 5, 7)
	p := past{backfilled(t, map[string][]play.Scrape{"gpu": scrapeBursts(t, plan)}), "gpu", plan}
	h, _ := p.since(t)
	wantTheBurstyHost(t, plan, h.Incidents)
	p.diagnose(t, p.Cure).want(t, exitFindings, "1 finding", "Workloads: slurm 4711\n")
	p.diagnose(t, p.End, "--since", p.Start.Add(time.Minute).Format(time.RFC3339), "--output=markdown").want(t, exitFindings, "**Workloads:** slurm 4711\n")
}
