package esxi

import (
	"slices"
	"strings"
	"unicode"

	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
	parser "github.com/roce-exporter/roce_exporter/parsers/esxi"
)

// teaming holds the facts that lead from a NIC to the policies of the VMkernel
// NICs above it. Virtual machines' port groups have no bearing on the host's RDMA.
type teaming struct {
	standard, distributed fact[[]parser.Switch]
	portgroups            fact[[]parser.Portgroup]
	lags                  fact[[]parser.LAG]
	policies              fact[parser.PortPolicies]
}

func (c *Collector) teamingChores() []chore {
	t := &c.facts.teaming
	chores := []chore{
		refresh(c, &t.distributed, parts.Teaming, distributedList, whole(parser.Switches)),
		refresh(c, &t.standard, parts.Teaming, standardSwitches, whole(parser.Switches)),
	}
	if len(c.overWatched(t.distributed.Value)) > 0 {
		chores = append(chores,
			refresh(c, &t.lags, parts.Teaming, lacpConfig, whole(parser.LAGs)),
			refresh(c, &t.policies, parts.Teaming, distributedPorts, whole(parser.ParsePortPolicies)))
	}
	standard := c.overWatched(t.standard.Value)
	if len(standard) > 0 {
		chores = append(chores, refresh(c, &t.portgroups, parts.Teaming, vmknicList, whole(parser.Portgroups)))
	}
	if t.portgroups.Tried() {
		for _, sw := range standard {
			chores = append(chores, c.failoverChores(sw.Name)...)
		}
	}
	return chores
}

// failoverChores asks for the switch's own policy only where no port group
// tells: a port group can override it, which would make it a false alarm.
func (c *Collector) failoverChores(vswitch string) []chore {
	failover := func(command, portgroup string) chore {
		return c.seriesChore(parts.Teaming, command, func(s *metrics.Snapshot, text string) error {
			return parser.AddFailover(s, text, vswitch, portgroup)
		})
	}
	var chores []chore
	for _, g := range c.facts.teaming.portgroups.Value {
		if g.Switch == vswitch && printable(g.Name) {
			chores = append(chores, failover(portgroupFailover(g.Name), g.Name))
		}
	}
	tells := func(ch chore) bool { return !ch.tried || ch.series != nil }
	if !slices.ContainsFunc(chores, tells) && printable(vswitch) {
		chores = append(chores, failover(switchFailover(vswitch), ""))
	}
	return chores
}

// printable reports whether quote can pass a name on as it is.
func printable(name string) bool {
	return len(name) <= 256 && !strings.HasPrefix(name, "-") && !strings.ContainsFunc(name, unicode.IsControl)
}

func (c *Collector) overWatched(switches []parser.Switch) []parser.Switch {
	return slices.DeleteFunc(slices.Clone(switches), func(sw parser.Switch) bool { return !slices.ContainsFunc(sw.Uplinks, c.watches) })
}

// addDistributed waits for the LAGs: a port on one shows a policy that it does not use.
func (c *Collector) addDistributed(s *metrics.Snapshot) (err error) {
	t := &c.facts.teaming
	switches := c.overWatched(t.distributed.Value)
	if len(switches) == 0 || !t.lags.Known {
		return nil
	}
	for _, lag := range t.lags.Value {
		lag.Add(s, c.watches)
	}
	for _, sw := range switches {
		if e := t.policies.Value.Add(s, sw, t.lags.Value); e != nil {
			err = e
		}
	}
	return err
}
