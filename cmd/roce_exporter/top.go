package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"golang.org/x/term"

	"github.com/roce-exporter/roce_exporter/internal/analysis/diagnose"
	"github.com/roce-exporter/roce_exporter/internal/analysis/ports"
	"github.com/roce-exporter/roce_exporter/internal/analysis/report"
	"github.com/roce-exporter/roce_exporter/internal/analysis/source"
	"github.com/roce-exporter/roce_exporter/internal/analysis/top"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
)

type topFlags struct {
	sourceFlags
	top.Options
	local   *localFlags
	targets []string
	once    bool
}

func topCommand(app *kingpin.Application) command {
	clause := app.Command("top", "Show ports live, worst first: of this host, of a configuration's targets, or from Prometheus. Into a pipe it writes one plain table after another.")
	var f topFlags
	f.add(clause, "Read the targets of this configuration, not this host.", "With --once from Prometheus, the time up to --at in which every scrape is judged (default 2m).")
	clause.Flag("interval", "Time between readings, 1s at least.").Default("2s").DurationVar(&f.Interval)
	clause.Flag("once", "Write one plain table. Exits with 0 for no findings, 1 for findings, 2 if it could not tell.").BoolVar(&f.once)
	clause.Flag("sort", "One of "+strings.Join(ports.Orders(), ", ")+".").Default(ports.Orders()[0]).EnumVar(&f.Order, ports.Orders()...)
	clause.Flag("filter", "Show the ports whose names, neighbour, description or state have all these words.").PlaceHolder("WORDS").StringVar(&f.Filter)
	clause.Arg("target", "Read only these targets of the configuration.").StringsVar(&f.targets)
	f.local = addLocalFlags(clause)

	return command{clause, func(ctx context.Context, env environment) error {
		err := f.validate()
		if err == nil && f.prometheus.URL != "" {
			err = f.fromPrometheus(ctx, env)
		} else if err == nil {
			err = f.fromReadings(ctx, env)
		}
		if _, ok := errors.AsType[exitError](err); err != nil && !ok {
			return exitError{exitCouldNotTell, err}
		}
		return err
	}}
}

func (f topFlags) validate() error {
	switch {
	case f.Interval < time.Second:
		return errors.New("--interval must be at least 1s")
	case len(f.targets) > 0 && f.configFile == "":
		return errors.New("targets can be named only with --config.file; --filter chooses ports from any source")
	case f.window != 0 && f.prometheus.URL == "":
		return errors.New("--window needs --prometheus.url; --interval is the time between readings")
	case f.sourceFlags != sourceFlags{}:
		return f.sourceFlags.validate()
	case !f.local.enabled:
		return errors.New("this host is not read: give --config.file or --prometheus.url")
	}
	return nil
}

func (f topFlags) fromPrometheus(ctx context.Context, env environment) error {
	store, at, err := f.connect()
	if err != nil {
		return err
	}
	store = store.WithCNPs()
	window := cmp.Or(f.window, prometheusWindow)
	if f.once || f.at != "" {
		return f.writeOnce(env, diagnose.Window(ctx, store, at, window, f.window != 0, io.Discard))
	}
	return f.follow(ctx, env, diagnose.NewMonitor(store.Source(window), func() []config.Link { return nil }, window))
}

func (f topFlags) fromReadings(ctx context.Context, env environment) error {
	fleet, c, err := f.fleet()
	if err != nil {
		return err
	}
	defer fleet.Close()
	c.Hurry()
	for i, t := range c.Targets {
		c.Targets[i].Interval = max(f.Interval, platform.Refresh(t), source.NextSample(t))
	}
	readings := source.NewReadings(fleet, f.Interval)
	if err := fleet.Apply(c); err != nil {
		return err
	}
	if f.configFile != "" {
		f.Cure = fmt.Sprintf("`%s check --config.file %s` has the cause and the cure.", program, f.configFile)
	}
	if f.once {
		return f.writeOnce(env, diagnose.Measure(ctx, readings, fleet.Links(), io.Discard))
	}

	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wg.Go(func() { readings.Poll(ctx) })
	return f.follow(ctx, env, diagnose.NewMonitor(readings.Known, fleet.Links, f.Interval))
}

// fleet returns an empty fleet, and the configuration of the targets or of this host.
func (f topFlags) fleet() (*scrape.Fleet, *config.Config, error) {
	if f.configFile == "" {
		open := func(_ config.Target, logger *slog.Logger) (scrape.Reader, error) { return f.local.reader(logger) }
		return scrape.NewFleet(open, nil, slog.New(slog.DiscardHandler)), &config.Config{Targets: []config.Target{f.local.target}}, nil
	}
	c, err := loadConfig(f.configFile)
	if err == nil {
		c, err = only(c, f.targets...)
	}
	return quietFleet(platform.Transports{}), c, err
}

func (f topFlags) writeOnce(env environment, r report.Result) error {
	state := r.Verdict().State
	return conclude(env, r.Err, func(w io.Writer) error { return f.Write(w, r) }, state == report.Incident, state == report.Healthy)
}

func (f topFlags) follow(ctx context.Context, env environment, monitor *diagnose.Monitor) error {
	if keys, _ := env.stdin.(*os.File); isTerminal(keys) && isTerminal(env.screen) && os.Getenv("TERM") != "dumb" {
		return f.Live(ctx, env.stdin, env.screen, monitor.Now)
	}
	return f.Repeat(ctx, env.stdout, monitor.Now)
}

func isTerminal(f *os.File) bool { return f != nil && term.IsTerminal(int(f.Fd())) }
