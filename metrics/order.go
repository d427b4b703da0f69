package metrics

import (
	"iter"
	"slices"
	"strings"
)

// byFamily yields the families in order of name, each with the positions of its
// exported series in order of label values.
func (s *Snapshot) byFamily() iter.Seq2[*schema, []int32] {
	return func(yield func(*schema, []int32) bool) {
		for rest := s.sorted(); len(rest) > 0; {
			family, n := s.series.at(rest[0]).family, 1
			for n < len(rest) && s.series.at(rest[n]).family == family {
				n++
			}
			if !yield(byRank[family], rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// sorted is a radix sort: by the last label first, and by family last.
func (s *Snapshot) sorted() []int32 {
	order, labels := make([]int32, 0, s.series.len), 0
	for i, sr := range s.exported() {
		order, labels = append(order, i), max(labels, len(byRank[sr.family].labels))
	}
	rank := s.textRanks()
	keys, next := make([]int32, s.series.len), make([]int32, len(order))
	starts := make([]int32, max(len(rank), len(byRank))+1)
	for slot := labels - 1; slot >= -1; slot-- {
		clear(starts)
		for _, i := range order {
			if sr := s.series.at(i); slot >= 0 {
				keys[i] = rank[sr.labels[slot]]
			} else {
				keys[i] = int32(sr.family)
			}
			starts[keys[i]+1]++
		}
		for key := 1; key < len(starts); key++ {
			starts[key] += starts[key-1]
		}
		for _, i := range order {
			next[starts[keys[i]]] = i
			starts[keys[i]]++
		}
		order, next = next, order
	}
	return order
}

// textRanks returns the place of each text in their sorted order.
func (s *Snapshot) textRanks() []int32 {
	order := make([]uint32, max(1, len(s.texts)))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return strings.Compare(s.text(a), s.text(b)) })
	rank := make([]int32, len(order))
	for place, n := range order {
		rank[n] = int32(place)
	}
	return rank
}
