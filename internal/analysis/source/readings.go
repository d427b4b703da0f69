package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/analysis/english"
	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	// defaultInterval is for targets that have none of their own. Prometheus's
	// own default is scrapedInterval, and its scrapes should come first.
	defaultInterval = 30 * time.Second
	scrapedInterval = time.Minute
	// readingWait is how long a page waits for the readings that it asked for.
	readingWait = 3 * time.Second
	// longestWarming keeps one target that never gives rates from silencing the rest.
	longestWarming = 3 * time.Minute
	// mostIntervals bounds a measurement whose findings stay unsure.
	mostIntervals = 3
)

// Readings is the source that needs no Prometheus. It learns from every reading
// of the fleet, whoever asked for it, and reads a target itself only where
// nobody else has for an interval.
type Readings struct {
	fleet    *scrape.Fleet
	window   time.Duration
	families []metrics.Family

	mu        sync.Mutex
	histories map[string]*history
	first     time.Time // of any reading
}

var errNoTargets = errors.New("no target is configured")

// NewReadings starts to learn from a fleet that has no targets yet. The window is
// the time between the readings of Measure.
func NewReadings(fleet *scrape.Fleet, window time.Duration) *Readings {
	r := &Readings{fleet: fleet, window: window, families: slices.Concat(fabric.Families(), fabric.SettingFamilies()), histories: map[string]*history{}}
	fleet.OnReading(func(t *scrape.Target, reading *scrape.Reading) {
		interval := cmp.Or(t.Config.Interval, scrapedInterval)
		shortest := min(shortestInterval, window/2, interval*3/4)
		r.history(t.Config.Name).observe(t.Config, reading, r.families, shortest, max(longSilence(interval), 2*window))
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.first.IsZero() {
			r.first = reading.Start
		}
	})
	return r
}

// sampling is the time in which a device that streams its counters sends each anew.
// Two readings that are closer may hold the same sample, and so give no rate.
func sampling(t config.Target) time.Duration { return t.GNMI.SampleInterval * 5 / 4 }

// NextSample is how long to wait after a reading of such a device, so that the next gives rates.
func NextSample(t config.Target) time.Duration { return sampling(t) + time.Second/10 }

func (r *Readings) history(name string) *history {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.histories[name]
	if h == nil {
		// A new target is the moment to forget those that reloads have removed.
		if len(r.histories) >= len(r.fleet.Targets()) {
			for old := range r.histories {
				if r.fleet.Target(old) == nil {
					delete(r.histories, old)
				}
			}
		}
		h = new(history)
		r.histories[name] = h
	}
	return h
}

// Fresh is a Source that first reads the targets which are due.
func (r *Readings) Fresh(ctx context.Context, after time.Time, see func(View)) error {
	var wg sync.WaitGroup
	wait, cancel := context.WithCancel(context.Background())
	defer cancel()
	reloaded := r.fleet.Reloaded()
	for _, t := range r.fleet.Targets() {
		var mended time.Time
		if last := t.Status(); last.Start.Before(reloaded) && (last.Start.IsZero() || last.Err != nil) {
			mended = reloaded
		}
		if r.history(t.Config.Name).claim(t.Config.Interval, mended) {
			// With no deadline of ours, the reading goes on after we stop waiting.
			wg.Go(func() { t.Read(wait) })
		}
	}
	defer time.AfterFunc(readingWait, cancel).Stop()
	defer context.AfterFunc(ctx, cancel)()
	wg.Wait()
	return r.Known(ctx, after, see)
}

// Known is a Source that reads nothing.
func (r *Readings) Known(_ context.Context, _ time.Time, see func(View)) error {
	if len(r.fleet.Targets()) == 0 {
		return errNoTargets
	}
	v, waiting := r.view(func(t config.Target, h *history) bool { return time.Since(h.read) > staleAfter(h.interval(t)) })
	r.mu.Lock()
	v.Warming = waiting && (r.first.IsZero() || time.Since(r.first) < longestWarming)
	r.mu.Unlock()
	see(v)
	return nil
}

// view also reports whether some target that is not down has yet to be read twice.
func (r *Readings) view(tooOld func(config.Target, *history) bool) (v View, waiting bool) {
	targets := r.fleet.Targets()
	v = newView(time.Now(), len(targets))
	for _, t := range targets {
		c, h := t.Config, r.history(t.Config.Name)
		h.mu.Lock()
		d := h.device
		if d == nil || h.address != c.Address {
			d = fabric.NewDevice(c.Name, c.Address)
		} else if tooOld(c, h) {
			if !d.Stale {
				h.device = stale(c.Name, c.Address, d)
			}
			d = h.device
		}
		v.add(c.Name, d, h.interval(c))
		waiting = waiting || h.readings < 2 && !d.Up.Is(0)
		h.mu.Unlock()
	}
	return v, waiting
}

// Measure returns a Source that reads every target twice, a window apart, and
// tells how far it is. While unsure says so after a view, it reads again.
func (r *Readings) Measure(progress io.Writer, unsure func() bool) Source {
	return func(ctx context.Context, _ time.Time, see func(View)) error {
		if len(r.fleet.Targets()) == 0 {
			return errNoTargets
		}
		fmt.Fprintf(progress, "Connecting to %s.\n", english.Plural(len(r.fleet.Targets()), "target"))
		r.each(func(t *scrape.Target) { t.Settle(ctx) })
		if err := ctx.Err(); err != nil {
			return err
		}
		r.mu.Lock()
		clear(r.histories) // a reading that logs in is too slow to time a rate from
		r.mu.Unlock()

		fmt.Fprintf(progress, "First reading; the second follows in %v.\n", r.window)
		r.each(func(t *scrape.Target) {
			t.Read(ctx)
			r.readAgain(ctx, t)
		})
		for n := 1; ctx.Err() == nil; n++ {
			// The wait for a silent target does not make the others' readings stale.
			v, _ := r.view(func(config.Target, *history) bool { return false })
			if see(v); n == mostIntervals || !unsure() {
				break
			}
			fmt.Fprintf(progress, "It is too early to be sure; reading again in %v.\n", r.window)
			r.each(func(t *scrape.Target) { r.readAgain(ctx, t) })
		}
		return ctx.Err()
	}
}

// Poll reads each target once in its interval, which must be set, until ctx ends.
func (r *Readings) Poll(ctx context.Context) {
	r.each(func(t *scrape.Target) {
		h := r.history(t.Config.Name)
		h.settling.Store(true)
		t.Settle(ctx)
		h.settling.Store(false)
		tick := time.NewTicker(t.Config.Interval)
		defer tick.Stop()
		for ctx.Err() == nil {
			t.Read(ctx)
			select {
			case <-tick.C:
			case <-ctx.Done():
			}
		}
	})
}

// readAgain ends an interval of one window.
func (r *Readings) readAgain(ctx context.Context, t *scrape.Target) {
	last := t.Status()
	if last.Err != nil || last.Start.IsZero() {
		return // one more reading would give no rate
	}
	select {
	case <-time.After(time.Until(last.Start.Add(max(r.window, NextSample(t.Config))))):
		t.Read(ctx)
	case <-ctx.Done():
	}
}

func (r *Readings) each(do func(*scrape.Target)) {
	var wg sync.WaitGroup
	for _, t := range r.fleet.Targets() {
		wg.Go(func() { do(t) })
	}
	wg.Wait()
}
