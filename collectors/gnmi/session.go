package gnmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
	parser "github.com/roce-exporter/roce_exporter/parsers/gnmi"
)

// A session is the subscriptions of one login, and the values that they brought.
type session struct {
	client   Client
	options  Options
	encoding pb.Encoding
	began    time.Time
	running  sync.WaitGroup
	changed  chan struct{} // has a token when a stream may have become ready

	mu      sync.Mutex
	store   parser.Store
	streams []*stream
}

// A stream is the state of one subscription.
type stream struct {
	group
	interval time.Duration
	cancel   context.CancelFunc
	backoff  failure.Backoff

	opened time.Time
	heard  time.Time // when it last brought a known leaf
	synced bool      // the device has sent every value once
	ended  error
	// earlier is why it was opened anew, and stands until it works.
	earlier error
	// fault is the last value that could not be read.
	fault   error
	faultAt time.Time

	overlap
	first   int  // the known leaves of its first sample
	resting bool // its subscription is closed, because another carries its values
}

// settling is how long a device may take over sending a sample.
const settling = 2 * time.Second

// life is how long a value is good: two samples may be lost or late.
func life(interval time.Duration) time.Duration { return 3*interval + settling }

func start(client Client, o Options, has *pb.CapabilityResponse) *session {
	v := choose(o.Vendor, has)
	ss := &session{client: client, options: o, encoding: v.encoding(has), began: time.Now(), changed: make(chan struct{}, 1)}
	o.Logger.Debug("Subscribing by gNMI", "vendor", v.name, "encoding", ss.encoding)
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for _, g := range v.groups {
		if slices.Contains(o.Disabled, g.part) {
			continue
		}
		st := &stream{group: g, interval: o.SampleInterval}
		if g.kind == facts {
			st.interval = max(o.SlowInterval, o.SampleInterval)
		}
		ss.streams = append(ss.streams, st)
	}
	nest(ss.streams)
	for _, st := range ss.streams {
		ss.open(st)
	}
	return ss
}

func (ss *session) open(st *stream) {
	ctx, cancel := context.WithCancel(context.Background())
	st.cancel, st.opened = cancel, time.Now()
	ss.running.Go(func() {
		var err error
		defer func() {
			// No scrape's guard covers this goroutine, and one device must not end the process.
			if p := recover(); p != nil {
				err = fmt.Errorf("bug in the exporter: %v", p)
			}
			cancel()
			ss.mu.Lock()
			defer ss.mu.Unlock()
			st.end(cmp.Or(err, errors.New("the subscription ended")))
			ss.wake()
		}()
		err = ss.client.Subscribe(ctx, st.request(ss.encoding, st.interval), func(r *pb.SubscribeResponse) { ss.receive(st, r) })
	})
}

func (ss *session) receive(st *stream, r *pb.SubscribeResponse) {
	now := time.Now()
	ss.mu.Lock()
	defer ss.mu.Unlock()
	own, inner := st.split(r.GetUpdate())
	known, err := ss.store.Apply(own, now, now.Add(life(st.interval)))
	if inner != nil {
		ss.carry(st, inner, now)
	}
	if r.GetSyncResponse() || known > 0 && st.heard.IsZero() {
		ss.wake()
	}
	if st.hear(now, known, err); !st.synced {
		st.first += known
	}
	if r.GetSyncResponse() {
		st.synced = true
		ss.rest()
	}
}

func (st *stream) hear(now time.Time, known int, fault error) {
	if known > 0 {
		st.heard = now
	}
	if fault != nil {
		st.fault, st.faultAt = fault, now
	}
}

func (ss *session) wake() {
	select {
	case ss.changed <- struct{}{}:
	default:
	}
}

// live reports whether the stream has brought values lately.
func (st *stream) live() bool { return st.ended == nil && time.Since(st.heard) <= life(st.interval) }

// counting reports whether counters are coming in, or none were asked for.
func (ss *session) counting() bool {
	return slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.kind == counters && st.live() }) ||
		!slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.kind == counters || st.ended != nil })
}

// starting reports whether counters may yet begin to come.
func (ss *session) starting() bool {
	return time.Since(ss.began) < life(ss.options.SampleInterval) &&
		slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.kind == counters && st.ended == nil })
}

// dead reports whether only a new login can help.
func (ss *session) dead() bool {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return !ss.counting() && !ss.starting() ||
		slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.ended != nil && failure.ReasonOf(st.ended) == failure.Auth })
}

// await waits until a new session has every value once, or has had time enough.
func (ss *session) await(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, ss.began.Add(life(ss.options.SampleInterval)))
	defer cancel()
	for !ss.ready() {
		select {
		case <-ss.changed:
		case <-time.After(settling):
		case <-ctx.Done():
			return
		}
	}
}

func (ss *session) ready() bool {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return !slices.ContainsFunc(ss.streams, func(st *stream) bool {
		// A server may say that it is in sync first, and send its first sample an interval later.
		first := st.kind == counters && st.heard.IsZero() && time.Since(st.opened) < st.interval+settling
		return st.ended == nil && st.earlier == nil && (!st.synced || first)
	})
}

// problem says why the stream's part has failed, or is nil.
func (st *stream) problem() error {
	paths, limit := strings.Join(st.paths, " "), life(st.interval)
	switch {
	case st.ended != nil:
		return fmt.Errorf("%s: %w", paths, st.ended)
	case time.Since(st.faultAt) <= limit:
		return st.fault
	case st.live() && !st.synced && st.kind == counters && time.Since(st.opened) <= limit:
		return failure.New(failure.Timeout, "%s: the first sample is still arriving, so ports may be missing", paths).
			WithCure("wait for the next scrape, or raise the timeout")
	case st.live(), st.synced && st.kind != counters && st.heard.IsZero():
		return nil
	case st.earlier != nil && st.heard.IsZero():
		return st.earlier
	case !st.heard.IsZero():
		return failure.New(failure.Timeout, "%s: the stream has been silent for over %v", paths, limit).
			WithCure("check that the device answers; if it is only slow, raise gnmi.sample_interval")
	case !st.synced:
		return failure.New(failure.Timeout, "%s: no answer to the subscription", paths).
			WithCure("check gnmi.vendor, and that the device's telemetry service runs")
	}
	return failure.New(failure.Unsupported, "%s: the device sends no known value there", paths).
		WithCure("check gnmi.vendor, and that the device's release has the path; if not, read the switch over SSH")
}

func (ss *session) export(s *metrics.Snapshot) (results []collectors.Result, err error) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	o, counting := ss.options, ss.counting()
	if counting {
		ss.store.Export(s, time.Now(), parser.View{Classes: o.Classes, AllQueues: o.AllQueues, Keep: o.KeepInterface, Disabled: o.Disabled})
		ss.endResting(ss.store.Expired())
	}
	for _, st := range ss.streams {
		problem := st.problem()
		if i := slices.IndexFunc(results, func(r collectors.Result) bool { return r.Name == st.part }); i < 0 {
			results = append(results, collectors.Result{Name: st.part, Err: problem})
		} else if problem == nil {
			results[i].Err = nil
		}
		// A refusal is the reason for having no counters only if there is no other.
		if st.kind == counters && problem != nil && (err == nil || failure.ReasonOf(err) == failure.Unsupported && failure.ReasonOf(problem) != failure.Unsupported) {
			err = problem
		}
	}
	if !counting {
		return results, cmp.Or(err, errors.New("the subscriptions ended"))
	}
	if !slices.Contains(o.Disabled, parts.Counters) && !slices.ContainsFunc(ss.streams, func(st *stream) bool { return st.part == parts.Counters }) {
		results = append(results, collectors.Result{Name: parts.Counters, Err: failure.New(failure.Unsupported, "the switch is read by OpenConfig, which has no PFC counters").
			WithCure("set gnmi.vendor if it is one of those known, or read the switch over SSH; to do without PFC, turn the collector `counters` off")})
	}
	ss.store.Identify(s)
	return results, nil
}

// renew reopens a subscription that has ended or fallen silent while others work.
// It takes one at a time, because each sends the password, which may have changed.
func (ss *session) renew() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for i, st := range ss.streams {
		problem := st.problem()
		if problem == nil {
			st.backoff = failure.Backoff{}
			continue
		}
		reason := failure.ReasonOf(problem)
		young := st.ended == nil && time.Since(st.opened) <= life(ss.options.SampleInterval)
		if !ss.counting() || reason == failure.Auth || young || st.live() || st.backoff.Left() > 0 {
			continue
		}
		st.cancel()
		next := &stream{group: st.group, interval: st.interval, backoff: st.backoff, earlier: problem}
		longest := max(ss.options.SlowInterval, st.interval)
		if reason == failure.Unsupported {
			next.backoff.Fail(longest, time.Hour)
		} else {
			next.backoff.Fail(ss.options.SampleInterval, longest)
		}
		ss.streams[i] = next
		ss.open(next)
		return
	}
}

func (ss *session) close() {
	ss.mu.Lock()
	for _, st := range ss.streams {
		st.cancel()
	}
	ss.mu.Unlock()
	ss.running.Wait()
}
