package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	fabric, path := startFabric(t, oneOfEach)
	execute(t, "", "check", "--offline", "--config.file", path).want(t, 0, "is valid (targets: 2")
	if n := fabric.Device("sw1").SSH.Stats().Connections; n != 0 {
		t.Errorf("--offline made %d connections", n)
	}
	execute(t, "", "check", "--config.file", path, "typo").want(t, exitFailed, `unknown target "typo" (known: sw1, esx1)`)

	setFault(t, fabric.Device("esx1"), sshd.ChangedPassword)
	got := execute(t, "", "check", "--config.file", path)
	got.want(t, exitFailed, "COMMANDS", "TIME", "failed: auth", "cure: ", "can lock an account", "1 of 2 targets failed")
	if !regexp.MustCompile(`sw1 +onyx +ok +\d+ +[1-9]\d* +\S+s .*counters`).MatchString(got.stdout) {
		t.Errorf("no row for the switch that works:\n%s", got.stdout)
	}
	execute(t, "", "check", "--config.file", path, "sw1").want(t, 0)
}

func TestCheckPrintsTheLinesForAllUnknownHostKeys(t *testing.T) {
	t.Parallel()
	fabric, path := startFabric(t, oneOfEach)
	knownHosts := writeText(t, filepath.Join(filepath.Dir(path), "known_hosts"), "")

	got := execute(t, "", "check", "--config.file", path)
	got.want(t, exitFailed, "failed: host_key", "SHA256:", "(sw1)", "(esx1)")
	if strings.Contains(got.stdout, "run `roce_exporter check`") {
		t.Errorf("check tells its user to run check:\n%s", got.stdout)
	}
	_, lines, _ := strings.Cut(got.stdout, "add these lines to "+knownHosts+":\n")
	writeText(t, knownHosts, lines)
	execute(t, "", "check", "--config.file", path).want(t, 0)

	setFault(t, fabric.Device("sw1"), sshd.ChangedHostKey)
	if got := execute(t, "", "check", "--config.file", path); got.status != exitFailed || strings.Contains(got.stdout, "add these lines") {
		t.Errorf("a changed key must fail, and not be offered for pasting:\n%s", got.stdout)
	}
}

func TestCheckFindsInterfacesThatTheDeviceLacks(t *testing.T) {
	t.Parallel()
	_, path := startFabric(t, oneOfEach)
	text, _, _ := strings.Cut(readText(t, path), "\nlinks:")

	writeText(t, path, text+"\nlinks: [[{device: sw1, interface: eth1/1}, {device: other, interface: x}], [{device: sw1, interface: Eth1/2}, {device: other, interface: y}]]")
	got := execute(t, "", "check", "--config.file", path)
	got.want(t, exitFailed, "partial", `sw1: links names the interface "eth1/1"`, "(known: Eth1/1, Eth1/2, Eth1/3, Eth1/4)", "1 of 2 targets")
	if strings.Contains(got.stdout, `"Eth1/2"`) {
		t.Errorf("a right link is reported:\n%s", got.stdout)
	}

	writeText(t, path, strings.Replace(text, "\ndefaults:", "\ndefaults:\n    interfaces: {include: 'Eth1/.*'}", 1))
	execute(t, "", "check", "--config.file", path).want(t, exitFailed, "esx1: ", "1 of 2 targets")
}
