//go:build integration

package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/sim"
)

// browse returns the document that Chromium builds from a page.
func browse(t *testing.T, url string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	document, err := exec.CommandContext(ctx, "chromium", args...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	return string(document)
}

func TestTheStormPageInABrowser(t *testing.T) {
	const markup = `</title><img id=planted src=x onerror=alert(1)>`
	fabric, path := startFabric(t, sim.Options{Scenario: "storm", Interval: 4 * time.Second})
	// A switch port's description names the device behind it.
	fabric.Device("gpu1").Name = markup
	e := startExporter(t, "--no-collector.local", "--config.file="+path)
	eventually(t, func() bool {
		page := e.get(t, "/fabric")
		return strings.Contains(page, "in 14 devices") && strings.Contains(page, "(to &lt;")
	}, e.log)

	document := browse(t, "http://"+e.address+"/fabric")
	wantTexts(t, document, "storm at esx2 vmnic4", `<g class="device origin"`, "ORIGIN", `class="link storm"`, `http-equiv="refresh"`,
		"(to &lt;/title&gt;&lt;img id=planted src=x onerror=alert(1)&gt;")
	for _, unwanted := range []string{"<img", "<script", "http://", "https://"} {
		if strings.Contains(document, unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
}
