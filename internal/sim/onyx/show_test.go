package onyx

import (
	"strings"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/sim/model"
	"github.com/roce-exporter/roce_exporter/internal/sim/scenario"
)

// The simulator shares its CPUs with the exporter that a benchmark measures.
func BenchmarkCounters(b *testing.B) {
	d := scenario.Uniform(1, 64, 0).Devices[0]
	d.Clock = &model.Clock{Now: time.Now, Boot: time.Now().Add(-time.Hour)}
	for _, p := range d.Ports() {
		p.Name = PortName(p.Slot, p.Split)
	}
	var text, out []byte
	for b.Loop() {
		text = show(text[:0], d, strings.Fields("interfaces ethernet 1/32 counters roce"))
		out = appendCRLF(out[:0], text)
	}
}
