package metrics

import (
	"math/bits"
	"slices"
)

// An index is a hash table of positions in Snapshot.series, counted from 1. Go's
// map would copy each identity, which makes it ten times the size and, for a
// table that is filled once and thrown away, the main cost of a reading.
type index []int32

// findOrAppend returns the series with that identity, or else adds it and returns nil.
func (s *Snapshot) findOrAppend(id *identity, v Value) *series {
	if 2*len(s.series) >= len(s.index) {
		s.grow()
	}
	cell := s.cell(id)
	if *cell != 0 {
		return &s.series[*cell-1]
	}
	s.series = append(s.series, series{*id, v})
	*cell = int32(len(s.series))
	return nil
}

// grow makes room up to the next power of two, with an index that stays half empty.
func (s *Snapshot) grow() {
	room := max(8, 1<<bits.Len(uint(len(s.series))))
	s.series, s.index = slices.Grow(s.series, room-len(s.series)), make(index, 2*room)
	for i := range s.series {
		*s.cell(&s.series[i].identity) = int32(i + 1)
	}
}

// cell returns the cell that holds the identity, or the empty one where it belongs.
func (s *Snapshot) cell(id *identity) *int32 {
	for at := id.hash(); ; at++ {
		cell := &s.index[at&uint64(len(s.index)-1)]
		if *cell == 0 || s.series[*cell-1].identity == *id {
			return cell
		}
	}
}

func (id *identity) hash() uint64 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	h := uint64(id.family)
	for i := 0; i < maxLabels; i += 2 {
		high, low := bits.Mul64(h*golden^(uint64(id.labels[i])<<32|uint64(id.labels[i+1])), golden)
		h = high ^ low
	}
	return h
}
