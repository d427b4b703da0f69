package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/roce-exporter/roce_exporter/internal/analysis/diagnose"
	"github.com/roce-exporter/roce_exporter/internal/analysis/report"
	"github.com/roce-exporter/roce_exporter/internal/analysis/source"
	"github.com/roce-exporter/roce_exporter/internal/platform"
)

const (
	exitFindings     = 1
	exitCouldNotTell = 2

	readingsWindow   = 10 * time.Second
	prometheusWindow = 2 * time.Minute
)

// sourceFlags say from where a command learns of the fabric.
type sourceFlags struct {
	configFile, at string
	window         time.Duration
	prometheus     source.Prometheus
}

func (f *sourceFlags) add(clause *kingpin.CmdClause, configHelp, windowHelp string) {
	clause.Flag("config.file", configHelp).PlaceHolder("FILE").StringVar(&f.configFile)
	clause.Flag("prometheus.url", "Query this Prometheus-compatible API instead.").PlaceHolder("URL").StringVar(&f.prometheus.URL)
	clause.Flag("prometheus.http-config-file", httpConfigHelp).PlaceHolder("FILE").StringVar(&f.prometheus.HTTPConfigFile)
	clause.Flag("at", "A past time: RFC 3339, Unix seconds, or an age such as 2h.").PlaceHolder("TIME").StringVar(&f.at)
	clause.Flag("window", windowHelp).PlaceHolder("DURATION").DurationVar(&f.window)
	clause.Flag("selector", selectorHelp).PlaceHolder("MATCHERS").StringVar(&f.prometheus.Selector)
}

type diagnoseFlags struct {
	sourceFlags
	since, output string
}

func diagnoseCommand(app *kingpin.Application) command {
	clause := app.Command("diagnose", "Name the port that started a storm, and every link whose ends disagree. Exits with 0 for no findings, 1 for findings, 2 if it could not tell.")
	var f diagnoseFlags
	f.add(clause, "Read the targets of this configuration: twice, or up to four times to be sure of a cause.",
		"Time between two readings (default 10s), or the time up to --at in which every scrape is judged (default 2m).")
	clause.Flag("since", "List the incidents from this time up to --at: a span such as 12h, RFC 3339, or Unix seconds.").PlaceHolder("TIME").StringVar(&f.since)
	clause.Flag("output", "text or json; with --since also markdown.").Default("text").EnumVar(&f.output, "text", "json", "markdown")

	return command{clause, func(ctx context.Context, env environment) error {
		if err := f.validate(); err != nil {
			return exitError{exitCouldNotTell, err}
		}
		if f.since != "" {
			history, err := f.history(ctx, env)
			write := map[string]func(io.Writer) error{"text": history.WriteText, "json": history.WriteJSON, "markdown": history.WriteMarkdown}
			return conclude(env, cmp.Or(err, history.Err), write[f.output], len(history.Incidents) > 0, history.Complete())
		}
		result, err := f.diagnose(ctx, env)
		write := map[string]func(io.Writer) error{"text": result.WriteText, "json": result.WriteJSON}
		return conclude(env, cmp.Or(err, result.Err), write[f.output], len(result.Findings) > 0, result.Complete())
	}}
}

// conclude writes a result, unless there is an error, and gives the exit status.
func conclude(env environment, err error, write func(io.Writer) error, found, complete bool) error {
	if err == nil {
		err = write(env.stdout)
	}
	switch {
	case err == nil && found:
		return exitError{status: exitFindings}
	case err != nil || !complete:
		return exitError{exitCouldNotTell, err}
	}
	return nil
}

const (
	httpConfigHelp = "File with the bearer token, basic auth or TLS settings for that API, in the form of a Prometheus scrape job."
	selectorHelp   = `Label matchers that pick one fabric out of a shared Prometheus, such as 'fabric="east"'.`
)

func (f sourceFlags) validate() error {
	switch p := f.prometheus; {
	case (f.configFile == "") == (p.URL == ""):
		return errors.New("give either --config.file or --prometheus.url")
	case f.window != 0 && f.window < time.Second:
		return errors.New("--window must be at least 1s")
	case p.URL == "" && (f.at != "" || p.Selector != "" || p.HTTPConfigFile != ""):
		return errors.New("--at, --selector and --prometheus.http-config-file need --prometheus.url")
	}
	return nil
}

func (f diagnoseFlags) validate() error {
	switch err := f.sourceFlags.validate(); {
	case err != nil:
		return err
	case f.prometheus.URL == "" && f.since != "":
		return errors.New("--since needs --prometheus.url; without Prometheus, a running server lists what it has seen at /incidents")
	case f.since != "" && f.window != 0:
		return errors.New("give either --since or --window")
	case f.since == "" && f.output == "markdown":
		return errors.New("--output markdown needs --since")
	}
	return nil
}

func (f diagnoseFlags) diagnose(ctx context.Context, env environment) (none report.Result, err error) {
	if f.configFile != "" {
		return f.measure(ctx, env)
	}
	store, at, err := f.connect()
	if err != nil {
		return none, err
	}
	window := cmp.Or(f.window, prometheusWindow)
	fmt.Fprintf(env.stderr, "Querying the %v up to %s.\n", window, at.Format(time.RFC3339))
	return diagnose.Window(ctx, store, at, window, f.window != 0, env.stderr), nil
}

func (f diagnoseFlags) measure(ctx context.Context, env environment) (none report.Result, err error) {
	c, err := loadTargets(ctx, f.configFile, env.stderr)
	if err != nil {
		return none, err
	}
	fleet := quietFleet(platform.Transports{})
	defer fleet.Close()
	readings := source.NewReadings(fleet, cmp.Or(f.window, readingsWindow))
	if err := fleet.Apply(c); err != nil {
		return none, err
	}
	result := diagnose.Measure(ctx, readings, fleet.Links(), env.stderr)
	if result.Unread > 0 {
		fmt.Fprintf(env.stderr, "For the targets that gave no rates, `%s check --config.file %s` has the cause and the cure.\n", program, f.configFile)
	}
	return result, nil
}

func (f diagnoseFlags) history(ctx context.Context, env environment) (none report.History, err error) {
	store, at, err := f.connect()
	if err != nil {
		return none, err
	}
	from, err := source.ParseTime("--since", f.since, at)
	if err != nil {
		return none, err
	}
	if at.Sub(from) < time.Second {
		return none, fmt.Errorf("--since must lie before the end, %s", at.Format(time.RFC3339))
	}
	fmt.Fprintf(env.stderr, "Querying from %s to %s.\n", from.Format(time.RFC3339), at.Format(time.RFC3339))
	return diagnose.Since(ctx, store, source.Period{From: from, To: at}, env.stderr), nil
}

// connect also returns the time of --at.
func (f sourceFlags) connect() (*source.Store, time.Time, error) {
	at, err := source.ParseTime("--at", cmp.Or(f.at, "0s"), time.Now())
	if err != nil {
		return nil, at, err
	}
	store, err := f.prometheus.Connect()
	return store, at, err
}
