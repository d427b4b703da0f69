package source

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	// leadIn is the number of intervals before a view that the checks look back on.
	leadIn = 4
	// pieceIntervals bounds the samples of each series that are held at once.
	pieceIntervals = 30
)

// only narrows the families of which the model takes a small part.
var only = map[metrics.Family]string{
	metrics.BufferUsageBytes:     `scope="queue",direction="egress",class="roce"`,
	metrics.BufferMaxUsageBytes:  `scope="queue",direction="egress",class="roce"`,
	metrics.NoBufferDiscards:     `class=~"roce|all"`,
	metrics.QueueDiscards:        `class=~"roce|all"`,
	metrics.QueueReceivedPackets: `class="roce"`,
	metrics.QueueSentPackets:     `class="roce"`,
}

// Buffer settings are a third of all series, and only evidence for drops. They are
// fetched for the devices on which a counter of drops moved.
var (
	bufferSettings = []metrics.Family{metrics.BufferReservedBytes, metrics.BufferXoffBytes, metrics.BufferAlpha, metrics.BufferLossless}
	dropCounters   = []metrics.Family{metrics.NoBufferDiscards, metrics.QueueDiscards, metrics.RDMADiscards, metrics.PCIeOverflowPackets}
)

// Replay shows the fabric twice in each interval after from, and last at to. The
// rates are taken from the stored samples, as they are from readings: PromQL's would
// smooth over the start and end of a fault.
func (s *Span) Replay(ctx context.Context, from, to time.Time, see func(View)) error {
	step := s.Interval / 2
	for _, piece := range (Period{from, to}).split(pieceIntervals * s.Interval) {
		players, err := s.load(ctx, piece)
		if err != nil {
			return err
		}
		for n := max(piece.To.Sub(piece.From)-1, 0) / step; n >= 0; n-- {
			if err := ctx.Err(); err != nil {
				return err
			}
			see(s.view(players, piece.To.Add(-n*step)))
		}
	}
	return nil
}

func (s *Span) view(players map[string][]*player, at time.Time) View {
	v, atEnd := newView(at, len(s.feeds)), !at.Before(s.To)
	for _, name := range s.Targets() {
		var best *player
		for _, p := range players[name] {
			if p.advance(at); p.device != nil && (best == nil || p.betterThan(best, at)) {
				best = p
			}
		}
		switch {
		case best != nil && best.fresh(at) && (!atEnd || s.MaxAge == 0 || at.Sub(best.device.ReadAt) <= s.MaxAge):
			v.add(name, best.device, best.interval)
		case s.silent[name] && atEnd:
			d := fabric.NewDevice(name, "")
			d.Observe(up(0))
			v.add(name, d, s.Interval)
		case best != nil:
			v.add(name, stale(name, "", best.device), best.interval)
		default:
			s.addMissing(&v, name)
		}
	}
	return v
}

// addMissing adds a target that was last read before the samples that are loaded.
func (s *Span) addMissing(v *View, name string) {
	d := stale(name, "", nil)
	for _, f := range s.feeds[name] {
		if i := f.after(v.Time); i > 0 && f.readings[i-1].at > d.ReadAt.UnixMilli() {
			d.ReadAt = time.UnixMilli(f.readings[i-1].at)
		}
	}
	if !d.ReadAt.IsZero() {
		v.add(name, d, s.Interval)
	}
}

// A player goes through the samples of one feed, a reading at a time.
type player struct {
	*feed
	next     int // in readings
	series   []series
	recalled []metrics.Sample
	answered int64
	device   *fabric.Device
	streams  bool // when it last answered
	skipped  bool // the reading before
}

type series struct {
	family  metrics.Family
	counter bool
	labels  []label
	points  []model.SamplePair // those still to come
	last    point
	arrived bool // by a stream, in the last reading
}

type label struct{ name, value string }

func (p *player) fresh(at time.Time) bool { return at.Sub(p.device.ReadAt) <= staleAfter(p.interval) }

// betterThan stays with the first of two good feeds, so that time never runs backwards.
func (p *player) betterThan(other *player, at time.Time) bool {
	switch {
	case !other.fresh(at):
		return p.device.ReadAt.After(other.device.ReadAt)
	case p.fresh(at):
		return p.device.Judged() && !other.device.Judged()
	}
	return false
}

// advance plays the readings up to a time.
func (p *player) advance(to time.Time) {
	for ; p.next < len(p.readings) && p.readings[p.next].at <= to.UnixMilli(); p.next++ {
		reading := p.readings[p.next]
		// A slow switch stamps a port with the time at which it got to it.
		until := reading.at + p.interval.Milliseconds()
		if p.next+1 < len(p.readings) {
			until = p.readings[p.next+1].at
		}
		if reading.value == 1 {
			p.streams = p.streamsAt(reading.at, until)
		}
		if p.next == 0 && !p.streams {
			p.playPrelude(reading.at)
		}
		// A part of the rates could point to a false origin. What is still missing in the next reading has ended.
		if p.skipped = !p.skipped && p.streams && reading.value == 1 && p.lacksSample(reading) && !p.failsAnew(reading.at, until); !p.skipped {
			p.play(reading, until, false)
		}
	}
}

// playPrelude plays the counters that are older than the first roce_up, as in imported
// history. They make no view, but give the first one its rates and its past.
func (p *player) playPrelude(first int64) {
	var times []int64
	for _, s := range p.series {
		if s.counter && len(s.points) > 0 && int64(s.points[0].Timestamp) < first-p.interval.Milliseconds()/2 {
			for _, x := range s.points {
				if int64(x.Timestamp) < first {
					times = append(times, int64(x.Timestamp))
				}
			}
			break
		}
	}
	for i, at := range times {
		p.play(point{at, 1}, append(times, first)[i+1], true)
	}
}

// play makes the device of one reading. In the prelude, gauges have their first value.
func (p *player) play(reading point, until int64, prelude bool) {
	d := fabric.NewDevice(instanceOf(p.labels), "")
	d.ReadAt = time.UnixMilli(reading.at)
	d.Observe(up(reading.value))
	bridged := reading.at-p.answered <= longSilence(p.interval).Milliseconds()
	if reading.value == 1 {
		p.answered = reading.at
	}
	var sample metrics.Sample
	for i := range p.series {
		s := &p.series[i]
		if !bridged {
			s.last = point{}
		}
		var now point
		var known bool
		switch {
		case p.streams && s.counter:
			now, known = s.takeArrived(p.arrivedBy(reading))
		case prelude && !s.counter && len(s.points) > 0:
			now, known = pointOf(s.points[0]), true
		default:
			now, known = s.take(reading.at, until)
		}
		if !known {
			continue
		}
		sample = metrics.Sample{Family: s.family, Value: now.value}
		if s.counter {
			sample.Time = time.UnixMilli(now.at)
			sample.Value, known = now.rateSince(s.last)
			if s.last = now; !known {
				continue
			}
		}
		s.fill(&sample.Labels)
		d.Observe(&sample)
	}
	if p.device != nil {
		d.Follow(p.device)
	} else {
		for i := range p.recalled {
			d.Recall(&p.recalled[i])
		}
	}
	p.device = d
}

func (s *series) fill(labels *metrics.Labels) {
	for _, l := range s.labels {
		labels.Set(l.name, l.value)
	}
}

// take returns the first point of a reading.
func (s *series) take(from, until int64) (p point, ok bool) {
	for len(s.points) > 0 && int64(s.points[0].Timestamp) < from {
		s.points = s.points[1:]
	}
	if len(s.points) == 0 || int64(s.points[0].Timestamp) >= until {
		return p, false
	}
	return pointOf(s.points[0]), true
}

// load fetches what the views of a piece need.
func (s *Span) load(ctx context.Context, piece Period) (map[string][]*player, error) {
	from, err := s.leadInOf(ctx, piece)
	if err != nil {
		return nil, err
	}
	players, longest := make(map[string][]*player, len(s.feeds)), s.Interval
	for name, feeds := range s.feeds {
		for _, f := range feeds {
			longest = max(longest, f.interval)
			players[name] = append(players[name], &player{feed: f, next: f.after(from)})
		}
	}
	// The last reading of a slow switch has samples from after its start.
	needed := Period{from, piece.To.Add(longest)}
	families := slices.DeleteFunc(fabric.Families(), func(f metrics.Family) bool { return f == metrics.Up || slices.Contains(bufferSettings, f) })
	if s.withSettings {
		families = slices.Concat(families, bufferSettings, fabric.SettingFamilies())
	}
	if err := s.fetch(ctx, players, families, "", needed); err != nil {
		return nil, err
	}
	dropping := places{}
	for name, all := range players {
		if slices.ContainsFunc(all, (*player).drops) {
			dropping[fabric.Place{Device: name}] = true
		}
	}
	if len(dropping) > 0 && !s.withSettings {
		if err := s.fetch(ctx, players, bufferSettings, dropping.matchers(), needed); err != nil {
			return nil, err
		}
	}
	return players, s.recall(ctx, players, from)
}

func (p *player) drops() bool {
	return slices.ContainsFunc(p.series, func(s series) bool {
		return slices.Contains(dropCounters, s.family) && slices.ContainsFunc(s.points, func(x model.SamplePair) bool { return x.Value != s.points[0].Value })
	})
}

// fetch gives each player its series of some families.
func (s *Span) fetch(ctx context.Context, players map[string][]*player, families []metrics.Family, matchers string, p Period) error {
	var mu sync.Mutex
	_, err := inParallel(ctx, families, func(ctx context.Context, f metrics.Family) (none struct{}, err error) {
		part := only[f]
		if s.withCNPs && (f == metrics.QueueReceivedPackets || f == metrics.QueueSentPackets) {
			part = `class=~"roce|cnp"`
		}
		matrix, err := s.raw(ctx, s.series(f, part, matchers), p.From, p.To)
		required, optional := f.LabelNames()
		own := slices.Concat(required, optional)
		mu.Lock()
		defer mu.Unlock()
		for _, stream := range matrix {
			if p := owner(players, stream.Metric, own); p != nil {
				p.series = append(p.series, series{family: f, counter: fabric.IsCounter(f), labels: labelsOf(stream.Metric, own), points: stream.Values})
			}
		}
		return none, err
	})
	return err
}

// leadInOf returns the time from which samples are needed. It lies further back only if
// some switch streams, or leaves ports for later scrapes.
func (s *Span) leadInOf(ctx context.Context, piece Period) (time.Time, error) {
	lead := leadIn * s.Interval
	for _, feeds := range s.feeds {
		for _, f := range feeds {
			lead = max(lead, min(leadIn*f.interval, forgetAfter))
		}
	}
	streams, err := s.anyStreams(ctx, Period{piece.From.Add(-lead), piece.To})
	if err != nil {
		return time.Time{}, err
	} else if streams {
		lead *= 2 // only every second reading may have a new sample
	}
	slow, err := s.instant(ctx, "max(max_over_time("+s.series(metrics.UnreadInterfaces)+lasting(piece.To.Sub(piece.From)+lead)+")) > 0", piece.To)
	if len(slow) > 0 {
		lead = max(lead, forgetAfter)
	}
	return piece.From.Add(-lead), err
}

// owner finds the feed of a series by the labels that Prometheus gave it.
func owner(players map[string][]*player, m model.Metric, own []string) *player {
	candidates := players[instanceOf(m)]
	if len(candidates) == 1 {
		return candidates[0]
	}
	var best *player
	for _, p := range candidates {
		matches := best == nil || len(p.labels) > len(best.labels)
		for name, value := range p.labels {
			matches = matches && (m[name] == value || slices.Contains(own, string(name)))
		}
		if matches {
			best = p
		}
	}
	return best
}

func labelsOf(m model.Metric, names []string) []label {
	labels := make([]label, 0, len(names))
	for _, name := range names {
		if value := m[model.LabelName(name)]; value != "" {
			labels = append(labels, label{name, string(value)})
		}
	}
	return labels
}
