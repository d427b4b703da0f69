package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/roce-exporter/roce_exporter/internal/analysis/audit"
	"github.com/roce-exporter/roce_exporter/internal/analysis/checks"
	"github.com/roce-exporter/roce_exporter/internal/analysis/source"
	"github.com/roce-exporter/roce_exporter/internal/platform"
)

const profileHelp = "Add to the audit what one use of RDMA demands: vsan."

type auditFlags struct {
	sourceFlags
	profile, save, compare, output string
}

func auditCommand(app *kingpin.Application) command {
	clause := app.Command("audit", "Say that RDMA is in use and set up alike from end to end, or where it is not. Exits with 0 if no check fails, 1 if one does, 2 if it could not tell.")
	var f auditFlags
	f.add(clause, "Read the targets of this configuration twice.",
		"Time between the two readings (default 10s), or the greatest age of a scrape at --at (default two and a half scrape intervals).")
	clause.Flag("profile", profileHelp).PlaceHolder("NAME").EnumVar(&f.profile, checks.ProfileVSAN)
	clause.Flag("save", "Keep the result and every setting in this file.").PlaceHolder("FILE").StringVar(&f.save)
	clause.Flag("compare", "List what has changed since the audit in this file was saved.").PlaceHolder("FILE").StringVar(&f.compare)
	clause.Flag("output", "text or json.").Default("text").EnumVar(&f.output, "text", "json")

	return command{clause, func(ctx context.Context, env environment) error {
		r, err := f.audit(ctx, env)
		write := map[string]func(io.Writer) error{"text": r.WriteText, "json": r.WriteJSON}
		outcome := conclude(env, err, write[f.output], r.Counts().Fail > 0, r.Complete)
		if err == nil && f.save != "" {
			if err := r.Save(f.save); err != nil {
				return exitError{exitCouldNotTell, fmt.Errorf("--save: %w", err)}
			}
		}
		return outcome
	}}
}

// audit looks at its files first, so that a wrong path costs no wait.
func (f auditFlags) audit(ctx context.Context, env environment) (r audit.Result, err error) {
	if err := f.validate(); err != nil {
		return r, err
	}
	var earlier audit.Saved
	if f.compare != "" {
		if earlier, err = audit.Load(f.compare); err != nil {
			return r, fmt.Errorf("--compare: %w", err)
		}
	}
	if f.save != "" {
		if err := audit.MaySave(f.save); err != nil {
			return r, fmt.Errorf("--save: %w", err)
		}
	}
	if r = audit.Run(ctx, f.source(env), audit.Options{Profile: f.profile, Settings: f.save+f.compare != ""}); r.Err == nil && f.compare != "" {
		r.Compare(earlier)
	}
	return r, r.Err
}

func (f auditFlags) source(env environment) source.Source {
	return func(ctx context.Context, after time.Time, see func(source.View)) error {
		if f.configFile == "" {
			store, at, err := f.connect()
			if err != nil {
				return err
			}
			return store.Moment(ctx, at, f.window, see)
		}
		c, err := loadTargets(ctx, f.configFile, env.stderr)
		if err != nil {
			return err
		}
		fleet := quietFleet(platform.Transports{})
		defer fleet.Close()
		readings := source.NewReadings(fleet, cmp.Or(f.window, readingsWindow))
		if err := fleet.Apply(c); err != nil {
			return err
		}
		return readings.Measure(env.stderr, func() bool { return false })(ctx, after, see)
	}
}
