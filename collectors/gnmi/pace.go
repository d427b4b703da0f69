package gnmi

import (
	"slices"
	"time"
)

// shortestSample bounds what frequent readings can ask of a device.
const shortestSample = 2 * time.Second

// A pace is the sample interval that gives each reading two samples.
type pace struct {
	longest, interval time.Duration
	last              time.Time
	gaps              []time.Duration // between the last readings
	fellSilent        bool            // the session before
}

// follow notes a reading, and reports whether the interval has changed. A change costs a
// login, so three gaps must agree, and one stray or lost reading makes none.
func (p *pace) follow(now time.Time) bool {
	gap := now.Sub(p.last)
	if gap < shortestSample {
		return false // as from a second scraper
	}
	if !p.last.IsZero() {
		p.gaps = append(p.gaps[max(len(p.gaps)-2, 0):], gap)
	}
	if p.last = now; len(p.gaps) < 3 {
		return false
	}
	half := func(gap time.Duration) time.Duration {
		return min(max((gap.Round(time.Second)/2).Truncate(time.Second), shortestSample), p.longest)
	}
	before := p.interval
	if most := half(slices.Max(p.gaps)); most < before*4/5 {
		p.interval = most
	} else if least := half(slices.Min(p.gaps)); least > before*5/4 {
		p.interval = least
	}
	return p.interval != before
}

// outpaced notes a dead session, and reports whether it is the second in a row that soon fell
// silent, as those of a device do that cannot sample as often as it was asked to.
func (p *pace) outpaced(ss *session) bool {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	before := p.fellSilent
	p.fellSilent = time.Since(ss.began) < 10*time.Minute &&
		slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.kind == counters && st.ended == nil && !st.heard.IsZero() })
	return before && p.fellSilent
}
