package cumulus

import (
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers/cumulus"
)

// A watchdog is what a port last said of its PFC watchdog. One that is on is
// read at every scrape; any other is a slow fact.
type watchdog struct {
	on      bool
	next    time.Time
	off     *metrics.Snapshot // the series of a watchdog that is off
	refusal error
}

func (w watchdog) due() bool { return w.on || !time.Now().Before(w.next) }

func (r *reading) addWatchdog(port string) {
	command, last := showWatchdog.of(port), r.watchdogs[port]
	if !r.q.Answered(command) {
		if last.off != nil {
			r.watchdog.read++
			r.s.Merge(last.off, nil)
		}
		return
	}
	r.watchdog.took += r.q.Took(command)
	now := watchdog{on: last.on, next: time.Now().Add(r.options.SlowInterval)}
	defer func() { r.watchdogs[port] = now }()

	text, err := r.q.Output(command)
	if err != nil {
		if now.refusal = err; last.on {
			r.watchdog.problems.Add(err)
		}
		return
	}
	series := new(metrics.Snapshot)
	on, err := cumulus.Watchdog(text, port, series)
	r.s.Merge(series, nil)
	if err != nil {
		// Whatever its state, the port is asked again until its reply can be read.
		now.on = true
		r.watchdog.problems.Add(err, port)
		return
	}
	r.watchdog.read++
	if now.on = on; !on {
		now.off = series
	}
}

// watchdogResult forgives a port that refuses the command, unless all do: NVUE
// gives the same error for a path that it lacks and for one without data.
func (r *reading) watchdogResult() collectors.Result {
	if !slices.ContainsFunc(r.up, func(port string) bool { return r.watchdogs[port].refusal == nil }) {
		r.watchdog.problems.Add(r.watchdogs[r.up[0]].refusal)
	}
	return r.watchdog.result(parts.Watchdog)
}
