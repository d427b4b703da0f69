package gnmi

import (
	"context"
	"slices"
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

// A quirk is how a junosFake behaves. All but the last two are about the subscription above the PFC frames.
type quirk int32

const (
	carriesAll quirk = iota
	carriesNone
	carriesOnePort
	carriesOnlyKeys
	refusesLink
	spoilsLink
	spoilsFrames
	breaksOff
)

// A junosFake has two ports, whose counters are the seconds since its birth. It sends a port to a notification.
type junosFake struct {
	born  time.Time
	quirk atomic.Int32
	own   atomic.Int32 // open subscriptions to the PFC frames
}

func (f *junosFake) has(q quirk) bool { return quirk(f.quirk.Load()) == q }

func (f *junosFake) Connect(context.Context) (*pb.CapabilityResponse, error) {
	if f.has(breaksOff) {
		return nil, failure.New(failure.Connect, "no")
	}
	return new(pb.CapabilityResponse), nil
}

const (
	junosLink = iface + "/ethernet/state"
	junosPFC  = junosLink + "/counters/jnx-pfc-statistics"
)

func (f *junosFake) port(asked, name string) *pb.Notification {
	n := new(pb.Notification)
	n.Prefix, _ = flat.Cut(strings.Replace(iface, "*", name, 1))
	add := func(leaf string, spoilt bool) {
		path, _ := flat.Cut(strings.TrimPrefix(leaf, iface))
		value := &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: uint64(time.Since(f.born).Seconds())}}
		if spoilt {
			value.Value = &pb.TypedValue_StringVal{StringVal: "n/a"}
		}
		n.Update = append(n.Update, &pb.Update{Path: path, Val: value})
	}
	switch asked {
	case iface + "/state":
		add(asked+"/counters/in-discards", false)
	case junosLink:
		add(asked+"/counters/in-crc-errors", f.has(spoilsLink))
		add(junosPFC+"[priority=3]/priority", false)
	}
	leftOut := f.has(carriesNone) || f.has(carriesOnlyKeys) || f.has(carriesOnePort) && name == "e2"
	if asked == junosLink && f.has(carriesNone) {
		n.Update = n.GetUpdate()[:1]
	}
	if asked == junosPFC || asked == junosLink && !leftOut {
		add(junosPFC+"[priority=3]/in-mac-pause-frames", f.has(spoilsFrames))
	}
	return n
}

func (f *junosFake) Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	asked := flat.Format(list.GetSubscription()[0].GetPath())
	if asked == junosPFC {
		f.own.Add(1)
		defer f.own.Add(-1)
	}
	for first := true; ; first = false {
		if f.has(breaksOff) {
			return failure.New(failure.Connect, "broken")
		} else if asked == junos+"/pfc" || asked == junosLink && f.has(refusesLink) {
			return failure.New(failure.Unsupported, "no")
		}
		for _, name := range []string{"e1", "e2"} {
			receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: f.port(asked, name)}})
		}
		if first {
			receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Second):
		}
	}
}

// An outcome is what a scrape of a junosFake gave.
type outcome struct {
	fresh, old int    // ports with PFC frames
	failed     string // the parts, or "all"
	own        int32  // after the scrape
}

// overlapping scrapes every 20 s on a fake clock, once under each quirk.
func overlapping(t *testing.T, off []string, quirks ...quirk) (outcomes []outcome) {
	synctest.Test(t, func(t *testing.T) {
		f := &junosFake{born: time.Now()}
		c := New(f, Options{Vendor: "junos", Options: collectors.Options{Disabled: append(off, parts.Queues, parts.QoS)}})
		defer c.Close()
		for _, q := range quirks {
			f.quirk.Store(int32(q))
			time.Sleep(20 * time.Second)
			synctest.Wait()
			var s metrics.Snapshot
			var o outcome
			results, err := c.Collect(t.Context(), &s)
			for _, r := range results {
				if r.Err != nil {
					o.failed += r.Name
				}
			}
			if err != nil {
				o.failed = "all"
			}
			for frames := range s.Samples(metrics.PFCPauseReceivedFrames) {
				if frames.Value == time.Since(f.born).Seconds() {
					o.fresh++
				} else {
					o.old++
				}
			}
			synctest.Wait()
			o.own = f.own.Load()
			outcomes = append(outcomes, o)
		}
	})
	return outcomes
}

func TestValuesThatComeTwiceAreAskedForOnce(t *testing.T) {
	for name, c := range map[string]struct {
		quirk quirk
		off   []string
		want  outcome
	}{
		"carried":             {carriesAll, nil, outcome{fresh: 2}},
		"not carried":         {carriesNone, nil, outcome{fresh: 2, own: 1}},
		"one port of two":     {carriesOnePort, nil, outcome{fresh: 2, own: 1}},
		"only the keys":       {carriesOnlyKeys, nil, outcome{fresh: 2, own: 1}},
		"the link is off":     {carriesAll, []string{parts.Link}, outcome{fresh: 2, own: 1}},
		"the link is refused": {refusesLink, nil, outcome{fresh: 2, failed: parts.Link, own: 1}},
		"a bad link value":    {spoilsLink, nil, outcome{fresh: 2, failed: parts.Link}},
	} {
		if got := slices.Compact(overlapping(t, c.off, slices.Repeat([]quirk{c.quirk}, 30)...)); !slices.Equal(got, []outcome{c.want}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestCarriedValuesThroughAFault(t *testing.T) {
	carried, own := outcome{fresh: 2}, outcome{fresh: 2, own: 1}
	for name, c := range map[string]struct {
		quirk quirk
		want  []outcome // before, in three scrapes of the fault, and after
	}{
		"the carrier ends": {refusesLink, []outcome{
			carried, {old: 2, failed: parts.Counters + parts.Link, own: 1}, {fresh: 2, failed: parts.Link, own: 1}, {fresh: 2, failed: parts.Link, own: 1}, own,
		}},
		"it leaves them out":     {carriesNone, []outcome{carried, {old: 2}, {failed: parts.Counters, own: 1}, own, own}},
		"it leaves one port out": {carriesOnePort, []outcome{carried, {fresh: 1, old: 1}, {fresh: 1, failed: parts.Counters, own: 1}, own, own}},
		"they are bad":           {spoilsFrames, []outcome{carried, {failed: parts.Counters}, {failed: parts.Counters}, {failed: parts.Counters}, carried}},
		"the connection breaks":  {breaksOff, []outcome{carried, {failed: "all"}, {failed: "all"}, {failed: "all"}, carried}},
	} {
		got := overlapping(t, nil, slices.Concat([]quirk{carriesAll, c.quirk, c.quirk, c.quirk}, slices.Repeat([]quirk{carriesAll}, 40))...)
		if got = append(got[:4], got[len(got)-1]); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}
