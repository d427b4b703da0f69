// Package cumulus reads a switch over SSH.
package cumulus

import (
	"context"
	"errors"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/device"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// Parts returns the names of the parts of a reading.
func Parts() []string { return []string{"counters", "qos", "watchdog", "buffers", "interfaces", "dcb", "lldp", "version"} }

// A Collector reads one switch.
type Collector struct {
	runner  device.Runner
	options collectors.Options
}

// New returns a Collector for the switch that r reaches.
func New(r device.Runner, o collectors.Options) *Collector {
	return &Collector{runner: r, options: o.WithDefaults()}
}

// Collect adds one reading to s.
func (c *Collector) Collect(context.Context, *metrics.Snapshot) ([]collectors.Result, error) {
	return nil, errors.ErrUnsupported
}
