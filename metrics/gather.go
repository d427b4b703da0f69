package metrics

import (
	"cmp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Gather implements prometheus.Gatherer. It never fails; see Err.
func (s *Snapshot) Gather() ([]*dto.MetricFamily, error) {
	var families []*dto.MetricFamily
	for rest := s.sorted(); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].family == rest[0].family {
			n++
		}
		families = append(families, s.gatherFamily(rest[:n]))
		rest = rest[n:]
	}
	return families, nil
}

// sorted returns the exported series by family name, then by label values.
func (s *Snapshot) sorted() []series {
	order := make([]uint32, len(s.texts))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return strings.Compare(s.texts[a], s.texts[b]) })
	rank := make([]int, len(s.texts))
	for position, n := range order {
		rank[n] = position
	}

	sorted := slices.AppendSeq(make([]series, 0, len(s.series)), s.exported())
	slices.SortFunc(sorted, func(a, b series) int {
		if a.family != b.family {
			return cmp.Compare(a.family, b.family)
		}
		for i, n := range a.labels {
			if n != b.labels[i] {
				return cmp.Compare(rank[n], rank[b.labels[i]])
			}
		}
		return 0
	})
	return sorted
}

// gatherFamily allocates per family and not per series, since a large fabric
// has 100,000 series in every round of scrapes.
func (s *Snapshot) gatherFamily(members []series) *dto.MetricFamily {
	sc := byRank[members[0].family]
	name, help := sc.name, sc.help
	family := &dto.MetricFamily{Name: &name, Help: &help, Metric: make([]*dto.Metric, len(members))}

	var counters []dto.Counter
	var gauges []dto.Gauge
	if strings.HasSuffix(name, "_total") {
		family.Type, counters = dto.MetricType_COUNTER.Enum(), make([]dto.Counter, len(members))
	} else {
		family.Type, gauges = dto.MetricType_GAUGE.Enum(), make([]dto.Gauge, len(members))
	}

	type pairKey struct{ slot, text uint32 }
	shared := make(map[pairKey]*dto.LabelPair)
	pairs := make([]*dto.LabelPair, 0, len(members)*len(sc.labels))
	slab := make([]dto.Metric, len(members))
	values := make([]float64, len(members))
	for i, sr := range members {
		first := len(pairs)
		for slot, n := range sr.labels {
			if n == 0 {
				continue
			}
			key := pairKey{uint32(slot), n}
			pair := shared[key]
			if pair == nil {
				pair = &dto.LabelPair{Name: new(sc.labels[slot].name), Value: new(s.texts[n])}
				shared[key] = pair
			}
			pairs = append(pairs, pair)
		}
		m := &slab[i]
		m.Label = slices.Clip(pairs[first:])
		values[i] = sr.value.float()
		if counters != nil {
			counters[i].Value, m.Counter = &values[i], &counters[i]
		} else {
			gauges[i].Value, m.Gauge = &values[i], &gauges[i]
		}
		family.Metric[i] = m
	}
	return family
}
