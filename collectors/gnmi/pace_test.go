package gnmi

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A paced device notes how often it is asked to sample its ports.
type paced struct {
	junosFake
	seconds, logins atomic.Uint64
}

func (p *paced) Connect(ctx context.Context) (*pb.CapabilityResponse, error) {
	p.logins.Add(1)
	return p.junosFake.Connect(ctx)
}

func (p *paced) Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	if s := list.GetSubscription()[0]; flat.Format(s.GetPath()) == junosLink {
		p.seconds.Store(s.GetSampleInterval() / uint64(time.Second))
	}
	return p.junosFake.Subscribe(ctx, list, receive)
}

func TestTheSampleIntervalFollowsTheReadings(t *testing.T) {
	for name, c := range map[string]struct {
		fixed bool
		gaps  []float64
		want  []uint64
	}{
		"every 30 s":           {false, []float64{30, 29.6, 30.4, 28, 30}, []uint64{15, 15, 15, 15, 15}},
		"every minute":         {false, []float64{60, 60, 60, 60}, []uint64{15, 15, 15, 15}},
		"every 15 s":           {false, []float64{15, 15.1, 14.9, 16, 15}, []uint64{15, 15, 7, 7, 7}},
		"a stray reading":      {false, []float64{30, 10, 20, 30, 30}, []uint64{15, 15, 15, 15, 15}},
		"a lost scrape":        {false, []float64{15, 15, 15, 30, 15, 15}, []uint64{15, 15, 7, 7, 7, 7}},
		"a second scraper":     {false, []float64{1, 29, 1, 29, 1, 29, 1}, []uint64{15, 15, 15, 15, 15, 15, 15}},
		"faster and then back": {false, []float64{10, 10, 10, 30, 30, 30}, []uint64{15, 15, 5, 5, 5, 15}},
		"set by the user":      {true, []float64{15, 15, 15, 15}, []uint64{15, 15, 15, 15}},
	} {
		synctest.Test(t, func(t *testing.T) {
			device := &paced{junosFake: junosFake{born: time.Now()}}
			collector := New(device, Options{Vendor: "junos", SampleInterval: 15 * time.Second, FollowReadings: !c.fixed})
			defer collector.Close()
			var got []uint64
			due := time.Now()
			for _, gap := range append([]float64{0}, c.gaps...) {
				due = due.Add(time.Duration(gap * float64(time.Second)))
				time.Sleep(time.Until(due))
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				var s metrics.Snapshot
				_, err := collector.Collect(ctx, &s)
				if cancel(); err != nil || len(slices.Collect(s.Samples(metrics.PFCPauseReceivedFrames))) != 2 {
					t.Errorf("%s: no pause counters after %v s: %v", name, gap, err)
				}
				got = append(got, device.seconds.Load())
			}
			if !slices.Equal(got[1:], c.want) {
				t.Errorf("%s: got %v, want %v", name, got[1:], c.want)
			}
		})
	}
}

// The device samples every 10 s, whatever it is asked. That costs the first login, two at the shorter interval, and one to go back.
func TestADeviceThatCannotKeepUpIsNotLoggedInToAgainAndAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device := &paced{junosFake: junosFake{born: time.Now()}}
		collector := New(device, Options{Vendor: "junos", SampleInterval: 15 * time.Second, FollowReadings: true})
		defer collector.Close()
		for range 100 {
			ctx, cancel := context.WithTimeout(t.Context(), 4500*time.Millisecond)
			if _, err := collector.Collect(ctx, new(metrics.Snapshot)); err != nil {
				t.Error(err)
			}
			<-ctx.Done()
			cancel()
		}
		if logins, seconds := device.logins.Load(), device.seconds.Load(); logins != 4 || seconds != 15 {
			t.Errorf("%d logins, and a sample every %d s", logins, seconds)
		}
	})
}
