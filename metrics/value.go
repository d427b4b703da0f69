package metrics

import (
	"math"
	"math/bits"
)

// A Value is a number as the device gave it, with its unit. The zero Value is
// absent: a Snapshot leaves it out.
type Value struct {
	n    uint64
	unit unit
}

type unit uint8

const (
	absent unit = iota
	count
	microseconds
	float // n holds the bits of a float64
)

// Count is a number of frames, packets, bytes or events. Drivers report a
// counter that they could not read as 2^64-1, so that number is absent.
func Count(n uint64) Value { return whole(n, count) }

// Microseconds is a duration, exported in seconds. As with Count, 2^64-1 is absent.
func Microseconds(n uint64) Value { return whole(n, microseconds) }

func whole(n uint64, u unit) Value {
	if n == math.MaxUint64 {
		return Value{}
	}
	return Value{n, u}
}

// Float is a ratio, a signed setting or another number that is already in base
// units. NaN is absent.
func Float(f float64) Value {
	if math.IsNaN(f) {
		return Value{}
	}
	return Value{math.Float64bits(f), float}
}

// Bool is 1 for true and 0 for false.
func Bool(b bool) Value {
	if b {
		return Count(1)
	}
	return Count(0)
}

// Times scales a value: 4 for a count of words, 1000 for milliseconds given to
// Microseconds. A product that does not fit in 64 bits is absent.
func (v Value) Times(factor uint64) Value {
	if v.unit == float {
		return Float(v.float() * float64(factor))
	}
	overflow, n := bits.Mul64(v.n, factor)
	if overflow != 0 {
		return Value{}
	}
	return whole(n, v.unit)
}

// Plus adds a disjoint counter of the same unit. A sum with an absent part is
// absent, since the rest alone would look like a counter reset.
func (v Value) Plus(w Value) Value {
	if v.unit != w.unit {
		return Value{}
	}
	if v.unit == float {
		return Float(v.float() + w.float())
	}
	n, overflow := bits.Add64(v.n, w.n, 0)
	if overflow != 0 {
		return Value{}
	}
	return whole(n, v.unit)
}

func (v Value) float() float64 {
	switch v.unit {
	case microseconds:
		return float64(v.n) / 1e6
	case float:
		return math.Float64frombits(v.n)
	default:
		return float64(v.n)
	}
}
