package checks

import (
	"slices"

	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
)

// An interval in which a stall begins or ends looks like one of a slow receiver:
// some pause, some traffic. And devices are read at different moments, so that
// one shows a symptom whose cause another has not shown yet, or shows no longer.
// This file tells those apart by the two intervals before.

const (
	// noise is a share of time paused that tells nothing.
	noise = 0.001
	// Pause that falls below this share of its former amount is on the wane.
	waneShare = 0.75
)

// A course is how the pause of a link has gone.
type course struct {
	before [2]measure // the later first
	// ending is set if a stall gave way within the interval. The measure keeps its stall.
	ending bool
	// over is set if the pause has gone. The measure is then its last, so that the
	// link still explains those upstream whose devices have not been read since.
	over bool
	// unconfirmed is set if the device that pauses was read before most of it.
	unconfirmed bool
}

// edgesOf calls add for each priority on which traffic between two ports is, or just was, held up.
func edgesOf(from, to *fabric.End, add func(priority int, e *edge)) {
	var paused, pausing [3]side
	shows := false
	for age := range paused {
		paused[age], pausing[age] = sideOf(from, fabric.Received, age), sideOf(to, fabric.Sent, age)
		shows = shows || paused[age].shows() || pausing[age].shows()
	}
	if !shows {
		return
	}
	pausingIsOlder := false
	if paused[0].Counters != nil && pausing[0].Counters != nil {
		pausingIsOlder = to.CountedAt().Before(from.CountedAt())
		if pausingIsOlder && hasStopped(paused) {
			pausing[0] = side{}
		} else if to.CountedAt().After(from.CountedAt()) && hasStopped(pausing) {
			paused[0] = side{}
		}
	}

	fromDeadEnd := to == nil && !from.Node.IsHost() || to != nil && to.Node.Tier == 0
	var ages [3]byPriority
	for age := range ages {
		ages[age] = measureLink(fromDeadEnd, paused[age], pausing[age])
	}
	for priority, now := range ages[0] {
		before := [2]measure{ages[1][priority], ages[2][priority]}
		if now.most < faintRatio && !now.active() && !before[0].active() && !before[1].active() {
			continue
		}
		e := &edge{from: from, to: to, measure: now, course: course{before: before}}
		e.settle()
		if pausingIsOlder && !e.over && !e.ending {
			own := measureSides(fromDeadEnd, pausing[0])[priority]
			e.unconfirmed = pausing[0].Counters != nil && pausing[0].CountsPause() && own.timed == now.timed &&
				(own.ratio < waneShare*now.ratio || now.stalled && now.event == "" && !own.stalled)
		}
		if e.most >= faintRatio || e.active() {
			add(priority, e)
		}
	}
}

func hasStopped(ages [3]side) bool { return !ages[0].shows() && (ages[1].shows() || ages[2].shows()) }

// settle carries a stall into the interval in which it ended, and pause into the one after.
func (e *edge) settle() {
	last := e.before[0]
	switch {
	case e.active():
	case last.active():
		e.measure, e.over, last = last, true, e.before[1]
	case last.ratio > 0 && e.before[1].active():
		e.measure, e.over = e.before[1], true
		return
	default:
		return
	}
	if last.stalled && !e.stalled || last.frozen && !e.frozen && !e.empty {
		e.stalled, e.frozen, e.ending = true, last.frozen, true
	}
}

// isNew reports whether the pause began within the interval, or at least doubled.
func (e *edge) isNew() bool {
	beganBefore := e.before[0].ratio > 2*e.before[1].ratio+noise
	return e.before[0].known && e.before[0].ratio < e.ratio/2 && !beganBefore
}

// isSteady reports whether a whole interval of the pause was seen, and was no stall.
func (e *edge) isSteady() bool {
	return !slices.ContainsFunc(e.before[:], func(m measure) bool { return m.ratio < faintRatio || m.stalled })
}

func (e *edge) isWaning() bool { return e.ending || e.ratio < waneShare*e.before[0].ratio }

func (m measure) wasQuiet() bool { return m.known && !m.active() }

func (e *edge) isYoung() bool { return e.before[0].wasQuiet() || e.before[1].wasQuiet() }

func lags(n *fabric.Node) bool { return n != nil && n.Device.Lags() }

func nearStream(n *fabric.Node) bool {
	return n != nil && (lags(n) || slices.ContainsFunc(n.Ends, func(e *fabric.End) bool { return lags(e.Far.Owner()) }))
}

// mayLag reports whether the pause is so young that a stream near its origin may not have shown it yet.
func (e *edge) mayLag() bool { return e.isYoung() && nearStream(e.to.Owner()) }

func isOver(e *edge) bool { return e.over }

// judgeTiming decides how much can be said of an origin yet, or still.
func (o *origin) judgeTiming() {
	live := o.liveRoots()
	cycle := o.cause == causeCycle || o.cause == causeLoop
	if o.over = len(live) == 0 || cycle && slices.ContainsFunc(o.roots, isOver); o.over {
		return
	}
	worst := slices.MaxFunc(live, byRatio)
	o.fading = worst.ending
	unconfirmed := slices.ContainsFunc(live, func(e *edge) bool { return e.unconfirmed })
	switch o.cause {
	case causeSlowReceiver:
		// A brief stall may lie across two intervals, but its pauses are long.
		o.early = worst.isNew() || worst.held && worst.before[1].known && !worst.isSteady()
		if !worst.isSteady() || worst.held {
			o.confidence = medium
		}
	case causeBeyond: // a host behind an unread switch may yet own up
		o.early = isUnreadSwitch(worst.to.Owner()) && worst.before[0].wasQuiet()
	case causeCycle:
		o.early = unconfirmed || slices.ContainsFunc(live, func(e *edge) bool { return e.before[0].wasQuiet() && nearStream(e.to.Owner()) })
	case causeLoop: // a deadlock looks so until every switch has seen a whole interval of it
		o.fading = slices.ContainsFunc(live, (*edge).isWaning)
		o.early = o.fading || slices.ContainsFunc(live, (*edge).isYoung)
	case causeCongested, causeSwitch:
		changing := unconfirmed || worst.isNew() || worst.isWaning() || worst.mayLag()
		o.early, o.fading = changing && o.confidence == low, worst.isWaning()
		if changing && o.confidence == high {
			o.confidence = medium
		}
	}
}

// liveRoots returns the links that the origin still pauses.
func (o *origin) liveRoots() []*edge {
	roots := o.roots
	if len(roots) == 0 && o.shared != nil {
		roots = []*edge{o.shared}
	}
	return filter(roots, func(e *edge) bool { return !e.over })
}
