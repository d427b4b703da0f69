// Package check reads targets once and tells the operator what worked, and for
// each failure the cause and the cure.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/roce-exporter/roce_exporter/internal/fault"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/internal/transport/ssh"
)

// parallel bounds the targets read at once, so that each has time to log in.
const parallel = 64

type result struct {
	target *scrape.Target
	scrape.Status
}

// Run reads each target once and writes the report. It returns the number of
// targets that failed in whole or in part.
func Run(ctx context.Context, w io.Writer, targets []*scrape.Target) (failed int, err error) {
	results := make([]result, len(targets))
	var g errgroup.Group
	g.SetLimit(parallel)
	for i, t := range targets {
		g.Go(func() error {
			results[i] = result{t, t.Read(ctx).Status}
			t.Close()
			return ctx.Err()
		})
	}
	if err := g.Wait(); err != nil {
		return 0, err
	}

	var report strings.Builder
	writeTable(&report, results)
	for _, r := range results {
		if r.Err != nil || len(r.FailedParts()) > 0 {
			failed++
			writeFailures(&report, r)
		}
	}
	writeHostKeys(&report, results)
	_, err = io.WriteString(w, report.String())
	return failed, err
}

func writeTable(w *strings.Builder, results []result) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TARGET\tPLATFORM\tRESULT\tSERIES\tCOMMANDS\tTIME\tWORKED")
	for _, r := range results {
		var worked []string
		for _, part := range r.Parts {
			if part.Err == nil {
				worked = append(worked, part.Name)
			}
		}
		outcome := "ok"
		if r.Err != nil {
			outcome = "failed: " + string(fault.ReasonOf(r.Err))
		} else if len(r.FailedParts()) > 0 {
			outcome = "partial"
		}
		c := r.target.Config
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%v\t%s\n", c.Name, c.Platform, outcome, r.Series, r.Commands,
			r.Duration.Round(time.Millisecond), cmp.Or(strings.Join(worked, " "), "-"))
	}
	_ = table.Flush() // a Builder does not fail
	w.WriteString("\nCommands and time are those of a first scrape, which also logs in and reads slow facts.\n")
}

func writeFailures(w *strings.Builder, r result) {
	write := func(place string, err error) {
		cause := strings.ReplaceAll(err.Error(), "\n", "\n  ")
		fmt.Fprintf(w, "\n%s: %s\n  cure: %s\n", place, cause, fault.CureOf(err))
	}
	if r.Err != nil {
		write(r.target.Config.Name, r.Err)
		return
	}
	for _, part := range r.FailedParts() {
		write(r.target.Config.Name+", collector "+part.Name, part.Err)
	}
}

// writeHostKeys gathers the unknown keys of all targets, so that one edit of
// each file accepts them. A changed key is never offered for pasting.
func writeHostKeys(w *strings.Builder, results []result) {
	var keys []*ssh.HostKeyError
	for _, r := range results {
		key, ok := errors.AsType[*ssh.HostKeyError](r.Err)
		// Targets behind one jump host all report its key.
		if ok && !key.Changed && !slices.ContainsFunc(keys, func(k *ssh.HostKeyError) bool { return k.File == key.File && k.Line == key.Line }) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return
	}
	w.WriteString("\nThese host keys are unknown. Compare each fingerprint with the one on the device's console:\n\n")
	for _, key := range keys {
		fmt.Fprintf(w, "  %s  %s\n", key.Fingerprint, key.Address)
	}
	slices.SortStableFunc(keys, func(a, b *ssh.HostKeyError) int { return strings.Compare(a.File, b.File) })
	for i, key := range keys {
		if i == 0 || key.File != keys[i-1].File {
			fmt.Fprintf(w, "\nIf they agree, add these lines to %s:\n\n", key.File)
		}
		fmt.Fprintln(w, strings.TrimSpace(key.Line))
	}
}
