package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/roce-exporter/roce_exporter/dashboards"
)

func dashboardsCommand(app *kingpin.Application) command {
	clause := app.Command("dashboards", "Write the Grafana dashboards, the Prometheus rules and the files that install them.")
	dir := clause.Flag("output", "Folder to write to. Files of the same names are replaced.").Required().PlaceHolder("DIR").String()

	return command{clause, func(_ context.Context, env environment) error {
		written, err := dashboards.Write(*dir)
		for _, path := range written {
			fmt.Fprintln(env.stdout, path)
		}
		return err
	}}
}
