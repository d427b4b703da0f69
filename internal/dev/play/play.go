// Package play gives tests the scrapes of a simulated fault from before its start to
// after its end, in simulated time.
package play

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// phase is long enough for the slowest counter to show its rate.
const phase = time.Hour

// A Recording is what the real collectors read of a scenario, at both ends of a
// healthy hour and of an hour of the fault. The simulator's rates are steady in each,
// so these four readings give the reading of any moment.
type Recording struct {
	Truth   []sim.Cause
	targets []target
}

type target struct {
	name   string
	series []*series
}

// A series has its readings in order, and its value in Sample is unused.
type series struct {
	metrics.Sample
	values [4]float64
	read   [4]bool
}

// Record reads a scenario over SSH and SNMP on loopback.
func Record(t *testing.T, scenario string) *Recording {
	t.Helper()
	return RecordOn(t, scenario, nil)
}

// RecordOn is Record with some switches, by name, on other platforms.
func RecordOn(t *testing.T, scenario string, platforms map[string]string) *Recording {
	t.Helper()
	start := time.Now()
	var elapsed atomic.Int64
	f, err := sim.Start(sim.Options{
		Scenario: scenario, Platforms: platforms, LeadIn: phase + time.Second, Timeout: time.Minute,
		Now: func() time.Time { return start.Add(time.Duration(elapsed.Load())) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	path, err := f.WriteConfig(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path, platform.Known())
	if err != nil {
		t.Fatal(err)
	}

	r := &Recording{Truth: f.Truth(), targets: make([]target, len(c.Targets))}
	quiet := slog.New(slog.DiscardHandler)
	for half, from := range []time.Duration{0, phase + time.Minute} {
		// Collectors keep settings by the real clock, so only new ones see what the fault changed.
		transports := platform.NewTransports(quiet)
		fleet := scrape.NewFleet(func(c config.Target, l *slog.Logger) (scrape.Reader, error) { return transports.Open(c, l) }, nil, quiet)
		defer fleet.Close()
		if err := fleet.Apply(c); err != nil {
			t.Fatal(err)
		}
		for end := range 2 {
			elapsed.Store(int64(from + time.Duration(end)*phase))
			var wg sync.WaitGroup
			for i, device := range fleet.Targets() {
				read := device.Read
				if end == 0 {
					read = device.Settle
				}
				wg.Go(func() { r.targets[i].note(device.Config.Name, 2*half+end, read(t.Context()).Snapshot) })
			}
			wg.Wait()
		}
	}
	return r
}

func (t *target) note(name string, reading int, snapshot *metrics.Snapshot) {
	t.name = name
	known := make(map[metrics.Sample]*series, len(t.series))
	for _, s := range t.series {
		known[s.Sample] = s
	}
	for sample := range snapshot.Samples() {
		key := metrics.Sample{Family: sample.Family, Labels: sample.Labels}
		s := known[key]
		if s == nil {
			s = &series{Sample: key}
			t.series = append(t.series, s)
		}
		s.values[reading], s.read[reading] = sample.Value, true
	}
}

// A Plan says when a fault happens, and how it is scraped.
type Plan struct {
	Start    time.Time
	Interval time.Duration
	// Onset, Cure and End count from Start.
	Onset, Cure, End time.Duration
	// Seed chooses where in the interval each target is scraped.
	Seed uint64
	// SampleInterval, if set, has switches stream as by gNMI: all of them, or with an odd Seed about half.
	SampleInterval time.Duration
}

// A Scrape is one reply of the exporter.
type Scrape struct {
	Target   string
	At       time.Time
	Snapshot *metrics.Snapshot

	sampleInterval time.Duration
}

// Scrapes returns those of every target, in order of time.
func (r *Recording) Scrapes(p Plan) []Scrape {
	random := rand.New(rand.NewPCG(p.Seed, 0))
	var scrapes []Scrape
	for _, t := range r.targets {
		first := time.Duration(random.Int64N(int64(p.Interval))).Truncate(time.Millisecond)
		stream := t.stream(p, first, random)
		for at := first; at <= p.End; at += p.Interval {
			if stream != nil {
				scrapes = append(scrapes, Scrape{t.name, p.Start.Add(at), stream.readAt(at), p.SampleInterval})
			} else {
				scrapes = append(scrapes, Scrape{Target: t.name, At: p.Start.Add(at), Snapshot: t.readAt(at, p)})
			}
		}
	}
	slices.SortStableFunc(scrapes, func(a, b Scrape) int { return a.At.Compare(b.At) })
	return scrapes
}

func (t *target) readAt(at time.Duration, p Plan) *metrics.Snapshot {
	faulty, last := min(max(at, p.Onset), p.Cure)-p.Onset, 1
	if at >= p.Onset && at < p.Cure {
		last = 3
	}
	snapshot := new(metrics.Snapshot)
	for _, s := range t.series {
		if !s.read[last] {
			continue
		}
		value := s.values[last]
		if fabric.IsCounter(s.Family) {
			value = s.values[0] + s.rate(0)*(at-faulty).Seconds() + s.rate(2)*faulty.Seconds()
			if !strings.HasSuffix(string(s.Family), "_seconds_total") {
				value = math.Floor(value)
			}
		}
		snapshot.Add(s.Family, metrics.Float(value), s.Labels)
	}
	return snapshot
}

// rate is that of the phase which begins with a reading.
func (s *series) rate(first int) float64 {
	if !s.read[first] || !s.read[first+1] {
		return 0
	}
	return max(s.values[first+1]-s.values[first], 0) / phase.Seconds()
}
