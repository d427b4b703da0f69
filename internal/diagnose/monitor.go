// Package diagnose feeds package fabric, from readings of the targets or from a
// Prometheus-compatible API, and writes its report as text and as metrics.
package diagnose

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/fabric"
)

// A Source gives the present state of the devices.
type Source func(context.Context) ([]*fabric.Device, error)

// A Result is a report and when it was made. If Err is set, the report is empty.
type Result struct {
	fabric.Report
	Time time.Time
	Err  error
}

// Complete reports whether every target could be judged. Without that, having no
// findings does not mean health.
func (r Result) Complete() bool { return r.Err == nil && r.Devices > 0 && r.Unread == 0 }

// Run makes one diagnosis.
func Run(ctx context.Context, source Source, links []config.Link) Result {
	devices, err := source(ctx)
	if err != nil {
		devices, links = nil, nil
	}
	places := make([][2]fabric.Place, len(links))
	for i, link := range links {
		places[i] = [2]fabric.Place{fabric.Place(link[0]), fabric.Place(link[1])}
	}
	return Result{fabric.Analyze(devices, places), time.Now(), err}
}

const (
	// reuseFor is how long one result serves every page view and scrape.
	reuseFor = 2 * time.Second
	// sourceTimeout bounds a diagnosis that nobody waits for any more.
	sourceTimeout = 30 * time.Second
)

// A Monitor diagnoses on demand. Callers that come together share the work.
type Monitor struct {
	source Source
	links  func() []config.Link

	flight singleflight.Group
	last   Result // guarded by flight
}

// NewMonitor returns a Monitor of the source and the configured links.
func NewMonitor(source Source, links func() []config.Link) *Monitor {
	return &Monitor{source: source, links: links}
}

// Result returns a diagnosis that is at most a few seconds old.
func (m *Monitor) Result(ctx context.Context) Result {
	shared := m.flight.DoChan("", func() (any, error) {
		if time.Since(m.last.Time) >= reuseFor {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sourceTimeout)
			defer cancel()
			m.last = Run(ctx, m.source, m.links())
		}
		return m.last, nil
	})
	select {
	case r := <-shared:
		return r.Val.(Result)
	case <-ctx.Done():
		return Result{Time: time.Now(), Err: ctx.Err()}
	}
}
