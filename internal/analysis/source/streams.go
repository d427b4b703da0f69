package source

import (
	"context"
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/analysis/fabric"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A switch that streams has its counters stamped on arrival, and so before the scrape that
// stores them. Those of any other device are stamped at their scrape or after it.

// clockSlack is how far the exporter's clock may be ahead of that of Prometheus.
const clockSlack = time.Second

// anyStreams reports whether some switch streamed in a period.
func (s *Span) anyStreams(ctx context.Context, p Period) (bool, error) {
	found, err := s.instant(ctx, "count(last_over_time("+s.series(metrics.DeviceInfo, `platform="`+fabric.Streaming+`"`)+lasting(p.To.Sub(p.From))+"))", p.To)
	return len(found) > 0, err
}

// streamsAt reports whether the device says in a reading that it streams.
func (p *player) streamsAt(from, until int64) bool {
	for i := range p.series {
		if s := &p.series[i]; s.family == metrics.DeviceInfo && slices.Contains(s.labels, label{"platform", fabric.Streaming}) {
			if _, ok := s.take(from, until); ok {
				return true
			}
		}
	}
	return false
}

// arrivedBy is the latest time that a streamed counter of a reading can have.
func (p *player) arrivedBy(reading point) int64 {
	return reading.at + min(clockSlack, p.interval/4).Milliseconds()
}

// lacksSample reports whether a reading found no new sample of a counter that the one before had.
func (p *player) lacksSample(reading point) bool {
	by := p.arrivedBy(reading)
	return slices.ContainsFunc(p.series, func(s series) bool {
		return s.arrived && (len(s.points) == 0 || int64(s.points[0].Timestamp) > by)
	})
}

// failsAnew reports whether a collector fails in a reading, and did not in the one before.
func (p *player) failsAnew(from, until int64) bool {
	for i := range p.series {
		if s := &p.series[i]; s.family == metrics.CollectorSuccess {
			var l metrics.Labels
			s.fill(&l)
			if now, ok := s.take(from, until); ok && now.value == 0 && !slices.Contains(p.device.Failing, l.Collector) {
				return true
			}
		}
	}
	return false
}

// takeArrived returns the last point of a streamed counter that came by a time, if it is new.
func (s *series) takeArrived(by int64) (p point, ok bool) {
	for ; len(s.points) > 0 && int64(s.points[0].Timestamp) <= by; s.points = s.points[1:] {
		if ok && s.last == (point{}) {
			s.last = p // the sample that a login waited for
		}
		p, ok = pointOf(s.points[0]), true
	}
	s.arrived = ok
	return p, ok
}
