package metrics

import "math/bits"

// An index is a hash table of positions in Snapshot.series, counted from 1. Go's
// map would copy each identity, which makes it ten times the size and, for a
// table that is filled once and thrown away, the main cost of a reading.
type index []int32

// findOrAppend returns the series with that identity, or else adds it and returns nil.
func (s *Snapshot) findOrAppend(id *identity, v Value) *series {
	if 2*int(s.series.len) >= len(s.index) {
		s.reindex()
	}
	cell := s.cell(id)
	if *cell != 0 {
		return s.series.at(*cell - 1)
	}
	s.series.append(series{*id, v})
	*cell = s.series.len
	return nil
}

// reindex makes an index that is less than half full. Its size is a power of
// four, since each step hashes every series again.
func (s *Snapshot) reindex() {
	s.index = make(index, max(64, 1<<((bits.Len(uint(2*s.series.len))+1)&^1)))
	for i, sr := range s.series.all() {
		*s.cell(&sr.identity) = i + 1
	}
}

// cell returns the cell that holds the identity, or the empty one where it belongs.
func (s *Snapshot) cell(id *identity) *int32 {
	for at := id.hash(); ; at++ {
		cell := &s.index[at&uint64(len(s.index)-1)]
		if *cell == 0 || s.series.at(*cell-1).identity == *id {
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
