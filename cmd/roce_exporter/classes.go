package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// addClassFlags declares what roce_priorities and cnp_priority are to a target.
func addClassFlags(c *kingpin.CmdClause, prefix string, classes *metrics.Classes) {
	c.Flag(prefix+"roce-priority", "Priority that carries RoCE, where the device does not tell. Repeatable.").Default("3").IntsVar(&classes.RoCE)
	c.Flag(prefix+"cnp-priority", "Priority that carries CNPs.").Default("6").IntVar(&classes.CNP)
}

func checkClasses(c metrics.Classes) error {
	for _, p := range append([]int{c.CNP}, c.RoCE...) {
		if p < 0 || p > 7 {
			return exitError{exitUsage, fmt.Errorf("priority %d is not between 0 and 7", p)}
		}
	}
	return nil
}
