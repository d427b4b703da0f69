package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
	"github.com/roce-exporter/roce_exporter/internal/scrape/inventory"
	"github.com/roce-exporter/roce_exporter/internal/transport/ssh"
)

func loadConfig(path string) (*config.Config, error) { return config.Load(path, platform.Known()) }

// loadTargets is loadConfig for subcommands that run once, and so have no last list to fall back on.
func loadTargets(ctx context.Context, path string, warnings io.Writer) (*config.Config, error) {
	c, err := loadConfig(path)
	if err != nil {
		return nil, err
	}
	lists := inventory.New(slog.New(slog.DiscardHandler))
	lists.Refresh(ctx, c, true)
	c = lists.Merge(c)
	c.Hurry()
	for _, s := range lists.Status() {
		if s.Err != nil {
			err = errors.Join(err, fmt.Errorf("inventory %s: %w", s.Name, s.Err))
		}
		for _, entry := range s.Skipped {
			fmt.Fprintf(warnings, "Warning: inventory %s: left out %s\n", s.Name, entry)
		}
	}
	return c, err
}

func opener(tr platform.Transports) scrape.Opener {
	return func(t config.Target, logger *slog.Logger) (scrape.Reader, error) { return tr.Open(t, logger) }
}

// quietFleet is for subcommands that report failures themselves, so it logs none.
func quietFleet(tr platform.Transports) *scrape.Fleet {
	quiet := slog.New(slog.DiscardHandler)
	tr.SSH = ssh.NewDialer(quiet)
	return scrape.NewFleet(opener(tr), nil, quiet)
}

// only returns the configuration with just the named targets, or all of them if
// no name is given.
func only(c *config.Config, names ...string) (*config.Config, error) {
	if len(names) == 0 {
		return c, nil
	}
	known := make([]string, len(c.Targets))
	for i, t := range c.Targets {
		known[i] = t.Name
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			const most = 20
			if len(known) > most {
				known = append(known[:most], "…")
			}
			return nil, fmt.Errorf("unknown target %q (known: %s)", name, strings.Join(known, ", "))
		}
	}
	chosen := *c
	chosen.Targets = slices.DeleteFunc(slices.Clone(c.Targets), func(t config.Target) bool { return !slices.Contains(names, t.Name) })
	return &chosen, nil
}
