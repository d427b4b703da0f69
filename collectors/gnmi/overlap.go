package gnmi

import (
	"slices"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/internal/failure"
)

// An overlap is a stream whose path lies below that of another, as Junos's PFC and queue counters do.
// That the device then sends them twice is not assumed. The inner subscription is closed only if the first
// sample of the outer one had as many of its values. Once opened again, it stays.
type overlap struct {
	inner   *stream
	element string // the last of the inner path
	carried int    // the inner values in the outer stream's first sample
}

// nest gives each stream its overlap.
func nest(streams []*stream) {
	for _, inner := range streams {
		for _, outer := range streams {
			if path := inner.paths[0]; len(inner.paths) == 1 && inner.interval == outer.interval && strings.HasPrefix(path, outer.paths[0]+"/") {
				outer.overlap = overlap{inner: inner, element: path[strings.LastIndexByte(path, '/')+1:]}
			}
		}
	}
}

// holds reports whether a path leads through the inner stream's, in any module.
func (o *overlap) holds(path *pb.Path) bool {
	return slices.ContainsFunc(path.GetElem(), func(e *pb.PathElem) bool {
		module, ok := strings.CutSuffix(e.GetName(), o.element)
		return ok && (module == "" || strings.HasSuffix(module, ":"))
	})
}

// split parts a notification into the stream's own values and the inner stream's. Either may be nil.
func (o *overlap) split(n *pb.Notification) (own, inner *pb.Notification) {
	if o.inner == nil {
		return n, nil
	}
	isInner := func(u *pb.Update) bool { return o.holds(u.GetPath()) }
	isOwn := func(u *pb.Update) bool { return !isInner(u) }
	switch updates := n.GetUpdate(); {
	case o.holds(n.GetPrefix()):
		return nil, n
	case !slices.ContainsFunc(updates, isInner):
		return n, nil
	case !slices.ContainsFunc(updates, isOwn):
		return nil, n
	default:
		return &pb.Notification{Prefix: n.GetPrefix(), Delete: n.GetDelete(), Update: slices.DeleteFunc(slices.Clone(updates), isInner)},
			&pb.Notification{Prefix: n.GetPrefix(), Update: slices.DeleteFunc(slices.Clone(updates), isOwn)}
	}
}

// carry takes in the inner stream's values that came by the outer one.
func (ss *session) carry(outer *stream, n *pb.Notification, now time.Time) {
	known, err := ss.store.Apply(n, now, now.Add(life(outer.interval)))
	if !outer.synced {
		outer.carried += known
	}
	if outer.inner.resting {
		outer.inner.hear(now, known, err)
	}
}

// rest closes the subscriptions whose whole first sample came by another too.
func (ss *session) rest() {
	for _, outer := range ss.streams {
		if in := outer.inner; in != nil && outer.synced && outer.live() && in.synced && in.live() && in.first == outer.carried && in.first > 0 {
			in.resting = true
			in.cancel()
		}
	}
}

// endResting ends the resting streams of the parts that have lost a value, which their own subscription may yet bring.
func (ss *session) endResting(parts []string) {
	for _, st := range ss.streams {
		if st.resting && st.ended == nil && slices.Contains(parts, st.part) {
			st.ended = failure.New(failure.Timeout, "some of its values have stopped coming").WithCure("wait for the next scrape")
		}
	}
}

// end notes why a stream's subscription has ended. One that rests ends with the one that carries it.
func (st *stream) end(err error) {
	if !st.resting {
		st.ended = err
	}
	if st.inner != nil && st.inner.resting {
		st.inner.ended = err
	}
}
