package diagnose

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/fabric"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// forgetAfter is how long a counter is remembered for a port that a slow switch
// has not given again.
const forgetAfter = 10 * time.Minute

// A history turns the readings of one target into rates. It keeps two old values
// of each counter and not the readings, which would be ten times the size.
type history struct {
	mu       sync.Mutex
	seed     maphash.Seed
	epoch    time.Time
	counters map[uint64]counter
	portRead map[string]time.Time
	device   *fabric.Device

	read  time.Time // start of the last reading
	asked time.Time // when the diagnosis last asked for one itself
}

type point struct {
	at    time.Duration // since the epoch
	value float64
}

// A counter's rate runs from base, which trails the present by one to two windows.
type counter struct{ base, nextBase, last point }

// advance takes a new value. There is no rate for the first, nor across a reset.
func (c *counter) advance(now point, seen bool, window time.Duration) (rate float64, ok bool) {
	if !seen || now.value < c.last.value || now.at <= c.last.at {
		*c = counter{now, now, now}
		return 0, false
	}
	if now.at-c.nextBase.at >= window {
		c.base, c.nextBase = c.nextBase, now
	}
	c.last = now
	// Two scrapers can come within a moment of each other, which is too short for a rate.
	span := now.at - c.base.at
	return (now.value - c.base.value) / span.Seconds(), span >= min(window/2, time.Second)
}

// counterKey has the labels that tell the counters of fabric.Families apart.
type counterKey struct {
	family                                   metrics.Family
	iface, priority, queue, class, direction string
	level, kind, device, port, event         string
}

func (h *history) observe(target config.Target, r *scrape.Reading, families []metrics.Family, window time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.counters == nil {
		h.seed, h.epoch, h.counters, h.portRead = maphash.MakeSeed(), r.Start, map[uint64]counter{}, map[string]time.Time{}
	}
	now := r.Start.Sub(h.epoch)

	d := fabric.NewDevice(target.Name, target.Address)
	var s metrics.Sample // one for all, since it escapes
	for s = range r.Snapshot.Samples(families...) {
		if l := &s.Labels; fabric.IsCounter(s.Family) {
			key := maphash.Comparable(h.seed, counterKey{s.Family, l.Interface, l.Priority, l.Queue, l.Class, l.Direction, l.Level, l.Kind, l.RDMADevice, l.Port, l.Event})
			c, seen := h.counters[key]
			rate, ok := c.advance(point{now, s.Value}, seen, window)
			h.counters[key] = c
			if s.Family == metrics.PFCPauseReceivedFrames {
				h.portRead[l.Interface] = r.Start
			}
			if s.Value = rate; !ok {
				continue
			}
		}
		d.Observe(&s)
	}

	for key, c := range h.counters {
		if now-c.last.at > forgetAfter {
			delete(h.counters, key)
		}
	}
	for iface, at := range h.portRead {
		if r.Start.Sub(at) > forgetAfter {
			delete(h.portRead, iface)
		}
	}
	if h.device != nil {
		d.Inherit(h.device, func(iface string) bool { at, ok := h.portRead[iface]; return ok && at.Before(r.Start) })
	}
	h.device, h.read = d, r.Start
}
