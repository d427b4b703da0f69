package play

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/analysis/diagnose"
	"github.com/roce-exporter/roce_exporter/internal/analysis/report"
	"github.com/roce-exporter/roce_exporter/internal/analysis/source"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// Exporter is the target of the scrapes that Diagnosis gives.
const Exporter = "exporter:14791/fabric"

// Serve passes scrapes through the server's own fleet and monitor, and shows the
// diagnosis after each. The server starts anew at each restart, counted from the first scrape.
func Serve(t *testing.T, scrapes []Scrape, see func(report.Result), restarts ...time.Duration) {
	t.Helper()
	start := scrapes[0].At
	for _, restart := range append(slices.Clone(restarts), 1<<62) {
		n := len(scrapes)
		if i := slices.IndexFunc(scrapes, func(s Scrape) bool { return s.At.Sub(start) >= restart }); i >= 0 {
			n = i
		}
		synctest.Test(t, func(t *testing.T) { serve(t, scrapes[:n], see) })
		scrapes = scrapes[n:]
	}
}

func serve(t *testing.T, scrapes []Scrape, see func(report.Result)) {
	var c config.Config
	for _, s := range scrapes {
		if !slices.ContainsFunc(c.Targets, func(t config.Target) bool { return t.Name == s.Target }) {
			c.Targets = append(c.Targets, config.Target{Name: s.Target, GNMI: config.GNMIOptions{SampleInterval: s.sampleInterval}})
		}
	}
	var reader replayer
	fleet := scrape.NewFleet(func(config.Target, *slog.Logger) (scrape.Reader, error) { return &reader, nil }, nil, slog.New(slog.DiscardHandler))
	defer fleet.Close()
	readings := source.NewReadings(fleet, time.Minute)
	if err := fleet.Apply(&c); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Until(scrapes[0].At))
	monitor := diagnose.NewMonitor(readings.Known, fleet.Links, time.Minute)
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { monitor.Watch(ctx, readings.Known) })

	for _, s := range scrapes {
		time.Sleep(time.Until(s.At))
		reader.next = s.Snapshot
		fleet.Target(s.Target).Read(ctx)
		see(monitor.Result(ctx))
	}
}

// A replayer is a device that gives a recorded reading.
type replayer struct{ next *metrics.Snapshot }

func (r *replayer) Collect(_ context.Context, s *metrics.Snapshot) ([]collectors.Result, error) {
	for up := range r.next.Samples(metrics.Up) {
		if up.Value == 0 {
			return nil, errors.New("the device is dead")
		}
	}
	s.Merge(r.next, nil)
	return nil, nil
}

func (*replayer) Commands() uint64 { return 0 }
func (*replayer) Close()           {}

// Diagnosis returns the scrapes with those of /fabric/metrics among them.
func Diagnosis(t *testing.T, scrapes []Scrape, p Plan, restarts ...time.Duration) []Scrape {
	t.Helper()
	all, due := slices.Clone(scrapes), p.Start.Add(p.Interval/2)
	Serve(t, scrapes, func(r report.Result) {
		if !r.Time.Before(due) {
			all, due = append(all, Scrape{Target: Exporter, At: r.Time.Truncate(time.Millisecond), Snapshot: r.Snapshot()}), due.Add(p.Interval)
		}
	}, restarts...)
	slices.SortStableFunc(all, func(a, b Scrape) int { return a.At.Compare(b.At) })
	return all
}
