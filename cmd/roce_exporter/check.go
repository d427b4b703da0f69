package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/internal/scrape/check"
	"github.com/roce-exporter/roce_exporter/internal/scrape/inventory"
)

func checkCommand(app *kingpin.Application) command {
	clause := app.Command("check", "Read each target once, and show what worked and how to cure what did not.")
	path := clause.Flag("config.file", "Configuration file.").Required().PlaceHolder("FILE").String()
	offline := clause.Flag("offline", "Only validate the configuration and its secret files; connect to nothing.").Bool()
	names := clause.Arg("target", "Targets to read. The default is all.").Strings()

	return command{clause, func(ctx context.Context, env environment) error {
		c, err := loadConfig(*path)
		if err != nil {
			return err
		}
		if !*offline && len(c.Inventories) > 0 {
			if c, err = loadTargets(ctx, *path, env.stderr); err != nil {
				return err
			}
		}
		if c, err = only(c, *names...); err != nil {
			return err
		}
		c.Hurry()
		for _, file := range c.EmptyFiles {
			fmt.Fprintf(env.stderr, "Warning: %s is empty; write [] for a file with no targets.\n", file)
		}
		if *offline {
			err := c.CheckFiles()
			for _, inv := range c.Inventories {
				_, problem := inventory.Client(inv)
				err = errors.Join(err, problem)
				fmt.Fprintf(env.stderr, "The targets of %s are not checked offline.\n", inv.Name)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(env.stdout, "%s is valid (targets: %d, links: %d)\n", *path, len(c.Targets), len(c.Links))
			return err
		}
		if len(c.Targets) == 0 {
			return fmt.Errorf("%s has no targets", *path)
		}

		fleet := quietFleet(platform.Transports{})
		defer fleet.Close()
		if err := fleet.Apply(c); err != nil {
			return err
		}
		failed, err := check.Run(ctx, env.stdout, fleet.Targets())
		if err == nil && failed > 0 {
			err = fmt.Errorf("%d of %d targets failed in whole or in part", failed, len(c.Targets))
		}
		return err
	}}
}
