package gnmi

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A junosFake has one port, whose counters are the seconds since its birth.
type junosFake struct {
	born time.Time
	// apart keeps the PFC frames out of the subscription above them, refuse ends that, and garble spoils the frames.
	apart, refuse, garble atomic.Bool
	own                   atomic.Int32 // open subscriptions to the PFC frames
}

func (*junosFake) Connect(context.Context) (*pb.CapabilityResponse, error) {
	return new(pb.CapabilityResponse), nil
}

func (f *junosFake) Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	const link, pfc = iface + "/ethernet/state", iface + "/ethernet/state/counters/jnx-pfc-statistics"
	asked := flat.Format(list.GetSubscription()[0].GetPath())
	if asked == pfc {
		f.own.Add(1)
		defer f.own.Add(-1)
	}
	send := func(leaf string, garbled bool) {
		path, _ := flat.Cut(strings.Replace(leaf, "*", "et-0/0/1", 1))
		value := &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: uint64(time.Since(f.born).Seconds())}}
		if garbled {
			value.Value = &pb.TypedValue_StringVal{StringVal: "n/a"}
		}
		receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: &pb.Notification{Update: []*pb.Update{{Path: path, Val: value}}}}})
	}
	for {
		switch {
		case asked == link && f.refuse.Load(), asked == junos+"/pfc":
			return failure.New(failure.Unsupported, "no")
		case asked == link:
			send(link+"/counters/in-crc-errors", false)
		case asked == iface+"/state":
			send(asked+"/counters/in-discards", false)
		}
		if asked == pfc || asked == link && !f.apart.Load() {
			send(pfc+"[priority=3]/in-mac-pause-frames", f.garble.Load())
		}
		receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}})
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Second):
		}
	}
}

// overlapping runs a test on a fake clock. Its scrape waits 30 s, and returns the age of the PFC frames, or -1, and why their part failed.
func overlapping(t *testing.T, off []string, test func(t *testing.T, f *junosFake, scrape func() (time.Duration, error))) {
	synctest.Test(t, func(t *testing.T) {
		f := &junosFake{born: time.Now()}
		c := New(f, Options{Vendor: "junos", Options: collectors.Options{Disabled: append(off, parts.Queues, parts.QoS)}})
		defer c.Close()
		test(t, f, func() (time.Duration, error) {
			time.Sleep(30 * time.Second)
			synctest.Wait()
			defer synctest.Wait()
			r := reading{Snapshot: new(metrics.Snapshot)}
			results, err := c.Collect(t.Context(), r.Snapshot)
			if err != nil || results[0].Name != parts.Counters {
				t.Fatal(results, err)
			}
			if s, ok := r.one(metrics.PFCPauseReceivedFrames); ok {
				return time.Since(f.born) - time.Duration(s.Value)*time.Second, results[0].Err
			}
			return -1, results[0].Err
		})
	})
}

func TestValuesThatComeTwiceAreAskedForOnce(t *testing.T) {
	for name, c := range map[string]struct {
		off           []string
		apart, refuse bool
		own           int32
	}{
		"carried":             {own: 0},
		"not carried":         {apart: true, own: 1},
		"the link is off":     {off: []string{parts.Link}, own: 1},
		"the link is refused": {refuse: true, own: 1},
	} {
		overlapping(t, c.off, func(t *testing.T, f *junosFake, scrape func() (time.Duration, error)) {
			f.apart.Store(c.apart)
			f.refuse.Store(c.refuse)
			for i := range 20 {
				if age, err := scrape(); age != 0 || err != nil || f.own.Load() != c.own {
					t.Fatalf("%s, scrape %d: %v old, error %v, %d subscriptions of their own", name, i, age, err, f.own.Load())
				}
			}
		})
	}
}

func TestCarriedValuesOutliveTheirCarrier(t *testing.T) {
	for name, fault := range map[string]func(*junosFake) *atomic.Bool{
		"it ends":            func(f *junosFake) *atomic.Bool { return &f.refuse },
		"it leaves them out": func(f *junosFake) *atomic.Bool { return &f.apart },
	} {
		overlapping(t, nil, func(t *testing.T, f *junosFake, scrape func() (time.Duration, error)) {
			_, _ = scrape()
			fault(f).Store(true)
			missed := 0
			for range 20 {
				age, err := scrape()
				if age < 0 {
					missed++
				}
				if age > life(10*time.Second) || (age < 0) != (err != nil) {
					t.Errorf("%s: %v old, and error %v", name, age, err)
				}
			}
			if missed > 1 || f.own.Load() != 1 {
				t.Errorf("%s: missing in %d scrapes, with %d subscriptions of their own", name, missed, f.own.Load())
			}
			fault(f).Store(false)
			for range 240 {
				if age, err := scrape(); age != 0 || err != nil {
					t.Fatalf("%s, afterwards: %v old, and error %v", name, age, err)
				}
			}
			if f.own.Load() != 0 {
				t.Errorf("%s: they are still asked for twice", name)
			}
		})
	}
}

func TestABadCarriedValueFailsItsOwnPart(t *testing.T) {
	overlapping(t, nil, func(t *testing.T, f *junosFake, scrape func() (time.Duration, error)) {
		_, _ = scrape()
		f.garble.Store(true)
		if age, err := scrape(); age != -1 || err == nil || !strings.Contains(err.Error(), "not a count") {
			t.Errorf("%v old, and error %v", age, err)
		}
	})
}
