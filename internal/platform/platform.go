// Package platform is the table of platforms: it joins each one's collector to
// its transport. A new platform is one more row.
package platform

import (
	"context"
	"slices"
	"time"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/collectors/cumulus"
	"github.com/roce-exporter/roce_exporter/collectors/esxi"
	"github.com/roce-exporter/roce_exporter/collectors/linux"
	"github.com/roce-exporter/roce_exporter/collectors/onyx"
	"github.com/roce-exporter/roce_exporter/collectors/snmp"
	"github.com/roce-exporter/roce_exporter/collectors/sonic"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
	cumulusparser "github.com/roce-exporter/roce_exporter/parsers/cumulus"
	esxiparser "github.com/roce-exporter/roce_exporter/parsers/esxi"
	linuxparser "github.com/roce-exporter/roce_exporter/parsers/linux"
	onyxparser "github.com/roce-exporter/roce_exporter/parsers/onyx"
	snmpparser "github.com/roce-exporter/roce_exporter/parsers/snmp"
	sonicparser "github.com/roce-exporter/roce_exporter/parsers/sonic"
)

type collector interface {
	Collect(ctx context.Context, s *metrics.Snapshot) ([]collectors.Result, error)
}

type platform struct {
	name    string
	parts   func() []string
	formats func() []parsers.Format
	open    opener
}

// Five failed logins lock an ESXi account, root included, for 15 minutes.
const esxiLockout = 16 * time.Minute

var table = []platform{
	{"cumulus", cumulus.Parts, cumulusparser.Formats, overShell(cumulus.New, 0)},
	{"esxi", esxi.Parts, esxiparser.Formats, overShell(esxi.New, esxiLockout)},
	{"linux", linux.Parts, linuxparser.Formats, overShell(linux.New, 0)},
	{"onyx", onyx.Parts, onyxparser.Formats, overOnyxCLI(onyx.New)},
	{"snmp", snmp.Parts, snmpparser.Formats, overSNMP(snmp.New)},
	{"sonic", sonic.Parts, sonicparser.Formats, overShell(sonic.New, 0)},
}

// Known returns what the configuration must know of each platform.
func Known() []config.Platform {
	known := make([]config.Platform, len(table))
	for i, p := range table {
		known[i] = config.Platform{Name: p.name, SNMP: p.name == "snmp", Collectors: p.parts()}
	}
	return known
}

// Formats returns the formats of saved output, of all platforms.
func Formats() []parsers.Format {
	var formats []parsers.Format
	for _, p := range table {
		formats = slices.Concat(formats, p.formats())
	}
	return formats
}
