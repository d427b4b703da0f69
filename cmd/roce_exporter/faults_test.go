package main

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/roce-exporter/roce_exporter/internal/sim"
	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

func setFault(t *testing.T, d *sim.Device, f sshd.Fault) {
	t.Helper()
	if err := d.SSH.SetFault(f); err != nil {
		t.Fatal(err)
	}
}

func TestPasswordsAreSpared(t *testing.T) {
	t.Parallel()
	for fault, want := range map[sshd.Fault]struct {
		reason   string
		attempts int
	}{sshd.ChangedPassword: {"auth", 1}, sshd.ChangedHostKey: {"host_key", 0}} {
		fabric, e := serveFabric(t, oneOfEach)
		for _, d := range fabric.Devices() {
			setFault(t, d, fault)
			for range 20 {
				wantTexts(t, e.probe(t, d.Name), "roce_up 0", `roce_scrape_error{reason="`+want.reason+`"} 1`)
			}
			if got := d.SSH.Stats().PasswordAttempts; got != want.attempts {
				t.Errorf("%s, %s: 20 scrapes sent %d passwords, want %d", fault, d.Name, got, want.attempts)
			}
		}
	}
}

func TestABadDeviceGivesItsReasonAndDelaysNoOther(t *testing.T) {
	t.Parallel()
	for fault, reasons := range map[sshd.Fault][]string{
		sshd.Refused:        {"connect"},
		sshd.NotSSH:         {"connect", "timeout"},
		sshd.Silent:         {"timeout"},
		sshd.StallHandshake: {"timeout"},
		sshd.StallLogin:     {"timeout"},
		// Garbage that holds no prompt cannot be told from a reply that never ends.
		sshd.Garbage: {"parse", "unsupported", "timeout"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			fabric, e := serveFabric(t, sim.Options{Uniform: sim.Uniform{Switches: 2, Ports: 4, Hosts: 1}})
			var wg sync.WaitGroup
			for _, name := range []string{"sw1", "esx1"} {
				setFault(t, fabric.Device(name), fault)
				wg.Go(func() {
					_, body := e.request(t, http.MethodGet, "/probe?target="+name, "2")
					explained := false
					for _, reason := range reasons {
						explained = explained || strings.Contains(body, `roce_scrape_error{reason="`+reason+`"} 1`)
					}
					if !explained || !strings.Contains(body, "roce_up 0") || strings.Contains(body, "roce_pfc_") {
						t.Errorf("%s: want roce_up 0 for one of %v, and no counters:\n%s", name, reasons, body)
					}
				})
			}
			wantTexts(t, e.probe(t, "sw2"), "roce_up 1")
			wg.Wait()
		})
	}
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	t.Parallel()
	fabric, e := serveFabric(t, oneOfEach)
	sw := fabric.Device("sw1")
	e.probe(t, "sw1")
	setFault(t, sw, sshd.Endless)
	wantTexts(t, e.probe(t, "sw1"), "roce_up 0", `roce_scrape_error{reason="parse"} 1`)
	wantTexts(t, e.log.String(), "32 MiB")
	setFault(t, sw, sshd.None)
	wantTexts(t, e.probe(t, "sw1"), "roce_up 1")
}

func TestARebootedDeviceIsReadAgain(t *testing.T) {
	t.Parallel()
	fabric, e := serveFabric(t, oneOfEach)
	for _, d := range fabric.Devices() {
		e.probe(t, d.Name)
		setFault(t, d, sshd.Refused)
		wantTexts(t, e.probe(t, d.Name), "roce_up 0")
		setFault(t, d, sshd.None)
		wantTexts(t, e.probe(t, d.Name), "roce_up 1")
		// Between two scrapes, a reboot costs not even one.
		d.Reboot()
		wantTexts(t, e.probe(t, d.Name), "roce_up 1", "roce_pfc_pause_received_frames_total")
	}
}
