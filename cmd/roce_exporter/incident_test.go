package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/analysis/checks"
	"github.com/roce-exporter/roce_exporter/internal/analysis/incident"
	"github.com/roce-exporter/roce_exporter/internal/analysis/report"
	"github.com/roce-exporter/roce_exporter/internal/dev/play"
	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/metrics"
)

var offsets = flag.Uint64("offsets", 2, "sets of random scrape offsets with which each scenario is played from readings")

var scrapeIntervals = []time.Duration{15 * time.Second, 30 * time.Second}

var recordings sync.Map

func recorded(t *testing.T, scenario string) *play.Recording {
	t.Helper()
	r, ok := recordings.Load(scenario)
	if !ok {
		r, _ = recordings.LoadOrStore(scenario, play.Record(t, scenario))
	}
	return r.(*play.Recording)
}

// planFault begins a fault of about eight scrapes after some healthy ones.
func planFault(interval time.Duration, healthy int, seed uint64) play.Plan {
	random := rand.New(rand.NewPCG(seed, 1))
	about := func(scrapes int) time.Duration {
		return time.Duration(scrapes)*interval + time.Duration(random.Int64N(int64(interval))).Truncate(time.Millisecond)
	}
	p := play.Plan{Start: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), Interval: interval, Onset: about(healthy), Seed: seed}
	p.Cure = p.Onset + about(8)
	p.End = (p.Cure + time.Duration(healthy+2)*interval).Truncate(time.Second)
	return p
}

// edited returns the scrapes with their samples changed. Those for which edit returns false are left out.
func edited(p play.Plan, scrapes []play.Scrape, edit func(target string, at time.Duration, s *metrics.Sample) bool) []play.Scrape {
	scrapes = slices.Clone(scrapes)
	for i, scrape := range scrapes {
		scrapes[i].Snapshot = new(metrics.Snapshot)
		for s := range scrape.Snapshot.Samples() {
			if edit(scrape.Target, scrape.At.Sub(p.Start), &s) {
				scrapes[i].Snapshot.SetTime(s.Time)
				scrapes[i].Snapshot.Add(s.Family, metrics.Float(s.Value), s.Labels)
			}
		}
	}
	return slices.DeleteFunc(scrapes, func(s play.Scrape) bool { return s.Snapshot.Len() == 0 })
}

// wantRightAt holds the findings of one moment against the plan. A fault must be named once a whole
// interval of it was read. A stream's interval can be a sample longer, and end a sample earlier.
func wantRightAt(t *testing.T, scenario string, p play.Plan, now time.Time, findings []checks.Finding) {
	t.Helper()
	at := now.Sub(p.Start)
	var found []string
	for _, f := range findings {
		found = append(found, describe(f))
		if at < p.Onset || f.Confidence == "high" && !slices.Contains(expectedFindings[scenario], describe(f)) {
			t.Errorf("%v after the onset: %s, with %s confidence", at-p.Onset, describe(f), f.Confidence)
		}
	}
	for _, want := range expectedFindings[scenario] {
		if at >= p.Onset+2*(p.Interval+p.SampleInterval) && at < p.Cure && !slices.Contains(found, want) {
			t.Errorf("%v after the onset: got %q, want %s", at-p.Onset, found, want)
		}
	}
}

// wantIncidents wants one for each fault, with its start and end within a scrape.
func wantIncidents(t *testing.T, scenario string, p play.Plan, incidents []incident.Incident) {
	t.Helper()
	var found []string
	for _, in := range incidents {
		found = append(found, describe(in.Finding))
		// Times in JSON are cut to the second.
		start, end := in.Start.Sub(p.Start)-p.Onset, in.End.Sub(p.Start)-p.Cure
		if max(start.Abs(), end.Abs()) > p.Interval+p.SampleInterval+time.Second || in.StartedEarlier || in.EndUnseen {
			t.Errorf("%s: the start is off by %v (earlier: %v), the end by %v (unseen: %v)", describe(in.Finding), start, in.StartedEarlier, end, in.EndUnseen)
		}
	}
	if slices.Sort(found); !slices.Equal(found, expectedFindings[scenario]) {
		t.Errorf("got the incidents %q, want %q", found, expectedFindings[scenario])
	}
}

func TestEveryScenarioThroughTimeFromReadings(t *testing.T) {
	for n, scenario := range sim.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			for i := range *offsets * uint64(len(scrapeIntervals)) {
				p := planFault(scrapeIntervals[i%2], 5, uint64(n)<<32+i)
				scrapes := recorded(t, scenario.Name).Scrapes(p)
				t.Run(fmt.Sprint(p.Interval, "-", i/2), func(t *testing.T) { playFromReadings(t, scenario.Name, p, scrapes) })
			}
		})
	}
}

// planStreams has switches stream. The defaults give the first two pairs of intervals.
func planStreams(scenario, i uint64) play.Plan {
	seconds := [][2]time.Duration{{30, 15}, {15, 7}, {15, 10}}[i%3]
	p := planFault(seconds[0]*time.Second, 7, scenario<<32+i)
	p.SampleInterval = seconds[1] * time.Second
	return p
}

func TestStreamingSwitchesThroughTimeFromReadings(t *testing.T) {
	for n, scenario := range sim.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			for i := range *offsets * 3 {
				p := planStreams(uint64(n), i)
				scrapes := recorded(t, scenario.Name).Scrapes(p)
				t.Run(fmt.Sprint(p.Interval, "-", p.SampleInterval, "-", i/3), func(t *testing.T) { playFromReadings(t, scenario.Name, p, scrapes) })
			}
		})
	}
}

func playFromReadings(t *testing.T, scenario string, p play.Plan, scrapes []play.Scrape) {
	var last report.Result
	appeared, shown := map[metrics.Labels]int{}, map[metrics.Labels]bool{}
	play.Serve(t, scrapes, func(r report.Result) {
		last = r
		wantRightAt(t, scenario, p, r.Time, r.Findings)
		now := map[metrics.Labels]bool{}
		for s := range r.Snapshot().Samples(metrics.FabricFinding) {
			if now[s.Labels] = true; !shown[s.Labels] {
				appeared[s.Labels]++
			}
		}
		shown = now
	})
	wantIncidents(t, scenario, p, last.Incidents)
	if len(last.Findings) > 0 || !last.Complete() {
		t.Errorf("at the end: %s", last.Headline())
	}
	// Each series that appears would be a page.
	pages := 0
	for _, n := range appeared {
		pages += n
	}
	if pages > len(expectedFindings[scenario]) || pages == 0 && len(expectedFindings[scenario]) > 0 {
		t.Errorf("roce_fabric_finding appeared %d times: %v", pages, appeared)
	}
}

// In real time, through the real collectors, and with nobody scraping.
func TestTheDemoPlaysAnIncidentFromItsStart(t *testing.T) {
	t.Parallel()
	e := startExporter(t, "demo", "--lead-in=15s", "--duration=15s")
	await := func(path, text string) (page string) {
		t.Helper()
		for start := time.Now(); !strings.Contains(page, text); time.Sleep(time.Second) {
			if page = e.get(t, path); time.Since(start) > time.Minute {
				t.Fatalf("no %q in:\n%s", text, page)
			}
		}
		return page
	}
	await("/fabric", "No findings")
	wantTexts(t, await("/fabric/metrics", `reason="stuck_nic"`), `roce_fabric_finding_start_timestamp_seconds{device="esx2"`)
	wantTexts(t, await("/fabric", "It ended"), "by readings that were up to")
	wantTexts(t, e.get(t, "/incidents"), "storm at esx2 vmnic4", "<dd>stuck_nic", "a restart loses it")
}

func TestIncidentsNeedASource(t *testing.T) {
	const url = "--prometheus.url=http://prometheus.example:9090" // each is refused before any query
	for args, want := range map[string]string{
		"--config.file=c.yml --since=1h":                   "/incidents",
		url + " --since=1h --window=1m":                    "either --since or --window",
		url + " --output=markdown":                         "needs --since",
		url + " --since=yesterday":                         `--since "yesterday" is none of`,
		url + " --since=2026-03-02T00:00:00Z --at=1000000": "must lie before the end",
	} {
		execute(t, "", append([]string{"diagnose"}, strings.Fields(args)...)...).want(t, exitCouldNotTell, want)
	}
}
