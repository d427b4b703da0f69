package snmp

const (
	// leastAfterSilence is the size below which silence alone does not push
	// later requests: on a lossy path, more requests only lose more.
	leastAfterSilence = 10
	// growAfter is the number of replies after which a larger size is tried again.
	growAfter = 200
)

// A size is the number of values to ask for at once. It follows what the agent
// and the path to it can carry.
type size struct {
	now, most int
	replies   int  // since the last change
	suspect   bool // the last reply came only when less was asked for
}

func newSize(most int) size { return size{now: most, most: most} }

func (s *size) shrink(to int) {
	if to < s.now {
		s.now, s.replies = to, 0
	}
}

// answered notes a reply. One retry is taken for a lost datagram, and two in a
// row for a size that does not get through.
func (s *size) answered(limit int, retried bool) {
	if retried && s.suspect {
		s.shrink(max(limit, leastAfterSilence))
	}
	s.suspect = retried
	if s.replies++; s.replies >= growAfter {
		s.now, s.replies = min(2*s.now, s.most), 0
	}
}

// unanswered notes a request that failed at every size down to twice limit.
func (s *size) unanswered(limit int) {
	// A small request that fails says nothing about size: the device is down.
	if limit < s.now && limit > 2 {
		s.shrink(max(limit, leastAfterSilence))
	}
}
