//go:build unix

package main

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

// asProgram makes the test binary run as the exporter, for tests that need a process.
const asProgram = "ROCE_EXPORTER_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func process(t *testing.T, args ...string) (*exec.Cmd, *syncBuffer) {
	t.Helper()
	log := new(syncBuffer)
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asProgram+"=1"), log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, log
}

func TestVersion(t *testing.T) {
	cmd, log := process(t, "--version")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	wantTexts(t, log.String(), "roce_exporter, version")
}

func TestSignals(t *testing.T) {
	t.Parallel()
	fabric, path := startFabric(t, oneOfEach)
	cmd, log := process(t, anyPort, "--no-collector.local", "--config.file="+path)
	e := exporter{log.await(t, listening), log}
	signal := func(s os.Signal) {
		if err := cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}

	sw, host := fabric.Device("sw1"), fabric.Device("esx1")
	setFault(t, host, sshd.ChangedPassword)
	wantTexts(t, e.probe(t, "esx1"), "roce_up 0")
	setFault(t, host, sshd.None)
	signal(syscall.SIGHUP)
	log.await(t, "configuration reloaded")
	wantTexts(t, e.probe(t, "esx1"), "roce_up 1")

	// The page leaves a reading under way that would last a minute.
	setFault(t, sw, sshd.Silent)
	e.get(t, "/fabric")
	signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil {
		t.Errorf("SIGTERM: %v\n%s", err, log)
	}
	wantTexts(t, log.String(), "stopping")
}
