package snmprec

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/roce-exporter/roce_exporter/device"
)

func TestCompareIsByArc(t *testing.T) {
	dotted := func(arcs []int) string {
		var texts []string
		for _, arc := range arcs {
			texts = append(texts, strconv.Itoa(arc))
		}
		return strings.Join(texts, ".")
	}
	oids := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 10, 11, 19, 100, 101}), 1, 3)
	for seed := range 2000 {
		a, b := oids.Example(2*seed), oids.Example(2*seed+1)
		if got, want := Compare(dotted(a), dotted(b)), slices.Compare(a, b); got != want {
			t.Fatalf("Compare(%v, %v) = %d, want %d", a, b, got, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	const text = "1.3.2|2|-1\n1.3.3|4|a|b\n1.3.4|4x|000a\n1.3.5|4x|6120\n1.3.6|6|1.3.6\n1.3.10|70|18446744073709551615\n"
	want := []device.Variable{
		{OID: "1.3.2", Type: device.Integer, Number: 1<<64 - 1},
		{OID: "1.3.3", Type: device.OctetString, Text: "a|b"},
		{OID: "1.3.4", Type: device.OctetString, Text: "\x00\n"},
		{OID: "1.3.5", Type: device.OctetString, Text: "a "},
		{OID: "1.3.6", Type: device.ObjectID, Text: "1.3.6"},
		{OID: "1.3.10", Type: device.Counter64, Number: 1<<64 - 1},
	}
	got, err := Parse(text)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if diff := cmp.Diff(text, Format(want)); diff != "" {
		t.Error(diff)
	}
	if _, err := Parse("1.3.1|65|1\n1.3.2|65|4294967296\n"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a Counter32 of 33 bits gave %v", err)
	}
}
