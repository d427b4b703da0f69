package esxi

import (
	"errors"
	"slices"

	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
)

func pasteFailover(in parsers.Input, s *metrics.Snapshot) error {
	vswitch, portgroup := option(in.Command, "-v", "--vswitch-name"), option(in.Command, "-p", "--portgroup-name")
	for _, section := range sections(in) {
		groups, _ := Portgroups(section.Text)
		if i := slices.IndexFunc(groups, func(g Portgroup) bool { return g.Name == portgroup }); i >= 0 {
			vswitch = groups[i].Switch
		}
		switches, _ := Switches(section.Text)
		if i := slices.IndexFunc(switches, func(sw Switch) bool { return slices.Contains(sw.portgroups, portgroup) }); i >= 0 {
			vswitch = switches[i].Name
		}
	}
	if vswitch == "" {
		return errors.New("the output does not name its switch; give the command line too, and for a port group `esxcli network vswitch standard list`")
	}
	return AddFailover(s, in.Text, vswitch, portgroup)
}

func pasteLAGs(in parsers.Input, s *metrics.Snapshot) error {
	lags, err := LAGs(in.Text)
	for _, l := range lags {
		l.Add(s, func(string) bool { return true })
	}
	return err
}

func pastePortPolicies(in parsers.Input, s *metrics.Snapshot) error {
	policies, err := ParsePortPolicies(in.Text)
	if err != nil {
		return err
	}
	var switches []Switch
	var lags []LAG
	for _, section := range sections(in) {
		found, _ := Switches(section.Text)
		groups, _ := LAGs(section.Text)
		switches, lags = append(switches, found...), append(lags, groups...)
	}
	if !slices.ContainsFunc(switches, func(sw Switch) bool { return sw.id != "" }) {
		return errors.New("net-dvs does not say which ports are VMkernel NICs; give `esxcli network vswitch dvs vmware list` too")
	}
	var bad problems
	for _, sw := range switches {
		bad.add(policies.Add(s, sw, lags))
	}
	return bad.err()
}
