// Package collectors holds what the collectors of all platforms take and give.
//
// Each platform has a package below this one, whose Collector reads one device:
//
//	Collect(ctx context.Context, s *metrics.Snapshot) ([]collectors.Result, error)
//
// Collect adds what it read to s, returns by the deadline of ctx, and is called
// by one goroutine at a time. Its error means that the device gave no counters
// at all. A smaller failure is in the Result of the part that failed.
package collectors

import (
	"log/slog"
	"time"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// Options are the settings of a target that every platform honours. The zero
// value reads everything, with the usual priorities.
type Options struct {
	// Classes applies where the device does not tell its own.
	Classes metrics.Classes
	// KeepInterface chooses the interfaces to read. Nil keeps all.
	KeepInterface func(name string) bool
	// Disabled names the parts that are not to be read.
	Disabled []string
	// AllQueues asks a switch for traffic and buffer series of every queue,
	// and not only for those of the RoCE and CNP classes.
	AllQueues bool
	// SlowInterval is how long facts such as version, neighbours and QoS
	// settings are kept. Counters are never kept. The default is 5 minutes.
	SlowInterval time.Duration
	// Logger takes remarks that are not failures. Nil discards them.
	Logger *slog.Logger
}

// WithDefaults returns the options with every unset field filled in.
func (o Options) WithDefaults() Options {
	if len(o.Classes.RoCE) == 0 {
		o.Classes = metrics.DefaultClasses()
	}
	if o.KeepInterface == nil {
		o.KeepInterface = func(string) bool { return true }
	}
	if o.SlowInterval <= 0 {
		o.SlowInterval = 5 * time.Minute
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	return o
}

// A Result is the outcome of one named part of a reading, such as "counters"
// or "version". For a slow fact, it is the outcome of the last refresh.
type Result struct {
	Name     string
	Duration time.Duration
	Err      error
}
