package gnmi

import (
	"slices"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
)

// Junos keeps its PFC and queue counters below paths that other groups ask for, and so may send them
// twice. Whether it does is not assumed: the inner subscription is closed once the outer one has been
// seen to carry its values, and is opened again like any other when they stop coming.

// nest finds the streams whose path lies below that of another.
func nest(streams []*stream) {
	for _, inner := range streams {
		for _, outer := range streams {
			if len(inner.paths) == 1 && inner.interval == outer.interval && strings.HasPrefix(inner.paths[0], outer.paths[0]+"/") {
				inner.below = outer.paths[0]
			}
		}
	}
}

// carry credits a notification to the streams below the one that brought it.
func (ss *session) carry(outer *stream, n *pb.Notification, now time.Time, fault error) {
	for _, st := range ss.streams {
		if st.below != outer.paths[0] || !mentions(n, st.paths[0][strings.LastIndexByte(st.paths[0], '/')+1:]) {
			continue
		}
		if st.carried = now; st.resting {
			st.hear(now, 1, fault)
		}
	}
}

// mentions reports whether the path of some value has an element of that name, in any module.
func mentions(n *pb.Notification, name string) bool {
	in := func(path *pb.Path) bool {
		return slices.ContainsFunc(path.GetElem(), func(e *pb.PathElem) bool {
			module, ok := strings.CutSuffix(e.GetName(), name)
			return ok && (module == "" || strings.HasSuffix(module, ":"))
		})
	}
	return in(n.GetPrefix()) || slices.ContainsFunc(n.GetUpdate(), func(u *pb.Update) bool { return in(u.GetPath()) })
}

// rest closes the working subscriptions whose last sample came by another too.
func (ss *session) rest() {
	for i, st := range ss.streams {
		if !st.resting && st.synced && time.Since(st.carried) <= st.interval+settling && st.problem() == nil {
			st.cancel()
			ss.streams[i] = &stream{group: st.group, interval: st.interval, cancel: st.cancel, opened: st.opened, heard: st.carried, synced: true, resting: true}
		}
	}
}
