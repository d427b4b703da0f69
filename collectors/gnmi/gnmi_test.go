package gnmi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A fake is an EOS switch with one port, whose counters rise by 1,000 a second.
type fake struct {
	born time.Time

	mu sync.Mutex
	// mute and refuse are parts of the paths for which it sends nothing, or ends the stream.
	mute, refuse string
	refusal      failure.Reason
	syncFirst    bool
	syncLate     bool // after the fourth sample
	logins       int
	requests     []string
}

func (f *fake) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fake) Connect(context.Context) (*pb.CapabilityResponse, error) {
	f.change(func() { f.logins++ })
	return &pb.CapabilityResponse{SupportedModels: []*pb.ModelData{{Organization: "Arista Networks"}}}, nil
}

func (f *fake) Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	sub := list.GetSubscription()[0]
	asked := flat.Format(sub.GetPath())
	f.change(func() { f.requests = append(f.requests, asked) })
	leaf := map[string]string{
		iface + "/state":          "/counters/in-discards",
		iface + "/ethernet/state": "/counters/in-crc-errors",
		iface + "/ethernet/pfc/priorities/priority[index=*]/state": "/in-frames",
		qosIface + "/output/queues/queue[name=*]/state":            "/ecn-marked-pkts",
		"/system/state": "/hostname",
	}[asked]
	path, _ := flat.Cut(strings.ReplaceAll(strings.Replace(asked, "*", "e1", 1), "*", "3") + leaf)
	for synced := false; ; {
		f.mu.Lock()
		mute, refuse, reason := f.mute != "" && strings.Contains(asked, f.mute), f.refuse != "" && strings.Contains(asked, f.refuse), f.refusal
		f.mu.Unlock()
		if refuse {
			return failure.New(reason, "no")
		}
		if value := uint64(time.Since(f.born).Milliseconds()); !mute && leaf != "" && (synced || !f.syncFirst) {
			update := &pb.Update{Path: path, Val: &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: value}}}
			receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: &pb.Notification{Timestamp: 1, Update: []*pb.Update{update}}}})
		}
		if !mute && !synced && (!f.syncLate || leaf == "" || time.Since(f.born) >= 30*time.Second) {
			synced = true
			receive(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(sub.GetSampleInterval())):
		}
	}
}

type reading struct {
	*metrics.Snapshot
	failed string // the parts, with their reasons
	err    error
}

func (r reading) one(f metrics.Family) (metrics.Sample, bool) {
	for s := range r.Samples(f) {
		return s, true
	}
	return metrics.Sample{}, false
}

// inTime runs a test on a fake clock. Its read waits, and then scrapes.
func inTime(t *testing.T, o Options, test func(t *testing.T, f *fake, read func(after time.Duration) reading)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{born: time.Now(), refusal: failure.Unsupported}
		c := New(f, o)
		defer c.Close()
		test(t, f, func(after time.Duration) reading {
			time.Sleep(after)
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
			defer cancel()
			r := reading{Snapshot: new(metrics.Snapshot)}
			results, err := c.Collect(ctx, r.Snapshot)
			for _, part := range results {
				if part.Err != nil {
					r.failed += fmt.Sprintf("%s:%s ", part.Name, failure.ReasonOf(part.Err))
				}
			}
			r.err = err
			synctest.Wait()
			return r
		})
	})
}

func TestRatesAreRightWhenTheIntervalsDiffer(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		last, _ := read(0).one(metrics.PFCPauseReceivedFrames)
		for range 20 {
			r := read(13 * time.Second)
			now, _ := r.one(metrics.PFCPauseReceivedFrames)
			if rate := (now.Value - last.Value) / now.Time.Sub(last.Time).Seconds(); rate != 1000 || r.failed != "" {
				t.Errorf("rate %v, failed %q", rate, r.failed)
			}
			last = now
		}
		if f.logins != 1 || len(f.requests) != 8 {
			t.Errorf("%d logins and the subscriptions %q", f.logins, f.requests)
		}
	})
}

func TestASilentDeviceGivesNoOldNumbers(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		read(0)
		f.change(func() { f.mute = "/" })
		if s, ok := read(25 * time.Second).one(metrics.PFCPauseReceivedFrames); !ok || !s.Time.Equal(f.born) {
			t.Errorf("after two lost samples: %+v", s)
		}
		for range 3 {
			if r := read(8 * time.Second); r.err == nil || failure.ReasonOf(r.err) != failure.Timeout || r.Len() != 0 {
				t.Errorf("%d series, and error %v", r.Len(), r.err)
			}
		}
		f.change(func() { f.mute = "" })
		for range 4 { // the slow subscriptions are opened again one by one
			read(30 * time.Second)
		}
		if r := read(0); r.err != nil || r.failed != "" {
			t.Errorf("afterwards: %v, %s", r.err, r.failed)
		}
	})
}

func TestOneStreamCostsOnlyItsPart(t *testing.T) {
	for name, c := range map[string]struct {
		fault  func(*fake)
		failed string
		most   int // subscriptions in 20 minutes
	}{
		"refused": {func(f *fake) { f.refuse = "/priorities" }, "counters:unsupported ", 4},
		"ended":   {func(f *fake) { f.refuse, f.refusal = "/priorities", failure.Connect }, "counters:connect ", 9},
		"silent":  {func(f *fake) { f.mute = "/priorities" }, "counters:timeout ", 9},
	} {
		inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
			read(0)
			f.change(func() { c.fault(f) })
			read(time.Minute)
			for range 40 {
				r := read(30 * time.Second)
				_, pause := r.one(metrics.PFCPauseReceivedFrames)
				if _, marks := r.one(metrics.ECNMarkedPackets); r.err != nil || r.failed != c.failed || pause || !marks {
					t.Fatalf("%s: error %v, failed %q:\n%s", name, r.err, r.failed, golden.Series(t, r.Snapshot))
				}
			}
			if tries := len(f.requests) - 7; tries > c.most || f.logins != 1 {
				t.Errorf("%s: %d subscriptions and %d logins", name, tries, f.logins)
			}
			f.change(func() { f.mute, f.refuse = "", "" })
			if read(time.Hour); read(time.Second).failed != "" {
				t.Errorf("%s: the part does not recover", name)
			}
		})
	}
}

func TestASlowStreamThatFallsSilentFailsAndIsOpenedAgain(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		read(0)
		f.change(func() { f.mute = "/system" })
		asked := len(f.requests)
		if r := read(16 * time.Minute); r.err != nil || r.failed != "version:timeout " || len(f.requests) != asked+1 {
			t.Errorf("error %v, failed %q, and the new subscriptions %q", r.err, r.failed, f.requests[asked:])
		}
		f.change(func() { f.mute = "" })
		r := read(6 * time.Minute)
		if info, _ := r.one(metrics.DeviceInfo); r.failed != "" || info.Labels.Hostname == "" {
			t.Errorf("afterwards: failed %q, and %+v", r.failed, info)
		}
	})
}

func TestARefusedPasswordEndsTheSession(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		read(0)
		f.change(func() { f.refuse, f.refusal = "/queues", failure.Auth })
		if read(15 * time.Second); f.logins != 2 {
			t.Errorf("%d logins", f.logins)
		}
	})
}

func TestADeviceThatRefusesEverythingIsDown(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		f.refuse = "/"
		if r := read(0); r.err == nil || failure.ReasonOf(r.err) != failure.Unsupported || time.Since(f.born) > 0 {
			t.Errorf("error %v after %v", r.err, time.Since(f.born))
		}
	})
}

func TestTheFirstSampleMayFollowTheSync(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		f.syncFirst = true
		if r := read(0); r.err != nil || r.failed != "" {
			t.Errorf("error %v, failed %q", r.err, r.failed)
		}
	})
}

func TestAFirstSampleThatOutlastsTheScrapeIsNotCalledWhole(t *testing.T) {
	inTime(t, Options{}, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		f.syncLate = true
		if r := read(0); r.err != nil || !strings.Contains(r.failed, "counters:timeout") || r.Len() < 4 {
			t.Errorf("%d series, error %v, failed %q", r.Len(), r.err, r.failed)
		}
		if r := read(10 * time.Second); r.err != nil || r.failed != "" {
			t.Errorf("later: error %v, failed %q", r.err, r.failed)
		}
	})
}

func TestPartsThatAreOffAreNotAskedFor(t *testing.T) {
	var o Options
	o.Disabled = []string{parts.Queues}
	inTime(t, o, func(t *testing.T, f *fake, read func(time.Duration) reading) {
		if r := read(0); r.failed != "" || slices.ContainsFunc(f.requests, func(p string) bool { return strings.Contains(p, "/queues") }) {
			t.Errorf("failed %q, asked for %q", r.failed, f.requests)
		}
	})
}

func TestOpenConfigSaysThatItLacksPFC(t *testing.T) {
	for want, off := range map[string][]string{"counters:unsupported": nil, "": {parts.Counters}} {
		o := Options{Vendor: "openconfig"}
		o.Disabled = off
		inTime(t, o, func(t *testing.T, _ *fake, read func(time.Duration) reading) {
			r := read(0)
			if _, marks := r.one(metrics.ECNMarkedPackets); r.err != nil || strings.TrimSpace(r.failed) != want || !marks {
				t.Errorf("with %v off: error %v, failed %q", off, r.err, r.failed)
			}
		})
	}
}

func TestTheVendorOfACapturedNXOSIsOpenConfig(t *testing.T) {
	var has pb.CapabilityResponse
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(golden.Read(t, golden.Samples(t, "gnmi/nxos_capabilities.json"))), &fields); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf(`{"supported_models": %s, "supported_encodings": %s}`, fields["supported_models"], fields["supported_encodings"])
	if err := protojson.Unmarshal([]byte(text), &has); err != nil || len(has.GetSupportedModels()) != 32 {
		t.Fatalf("%d models: %v", len(has.GetSupportedModels()), err)
	}
	if v := choose("", &has); v.name != "openconfig" || v.encoding(&has) != pb.Encoding_JSON {
		t.Errorf("%s with %v", v.name, v.encoding(&has))
	}
	if v := choose("srlinux", &has); v.name != "srlinux" || v.encoding(&has) != pb.Encoding_PROTO {
		t.Errorf("with a vendor given: %s with %v", v.name, v.encoding(&has))
	}
}
