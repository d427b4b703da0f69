package fabric

import (
	"cmp"
	"slices"
)

// The causes of a pause tree.
const (
	causeStuckNIC     = "stuck_nic"
	causeSlowReceiver = "slow_receiver"
	causeCongested    = "congested_port"
	causeBeyond       = "unmonitored_neighbor"
	causeSwitch       = "switch_buffer"
	causeCycle        = "cycle"
)

// saturatedMarks is the share of packets marked that shows a queue beyond the
// reach of ECN. In a fabric that ECN keeps in hand, a few percent are marked.
const saturatedMarks = 0.2

// An origin is where a pause tree starts.
type origin struct {
	cause      string
	confidence string
	at         *end
	roots      []*edge
}

// A search gives every paused link to the origin that best explains it. A link
// into a switch is explained by a paused link out of it; hosts forward nothing.
type search struct {
	*graph
	origins []*origin
	// waiting holds, for each switch, the paused links into it that have no origin yet.
	waiting map[*node][]*edge
	// followed holds the links that count: the active ones, and faint ones that explain them.
	followed map[*edge]bool
}

func (g *graph) storms() []Finding {
	s := &search{graph: g, waiting: map[*node][]*edge{}, followed: map[*edge]bool{}}
	s.chooseEdges()

	// The worst origins take their victims first.
	var stalled, moving []*edge
	for _, e := range g.edges {
		if !s.followed[e] {
			continue
		}
		switch o := s.deadEnd(e); {
		case o == nil:
			s.waiting[e.to.node] = append(s.waiting[e.to.node], e)
		case e.stalled:
			stalled = append(stalled, e)
		default:
			moving = append(moving, e)
		}
	}
	s.spread(slices.Concat(stalled, s.deadlocks()))
	s.spread(moving)

	// Downstream first, so that each switch is judged after those that it waits for.
	for _, component := range components(g, func(e *edge) bool { return s.followed[e] }) {
		slices.SortStableFunc(component, func(a, b *node) int { return cmp.Compare(s.suspicion(b), s.suspicion(a)) })
		for _, n := range component {
			s.explain(n)
		}
	}

	findings := make([]Finding, len(s.origins))
	for i, o := range s.origins {
		findings[i] = describe(o, g.priority)
	}
	return findings
}

// chooseEdges follows active links, and a faint one where nothing else explains a
// switch: many senders to one slow port are each paused more than that port is.
func (s *search) chooseEdges() {
	queue := filter(s.edges, func(e *edge) bool { return e.active() })
	for _, e := range queue {
		s.followed[e] = true
	}
	checked := map[*node]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		if in.to == nil || in.to.node.isHost() || checked[in.to.node] {
			continue
		}
		n := in.to.node
		checked[n] = true
		onward := filter(s.out[n], func(out *edge) bool { return !turnsBack(in, out) })
		if len(onward) == 0 || slices.ContainsFunc(onward, func(e *edge) bool { return s.followed[e] }) || s.fullPort(n) != nil {
			continue
		}
		strongest := slices.MaxFunc(onward, byRatio)
		s.followed[strongest], queue = true, append(queue, strongest)
	}
}

func byRatio(a, b *edge) int { return cmp.Compare(a.ratio, b.ratio) }

// deadEnd starts an origin at a link that leads to a host, or to nobody known.
func (s *search) deadEnd(e *edge) *origin {
	o := &origin{confidence: high, at: e.to}
	switch {
	case e.to == nil:
		o.cause, o.at, o.confidence = causeBeyond, e.from, medium
	case !e.to.node.isHost():
		return nil
	case e.stalled:
		o.cause = causeStuckNIC
	default:
		o.cause = causeSlowReceiver
	}
	if !e.timed && e.event == "" {
		o.confidence = medium
	}
	s.start(o, []*edge{e})
	return o
}

func (s *search) start(o *origin, roots []*edge) {
	s.origins, o.roots = append(s.origins, o), roots
	for _, e := range roots {
		e.owner = o
	}
}

// spread hands out, nearest first, the links that wait for the given ones.
func (s *search) spread(queue []*edge) {
	for ; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, s.adopt(queue[0], func(in, out *edge) bool { return !turnsBack(in, out) && !turnsUp(in, out) })...)
	}
}

// adopt gives to the owner of out the waiting links that can be waiting for it.
func (s *search) adopt(out *edge, canWait func(in, out *edge) bool) (adopted []*edge) {
	if out.from == nil {
		return nil
	}
	n := out.from.node
	s.waiting[n] = slices.DeleteFunc(s.waiting[n], func(in *edge) bool {
		if in.owner == nil && canWait(in, out) {
			in.owner, adopted = out.owner, append(adopted, in)
		}
		return in.owner != nil
	})
	out.children = append(out.children, adopted...)
	return adopted
}

// turnsBack reports whether out leads to where in comes from, over the same link
// or a parallel one. The two directions have separate queues.
func turnsBack(in, out *edge) bool {
	return in.from != nil && out.to != nil && in.from.node == out.to.node
}

// turnsUp reports whether traffic would have to come down and go up again, which
// it does only around a failed link.
func turnsUp(in, out *edge) bool {
	tier := out.from.node.tier
	return in.from != nil && out.to != nil && in.from.node.tier > tier && out.to.node.tier > tier
}

// suspicion orders switches that pause each other: which is likeliest to have begun?
func (s *search) suspicion(n *node) int {
	switch {
	case !n.seen():
		return 1
	case s.fullPort(n) != nil:
		return 2
	}
	return 0
}

// explain finds an origin for what still waits at a switch.
func (s *search) explain(n *node) {
	if n.isHost() || !slices.ContainsFunc(s.in[n], func(e *edge) bool { return s.followed[e] }) {
		return
	}
	full := s.fullPort(n)
	if full == nil {
		for _, out := range s.out[n] {
			if out.owner != nil {
				s.spread(s.adopt(out, func(in, out *edge) bool { return !turnsBack(in, out) }))
			}
		}
	}
	rest := filter(s.waiting[n], func(e *edge) bool { return e.owner == nil })
	s.waiting[n] = nil
	if len(rest) == 0 {
		// Another origin explains the pause here, but a queue this deep has one of its own.
		if full != nil && full.marks.value >= saturatedMarks*full.rocePackets[sent].value && full.rocePackets[sent].value > 0 {
			s.start(&origin{cause: causeCongested, confidence: low, at: full}, nil)
		}
		return
	}

	worst := slices.MaxFunc(rest, byRatio)
	o := &origin{cause: causeSwitch, confidence: low, at: worst.to}
	if !n.seen() {
		o.cause, o.confidence, o.at = causeBeyond, medium, worst.from
	} else if full != nil {
		o.cause, o.confidence, o.at = causeCongested, high, full
	} else if marking := s.mostMarked(n); marking != nil && !worst.stalled {
		o.cause, o.at = causeCongested, marking
	}
	s.start(o, rest)
	s.spread(rest)
}

// fullPort returns a port that sends at the full rate and is not paused: of
// several, the one that marks most.
func (s *search) fullPort(n *node) *end {
	return s.bestPort(n, func(e *end) bool {
		return e.speed.value > 0 && e.roceBytes[sent].value > 0 && e.roceBytes[sent].value+e.otherBytes[sent].value >= fullShare*e.speed.value
	})
}

func (s *search) mostMarked(n *node) *end {
	return s.bestPort(n, func(e *end) bool { return e.marks.value > 0 })
}

func (s *search) bestPort(n *node, fits func(*end) bool) (best *end) {
	if !n.seen() {
		return nil
	}
	for _, e := range n.ends {
		if !fits(e) || slices.ContainsFunc(s.out[n], func(out *edge) bool { return out.from == e && out.active() }) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(e.marks.value, best.marks.value), cmp.Compare(e.roceBytes[sent].value, best.roceBytes[sent].value)) > 0 {
			best = e
		}
	}
	return best
}
