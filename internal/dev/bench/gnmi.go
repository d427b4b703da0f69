package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// gnmi compares a port that streams with one of Onyx, both with default collectors.
// A stream costs by the sample, of which a scrape has two by default. Each is measured
// at the same time as an Onyx fleet, because a shared machine's speed drifts within minutes.
func (b *bench) gnmi(ctx context.Context) (rows []row, err error) {
	switches := b.scaled(20) // the simulator spends far more on a sample than the exporter
	steady := func(platform string, samples int, warm *sync.WaitGroup) (cost, error) {
		ready := sync.OnceFunc(warm.Done)
		defer ready()
		r := role{Fabric: sim.Uniform{Switches: switches, Ports: ports}, Platforms: map[string]string{}}
		for i := range switches {
			r.Platforms[fmt.Sprint("sw", i+1)] = platform
		}
		d, err := b.startDevices(ctx, r)
		if err != nil {
			return cost{}, err
		}
		defer d.stop()
		config, err := os.ReadFile(d.where)
		if err != nil {
			return cost{}, err
		}
		defaults := fmt.Appendf(nil, "\ndefaults:\n    gnmi: {sample_interval: %dms}\n", b.period().Milliseconds()/int64(samples))
		if err := os.WriteFile(d.where, bytes.Replace(config, []byte("\ndefaults:\n"), defaults, 1), 0o600); err != nil {
			return cost{}, err
		}
		s, err := b.startProber(ctx, "gnmi-"+path.Base(platform), d.where)
		if err != nil {
			return cost{}, err
		}
		defer s.stop()
		f, healthy := newFleet(s, switches), func(p page) error { return p.healthy(metrics.InterfaceUp, ports) }
		if err := f.rounds(ctx, factScrapes, 0, warmUpAtOnce, healthy).err(); err != nil {
			return cost{}, fmt.Errorf("logging in: %w", err)
		}
		ready()
		warm.Wait()
		c, err := b.measure(ctx, s, d, f, 3, warmUpAtOnce, healthy)
		return c, errors.Join(err, c.err())
	}
	for _, vendor := range []string{"eos", "cumulus", "junos", "srlinux"} {
		for _, samples := range []int{2, 3} {
			var onyx, c cost
			var warm sync.WaitGroup
			var both errgroup.Group
			warm.Add(2)
			both.Go(func() (err error) { onyx, err = steady("onyx", 1, &warm); return err })
			both.Go(func() (err error) { c, err = steady("gnmi/"+vendor, samples, &warm); return err })
			if err := both.Wait(); err != nil {
				return rows, fmt.Errorf("%s: %w", vendor, err)
			}
			r, target := ratio(c.perPort, onyx.perPort), "at most 2"
			if samples > 2 {
				target = ""
			}
			rows = append(rows, row{
				fmt.Sprintf("gNMI, %s, samples a scrape: %d. CPU per port", vendor, samples),
				fmt.Sprintf("%s for %d series; Onyx %s; ratio %.2f", micros(c.perPort), c.last.portSeries/ports, micros(onyx.perPort), r),
				target, r <= 2,
			})
		}
	}
	return rows, nil
}
