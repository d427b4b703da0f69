package esxi

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/parts"
	parser "github.com/roce-exporter/roce_exporter/parsers/esxi"
)

const (
	// recheck is how long we believe that a host lacks a command.
	recheck = time.Hour
	// relapse is how long a command that used to work is left alone.
	relapse = time.Minute
	// firstRest is how long a command that hung is left alone. Each try costs a
	// scrape and may leave a process on the host, so it doubles, up to recheck.
	firstRest = 2 * time.Minute
)

// A route remembers which of two commands for the same thing a host answers.
type route struct {
	subject     string // the NIC or RDMA device that it is about, if any
	firstWorked bool
	secondUntil time.Time
	skipUntil   time.Time

	// rest is the last pause after a hang, until the first choice works again.
	rest time.Duration
	// stuck is why neither command is sent before stuckUntil.
	stuck      error
	stuckUntil time.Time
}

func (r *route) nextRest() time.Time {
	r.rest = min(max(2*r.rest, firstRest), recheck)
	return time.Now().Add(r.rest)
}

func (r *route) skipped() bool { return time.Now().Before(r.skipUntil) }

func (c *Collector) route(first string) *route {
	if c.routes[first] == nil {
		c.routes[first] = new(route)
	}
	return c.routes[first]
}

// A query is something that every scrape reads, by one of two commands.
type query struct {
	part          string
	subject       string // a NIC or an RDMA device; empty for a list
	first, second string
	// optional says that a host may lack both.
	optional bool
	// read reports whether the text was of use. If so, its error is about a part of it.
	read func(text string) (bool, error)
}

// liveSteps returns what this scrape has yet to send, slow facts apart. Counters
// come first: they need no hostd, which may hang.
func (sc *scrape) liveSteps() []step {
	var steps []step
	for _, q := range slices.Concat(sc.counterQueries(), sc.listQueries(), sc.rdmaQueries()) {
		if st, ok := sc.next(q); ok {
			steps = append(steps, st)
		}
	}
	if sc.enabled(parts.Log) && sc.knowsHost() && !sc.askedLog && !sc.route(logPath).skipped() {
		sc.askedLog = true
		steps = append(steps, sc.logSteps()...)
	}
	return steps
}

// signOfLife goes first when a command may hang. Without it, a hang in the
// first command of a batch could not be told from a dead host.
func (sc *scrape) signOfLife() []step {
	wary := sc.timedOut
	for _, r := range sc.routes {
		wary = wary || r.rest > 0
	}
	if !wary || sc.answered {
		return nil
	}
	return []step{{command: noOperation, done: func(string, error) {}}}
}

// next returns the command that a query needs now, if any.
func (sc *scrape) next(q query) (step, bool) {
	r := sc.route(q.first)
	r.subject = q.subject
	firstErr, firstFailed := sc.fellBack[q.first]
	switch {
	case r.skipped(), sc.sent[q.second], sc.sent[q.first] && !firstFailed:
		return step{}, false
	case time.Now().Before(r.stuckUntil):
		sc.missed = append(sc.missed, miss{q.part, q.subject, r.stuck})
		return step{}, false
	case firstFailed, time.Now().Before(r.secondUntil):
		hung := func(err error) { r.stuck, r.stuckUntil = failed(q.second, err), r.nextRest() }
		return step{part: q.part, command: q.second, hung: hung, done: func(text string, err error) {
			if ok, err := q.try(text, err); ok {
				sc.report(q.part, failed(q.second, err))
			} else {
				sc.bothFailed(q, firstErr, err)
			}
		}}, true
	}
	hung := func(error) { r.secondUntil = r.nextRest() }
	return step{part: q.part, command: q.first, hung: hung, done: func(text string, err error) {
		ok, err := q.try(text, err)
		if ok {
			r.firstWorked, r.rest = true, 0
			sc.report(q.part, failed(q.first, err))
			return
		}
		sc.options.Logger.Debug("falling back", "command", q.first, "err", err, "fallback", q.second)
		sc.fellBack[q.first] = err
		r.secondUntil = time.Now().Add(recheck)
		if r.firstWorked {
			r.secondUntil = time.Now().Add(relapse)
		}
	}}, true
}

func (q query) try(text string, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return q.read(text)
}

// bothFailed handles a failed fallback. firstErr is nil if this scrape began with it.
func (sc *scrape) bothFailed(q query, firstErr, err error) {
	r := sc.route(q.first)
	r.secondUntil = time.Time{}
	if q.optional && !r.firstWorked && errors.Is(err, errors.ErrUnsupported) {
		sc.options.Logger.Debug("the host lacks a command", "command", q.second, "err", err)
		r.skipUntil = time.Now().Add(recheck)
		return
	}
	err = failed(q.second, err)
	if firstErr != nil {
		err = fmt.Errorf("%w; %w", failed(q.first, firstErr), err)
	}
	sc.missed = append(sc.missed, miss{q.part, q.subject, err})
	sc.doubtsLists = sc.doubtsLists || q.subject != ""
}

// A miss is a query that neither command answered.
type miss struct {
	part, subject string
	err           error
}

// reportMisses waits for the lists, since a NIC that has left them is no failure.
// What was learnt of its commands goes too, or it would come back on the fallback.
func (sc *scrape) reportMisses() {
	present := map[string]bool{"": true}
	for _, n := range sc.watched() {
		present[n.Name] = true
	}
	for _, d := range sc.watchedDevices() {
		present[d.Name] = true
	}
	for _, m := range sc.missed {
		if present[m.subject] {
			sc.report(m.part, m.err)
		}
	}
	maps.DeleteFunc(sc.routes, func(_ string, r *route) bool { return !present[r.subject] })
}

func (sc *scrape) counterQueries() []query {
	if !sc.enabled(parts.Counters) {
		return nil
	}
	var queries []query
	for _, n := range sc.watched() {
		queries = append(queries, query{parts.Counters, n.Name, privateStats(n.Name), vsishStats(n.Name), false, func(text string) (bool, error) {
			counters, err := parser.ParseCounters(text, n.Driver)
			if counters != nil {
				sc.counters[n.Name] = counters
			}
			return counters != nil, err
		}})
	}
	return queries
}

// listQueries reads the lists even where their parts are off, since they say
// which NICs to ask; but then only as often as a slow fact, or if one does not answer.
func (sc *scrape) listQueries() []query {
	var queries []query
	due := func(read time.Time) bool { return sc.doubtsLists || time.Since(read) >= sc.options.SlowInterval }
	// Without counters, it is the list that shows whether the host answers.
	if sc.enabled(parts.Interfaces) || !sc.enabled(parts.Counters) || due(sc.nics.read) {
		queries = append(queries, query{parts.Interfaces, "", localcli + nicList, esxcli + nicList, false, func(text string) (bool, error) {
			nics, err := parser.NICs(text)
			sc.freshNICs = sc.nics.update(nics, err)
			return sc.freshNICs, err
		}})
	}
	if sc.enabled(parts.RDMA) || due(sc.devices.read) {
		queries = append(queries, query{parts.RDMA, "", localcli + rdmaDeviceList, esxcli + rdmaDeviceList, true, func(text string) (bool, error) {
			devices, err := parser.RDMADevices(text)
			sc.freshDevices = sc.devices.update(devices, err)
			return sc.freshDevices, err
		}})
	}
	return queries
}

func (inv *inventory[T]) update(rows []T, err error) bool {
	if err != nil && len(rows) == 0 {
		return false
	}
	inv.rows, inv.read = rows, time.Now()
	return true
}

func (sc *scrape) rdmaQueries() []query {
	if !sc.enabled(parts.RDMA) {
		return nil
	}
	var queries []query
	for _, d := range sc.watchedDevices() {
		queries = append(queries, query{parts.RDMA, d.Name, localcli + rdmaStats(d.Name), esxcli + rdmaStats(d.Name), true, func(text string) (bool, error) {
			stats, err := parser.ParseRDMAStats(text)
			if stats != nil {
				sc.stats[d.Name] = stats
			}
			return stats != nil, err
		}})
	}
	return queries
}
