package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/metrics"
)

const (
	ports          = 64
	commandLatency = 20 * time.Millisecond
	// warmUpAtOnce is enough scrapes in progress to keep a few cores busy.
	warmUpAtOnce = 128
	// factScrapes is how many scrapes it takes to learn every port's buffers.
	factScrapes = 8
)

func (b *bench) startSwitches(ctx context.Context, n int) (*devices, error) {
	return b.startDevices(ctx, role{Fabric: sim.Uniform{Switches: n, Ports: ports}, Latency: commandLatency})
}

// period is the scrape interval. It shrinks with -scale, so that the load stays the same.
func (b *bench) period() time.Duration { return time.Duration(float64(interval) * b.scale) }

func allPortsRead(p page) error { return p.healthy(metrics.PFCPauseReceivedFrames, ports) }

func allFactsRead(p page) error {
	return errors.Join(allPortsRead(p), p.has(metrics.PFCEnabled, 8*ports), p.has(metrics.InterfaceMTUBytes, ports))
}

// A cost is what an exporter spent on some rounds of scrapes.
type cost struct {
	outcome
	perPort time.Duration
	asked   tally
}

func (b *bench) measure(ctx context.Context, s *server, d *devices, f fleet, rounds, atOnce int, check func(page) error) (c cost, err error) {
	defer s.record()()
	c.asked, err = d.askedDuring(func() error {
		cpu, err := s.cpuDuring(func() error {
			end := time.Now().Add(time.Duration(rounds) * b.period())
			c.outcome = f.rounds(ctx, rounds, b.period(), atOnce, check)
			if ctx.Err() == nil {
				time.Sleep(time.Until(end)) // streams and the diagnosis also cost after the last scrape
			}
			return ctx.Err()
		})
		c.perPort = cpu / time.Duration(rounds*len(f)*ports)
		return err
	})
	return c, err
}

// onyx compares the exporter with the baseline, on the same commands and series.
func (b *bench) onyx(ctx context.Context) ([]row, error) {
	switches := b.scaled(500)
	d, err := b.startSwitches(ctx, switches)
	if err != nil {
		return nil, err
	}
	defer d.stop()
	config, err := os.ReadFile(d.where)
	if err != nil {
		return nil, err
	}
	config = bytes.Replace(config, []byte("\ndefaults:\n"),
		[]byte("\ndefaults:\n    collectors: {version: false, link: false, lldp: false, buffers: false, dcb: false}\n"), 1)
	if err := os.WriteFile(d.where, config, 0o600); err != nil {
		return nil, err
	}

	steady := func(s *server, err error) (cost, error) {
		if err != nil {
			return cost{}, err
		}
		defer s.stop()
		// The limit keeps an exporter that cannot keep up from running into timeouts.
		const atOnce = 64
		f := newFleet(s, switches)
		if err := f.rounds(ctx, 1, 0, warmUpAtOnce, allPortsRead).err(); err != nil {
			return cost{}, fmt.Errorf("logging in: %w", err)
		}
		c, err := b.measure(ctx, s, d, f, 1, atOnce, allPortsRead)
		return c, errors.Join(err, c.err())
	}
	ours, err := steady(b.startProber(ctx, "onyx", d.where))
	if err != nil {
		return nil, err
	}
	base, err := steady(b.startBaseline(ctx, d.where))
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	if ours.last.portSeries != base.last.portSeries || ours.asked != base.asked {
		return nil, fmt.Errorf("not like for like: %d port series for %+v, and the baseline %d for %+v",
			ours.last.portSeries, ours.asked, base.last.portSeries, base.asked)
	}
	r := ratio(ours.perPort, base.perPort)
	return []row{{
		fmt.Sprintf("%d Onyx switches, %d series a port: CPU per port", switches, ours.last.portSeries/ports),
		fmt.Sprintf("%s; baseline %s; ratio %.2f", micros(ours.perPort), micros(base.perPort), r),
		"at most 1/3", r <= 1.0/3,
	}}, nil
}

// latency compares the time of a scrape with the time that the switch itself takes.
func (b *bench) latency(ctx context.Context) ([]row, error) {
	d, err := b.startSwitches(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer d.stop()
	s, err := b.startProber(ctx, "latency", d.where)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	f := newFleet(s, 1)
	if err := f.rounds(ctx, 1, 0, 1, allPortsRead).err(); err != nil {
		return nil, err
	}

	type timing struct{ wall, device time.Duration }
	timings := make([]timing, 5)
	defer s.record()()
	for i := range timings {
		asked, err := d.askedDuring(func() error {
			o := f.rounds(ctx, 1, 0, 1, allPortsRead)
			timings[i].wall = o.slowest
			return o.err()
		})
		if err != nil {
			return nil, err
		}
		timings[i].device = time.Duration(asked.Commands) * commandLatency
	}
	slices.SortFunc(timings, func(a, b timing) int { return int((a.wall - a.device) - (b.wall - b.device)) })
	t := timings[len(timings)/2]
	r := ratio(t.wall, t.device)
	return []row{{
		"One switch: time of a scrape",
		fmt.Sprintf("%d ms; the switch's own %d ms; ratio %.2f", t.wall.Milliseconds(), t.device.Milliseconds(), r),
		"at most 1.1", r <= 1.1,
	}}, nil
}

// A load is the cost of a fabric with default collectors and all slow facts.
type load struct {
	cost
	switches int
	resident float64 // MiB
	idle     float64 // share of a core
}

func (b *bench) carry(ctx context.Context, switches, rounds int, rest time.Duration) (l load, err error) {
	l.switches = switches
	d, err := b.startSwitches(ctx, switches)
	if err != nil {
		return l, err
	}
	defer d.stop()
	s, err := b.startProber(ctx, fmt.Sprint("scale-", switches), d.where)
	if err != nil {
		return l, err
	}
	defer s.stop()

	f := newFleet(s, switches)
	warm := f.rounds(ctx, factScrapes, 0, min(switches, warmUpAtOnce), allPortsRead)
	if err := warm.err(); err != nil {
		return l, fmt.Errorf("reading slow facts: %w", err)
	}
	if l.cost, err = b.measure(ctx, s, d, f, rounds, switches, allFactsRead); err != nil {
		return l, err
	}
	if l.missed > 0 {
		fmt.Fprintln(os.Stderr, "bench:", l.err())
	}
	if rest > 0 {
		cpu, err := s.cpuDuring(func() error {
			select {
			case <-time.After(rest):
			case <-ctx.Done():
			}
			return ctx.Err()
		})
		if err != nil {
			return l, err
		}
		l.idle = ratio(cpu, rest)
	}
	l.resident, err = s.peakResident()
	return l, err
}

// growth compares a fabric with one of ten times the size.
func (b *bench) growth(ctx context.Context) ([]row, error) {
	small, err := b.carry(ctx, b.scaled(100), 1, 0)
	if err != nil {
		return nil, err
	}
	large, err := b.carry(ctx, b.scaled(1000), 2, b.period()/2)
	if err != nil {
		return nil, err
	}
	r, each := ratio(large.perPort, small.perPort), large.resident/float64(large.switches)
	busy := ratio(large.perPort*time.Duration(large.switches*ports), b.period())
	n := fmt.Sprintf("%d switches: ", large.switches)
	return []row{
		{
			fmt.Sprintf("Default collectors, %d series a port: CPU per port", large.last.portSeries/ports),
			fmt.Sprintf("%s with %d switches; %s with %d; ratio %.2f", micros(small.perPort), small.switches, micros(large.perPort), large.switches, r),
			"at most 1.2", r <= 1.2 && small.missed == 0,
		},
		{
			n + "peak resident memory",
			fmt.Sprintf("%.2f MiB a target (%.0f MiB; %.0f MiB with %d)", each, large.resident, small.resident, small.switches),
			"at most 1 MiB", each <= 1,
		},
		{
			n + fmt.Sprintf("scraped every %.0f s", b.period().Seconds()),
			fmt.Sprintf("%d of %d scrapes missed; the slowest took %.1f s; %.2f cores", large.missed, large.scrapes, large.slowest.Seconds(), busy),
			"none missed", large.missed == 0,
		},
		{n + "connected and idle", fmt.Sprintf("%.2f%% of a core", 100*large.idle), "at most 1%", large.idle <= 0.01},
	}, nil
}
