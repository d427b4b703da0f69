package source

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A history turns the readings of one target into rates. It keeps the last value
// of each counter and not the reading, which would be ten times the size.
type history struct {
	mu       sync.Mutex
	counters []counter // by key; a map would be twice the size
	device   *fabric.Device
	readings int
	// settling is set while readings log in and learn slow facts, which is too slow to time a rate from.
	settling atomic.Bool

	address  string        // from which the counters came
	answered time.Time     // when they came
	spacing  time.Duration // between the last two readings
	newest   int64         // the time of the last counter

	read  time.Time // start of the last reading
	asked time.Time // when the diagnosis last asked for one itself
}

type counter struct {
	key  uint64
	last point
}

func (h *history) find(key uint64) *counter {
	i := sort.Search(len(h.counters), func(i int) bool { return h.counters[i].key >= key })
	if i == len(h.counters) || h.counters[i].key != key {
		return nil
	}
	return &h.counters[i]
}

// interval is the time after which the next reading is due.
func (h *history) interval(t config.Target) time.Duration {
	if t.Interval == 0 && h.spacing > 0 {
		return min(h.spacing, scrapedInterval)
	}
	return max(cmp.Or(t.Interval, defaultInterval), min(h.spacing, scrapedInterval))
}

// observe ends an interval, unless that would be shorter than shortest, or too short for a stream.
func (h *history) observe(target config.Target, r *scrape.Reading, families []metrics.Family, shortest, silence time.Duration) {
	if h.settling.Load() && r.Err == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.read = r.Start
	if h.address != target.Address {
		h.address, h.counters, h.device, h.readings = target.Address, nil, nil, 0
	}
	if h.device != nil {
		spacing := r.Start.Sub(h.device.ReadAt)
		early := spacing < shortest || spacing < sampling(target) && h.lacksSample(r, families)
		if early && !h.device.Up.Is(0) {
			return
		}
		if !early {
			h.spacing = spacing
		}
	}
	if r.Err == nil {
		if since := r.Start.Sub(h.answered); since > silence || since < shortest {
			h.counters = nil
		}
		h.answered = r.Start
	}

	d := fabric.NewDevice(target.Name, target.Address)
	d.ReadAt = r.Start
	var fresh []counter
	for key, s := range r.Snapshot.Keyed(families...) {
		if fabric.IsCounter(s.Family) {
			now, known := point{cmp.Or(s.Time, r.Start).UnixMilli(), s.Value}, false
			h.newest = max(h.newest, now.at)
			if c := h.find(key); c != nil {
				s.Value, known = now.rateSince(c.last)
				c.last = now
			} else {
				fresh = append(fresh, counter{key, now})
			}
			if !known {
				continue
			}
		}
		d.Observe(s)
	}

	oldest := r.Start.Add(-forgetAfter).UnixMilli()
	h.counters = slices.DeleteFunc(h.counters, func(c counter) bool { return c.last.at < oldest })
	if len(fresh) > 0 {
		h.counters = slices.Concat(h.counters, fresh)
		slices.SortFunc(h.counters, func(a, b counter) int { return cmp.Compare(a.key, b.key) })
	}
	if h.device != nil {
		d.Follow(h.device)
	}
	h.device = d
	h.readings++
}

// lacksSample reports whether a counter may be of the same sample as in the reading before.
func (h *history) lacksSample(r *scrape.Reading, families []metrics.Family) bool {
	for _, s := range r.Snapshot.Keyed(families...) {
		if !s.Time.IsZero() && s.Time.UnixMilli() <= h.newest {
			return true
		}
	}
	return false
}

// claim reports whether the diagnosis may read the target now, and notes it if so.
// After a reload that may have mended the target, one reading need not wait.
func (h *history) claim(interval time.Duration, mended time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A reading that we did not ask for began well after we last asked.
	scraped := h.read.Sub(h.asked) > time.Second
	early := time.Since(h.asked) < cmp.Or(interval, defaultInterval) || scraped && time.Since(h.read) < cmp.Or(interval, scrapedInterval)*3/2
	if early && !h.asked.Before(mended) {
		return false
	}
	h.asked = time.Now()
	return true
}
