package metrics

import "iter"

const pageSize = 128

// A list holds series in pages, and so grows without copying. A slice would leave
// behind three times its final size as garbage in every reading.
type list struct {
	pages []*[pageSize]series
	len   int32
}

func (l *list) at(i int32) *series { return &l.pages[uint32(i)/pageSize][uint32(i)%pageSize] }

func (l *list) append(sr series) {
	if int(l.len) == len(l.pages)*pageSize {
		l.pages = append(l.pages, new([pageSize]series))
	}
	*l.at(l.len) = sr
	l.len++
}

func (l *list) all() iter.Seq2[int32, *series] {
	return func(yield func(int32, *series) bool) {
		for i := range l.len {
			if !yield(i, l.at(i)) {
				return
			}
		}
	}
}

// remove drops the series of a family, and keeps the order of the rest.
func (l *list) remove(family uint16) {
	kept := int32(0)
	for _, sr := range l.all() {
		if sr.family != family {
			*l.at(kept) = *sr
			kept++
		}
	}
	l.len = kept
}
