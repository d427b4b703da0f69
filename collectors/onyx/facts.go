package onyx

import (
	"context"
	"fmt"
	"slices"
	"time"

	parser "github.com/roce-exporter/roce_exporter/parsers/onyx"

	"github.com/roce-exporter/roce_exporter/internal/parts"
)

// mapPorts is how many ports are asked for a lossless priority before the first
// counters. The first may be an uplink that has none.
const mapPorts = 4

// readLabels reads, once, the facts that the first scrape's labels depend on.
func (r *reading) readLabels(ctx context.Context) {
	if r.enabled(parts.Version) && !r.version.Tried() {
		_ = r.readVersion(ctx) // the fact keeps the error
	}
	if !r.enabled(parts.Buffers) || r.mapTried || r.lost != nil || r.nextBuffers() == nil {
		return
	}
	start := time.Now()
	for range mapPorts {
		_ = r.readBuffers(ctx)
		if r.mapKnown || r.lost != nil || r.nextBuffers() == nil || r.pastHalf(r.start) {
			break
		}
	}
	// Without a reply it is asked first again, unless it is this very command
	// that hangs: the configured priority is then better than no counters.
	r.mapTried = r.failures == 0 || time.Since(start) > time.Since(r.start)/2
}

func (r *reading) readVersion(ctx context.Context) error {
	start := time.Now()
	version, err := ask(ctx, r, versionCommand, parser.ParseVersion)
	if err != nil {
		r.version.Fail(err, time.Since(start), r.options.SlowInterval)
		return err
	}
	if r.version.Known && version != r.version.Value {
		r.allPorts = allPortsForm{}
	}
	r.version.Set(version, time.Since(start), r.options.SlowInterval)
	return nil
}

func (r *reading) readNeighbors(ctx context.Context) error {
	start := time.Now()
	neighbors, err := ask(ctx, r, lldpCommand, parser.ParseNeighbors)
	neighbors = slices.DeleteFunc(neighbors, func(n parser.Neighbor) bool { return !r.options.KeepInterface(n.Interface) })
	if err == nil {
		r.neighbors.Set(neighbors, time.Since(start), r.options.SlowInterval)
		return nil
	}
	// A bad row costs only itself: its port keeps the neighbour that it had.
	fresh := make(map[string]bool, len(neighbors))
	for _, n := range neighbors {
		fresh[n.Interface] = true
	}
	for _, old := range r.neighbors.Value {
		if !fresh[old.Interface] {
			neighbors = append(neighbors, old)
		}
	}
	r.neighbors.Value = neighbors
	r.neighbors.Fail(err, time.Since(start), r.options.SlowInterval)
	return err
}

func (r *reading) readLinks(ctx context.Context) error {
	start := time.Now()
	links, err := ask(ctx, r, linkCommand, parser.ParseLinks)
	for i := range links {
		if r.options.KeepInterface(links[i].Port.Name) {
			links[i].Add(r.snapshot)
		}
	}
	r.report(parts.Link, time.Since(start), err)
	return err
}

// nextBuffers returns the port whose buffers are most in need of reading, or nil.
func (c *Collector) nextBuffers() *port {
	var next *port
	for _, p := range c.ports {
		if p.up && p.buffers.Due() && (next == nil || p.buffersAsked.Before(next.buffersAsked)) {
			next = p
		}
	}
	return next
}

func (r *reading) readBuffers(ctx context.Context) error {
	p, start := r.nextBuffers(), time.Now()
	p.buffersAsked = start
	found, err := ask(ctx, r, buffersCommand(p.name), parser.ParseBuffers)
	own := slices.IndexFunc(found, func(b parser.Buffers) bool { return b.Interface == p.name })
	if err == nil && own < 0 {
		err = fmt.Errorf("%s: the reply is about %s", buffersCommand(p.name), found[0].Interface)
	}
	if err != nil {
		if own >= 0 && !p.buffers.Known {
			p.buffers.Value = found[own]
		}
		p.buffers.Fail(err, time.Since(start), r.options.SlowInterval)
		return err
	}
	p.buffers.Set(found[own], time.Since(start), r.options.SlowInterval)
	if priority, ok := found[own].RoCEPriority(r.options.Classes); ok {
		p.priority = priority
		if !r.mapKnown {
			r.priority, r.mapKnown = priority, true
		}
	}
	return nil
}

// addFacts adds what is remembered, with the outcome of its last refresh.
func (r *reading) addFacts() {
	var hostname string
	if named, ok := r.runner.(interface{ Hostname() string }); ok {
		hostname = named.Hostname()
	}
	parser.AddDevice(r.snapshot, hostname, r.version.Value)
	if r.version.Tried() {
		r.report(parts.Version, r.version.Took, r.version.Err)
	}
	for _, n := range r.neighbors.Value {
		n.Add(r.snapshot)
	}
	if r.neighbors.Tried() {
		r.report(parts.LLDP, r.neighbors.Took, r.neighbors.Err)
	}

	var latest *port
	var err error
	for _, p := range r.ports {
		if !p.up || !p.buffers.Tried() {
			continue
		}
		p.buffers.Value.Add(r.snapshot)
		if latest == nil || p.buffersAsked.After(latest.buffersAsked) {
			latest = p
		}
		if err == nil {
			err = p.buffers.Err
		}
	}
	if latest != nil {
		r.report(parts.Buffers, latest.buffers.Took, err)
	}
}
