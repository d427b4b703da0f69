package gnmi

import (
	"slices"
	"time"
)

// shortestSample bounds what frequent readings can ask of a device.
const shortestSample = 2 * time.Second

// A pace finds the sample interval that gives each reading two samples.
type pace struct {
	longest    time.Duration
	last       time.Time
	gaps       []time.Duration // between the last readings
	fellSilent bool            // the session before
}

// follow notes a reading, and returns the interval to use from now on. A change costs a
// login, so three gaps must agree, and one stray or lost reading makes none.
func (p *pace) follow(now time.Time, interval time.Duration) time.Duration {
	gap := now.Sub(p.last)
	if gap < shortestSample {
		return interval // as from a second scraper
	}
	if !p.last.IsZero() {
		p.gaps = append(p.gaps[max(len(p.gaps)-2, 0):], gap)
	}
	if p.last = now; len(p.gaps) < 3 {
		return interval
	}
	half := func(gap time.Duration) time.Duration {
		return min(max((gap.Round(time.Second)/2).Truncate(time.Second), shortestSample), p.longest)
	}
	if most := half(slices.Max(p.gaps)); most < interval*4/5 {
		return most
	}
	if least := half(slices.Min(p.gaps)); least > interval*5/4 {
		return least
	}
	return interval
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
