package play

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// A sample arrives up to jitter late, and the exporter answers a scrape after half of that.
const jitter = 10 * time.Millisecond

// A stream gives a switch's readings as the gNMI collector would: the last sample of each of
// two subscriptions, with the time of its arrival.
type stream struct {
	*target
	Plan
	first time.Duration // of the samples
}

// stream returns nil if the target does not stream. The first scrape opens the subscriptions,
// so their samples may stay in step with the scrapes, or may have drifted anywhere.
func (t *target) stream(p Plan, firstScrape time.Duration, random *rand.Rand) *stream {
	isSwitch := slices.ContainsFunc(t.series, func(s *series) bool { return s.Labels.DeviceType == "switch" })
	if p.SampleInterval == 0 || !isSwitch || p.Seed%2 == 1 && random.IntN(2) == 0 {
		return nil
	}
	drift := time.Duration(random.IntN(2)) * time.Duration(random.Int64N(int64(p.SampleInterval))).Truncate(time.Millisecond)
	return &stream{t, p, firstScrape + drift - 2*p.SampleInterval}
}

func (s *stream) readAt(at time.Duration) *metrics.Snapshot {
	snapshot := new(metrics.Snapshot)
	for subscription, ofPause := range []bool{true, false} {
		arrived := s.lastArrival(at+jitter/2, uint64(subscription))
		// A switch that dies merely falls silent, and its last sample lives on for a time.
		for back := arrived; at-back <= 3*s.SampleInterval+2*time.Second; back = s.lastArrival(back-1, uint64(subscription)) {
			if s.answers(back) {
				arrived = back
				break
			}
		}
		if !s.answers(arrived) {
			return s.target.readAt(arrived, s.Plan)
		}
		snapshot.SetTime(s.Start.Add(arrived))
		for sample := range s.target.readAt(arrived, s.Plan).Samples() {
			if sample.Family == metrics.DeviceInfo {
				sample.Labels.Platform = "gnmi"
			}
			if strings.Contains(string(sample.Family), "pause") == ofPause {
				snapshot.Add(sample.Family, metrics.Float(sample.Value), sample.Labels)
			}
		}
	}
	return snapshot
}

func (s *stream) answers(at time.Duration) bool {
	return at < s.Onset || at >= s.Cure || slices.ContainsFunc(s.series, func(x *series) bool { return x.Family == metrics.Up && x.values[3] == 1 })
}

func (s *stream) lastArrival(by time.Duration, subscription uint64) time.Duration {
	for due := s.first + (by - s.first).Truncate(s.SampleInterval); ; due -= s.SampleInterval {
		late := time.Duration(rand.New(rand.NewPCG(uint64(due), subscription)).Int64N(int64(jitter))).Truncate(time.Millisecond)
		if due+late <= by {
			return due + late
		}
	}
}
