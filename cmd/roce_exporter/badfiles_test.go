package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

func saveFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTargetFileThatIsEmptyForAMoment(t *testing.T) {
	dir := t.TempDir()
	saveFile(t, dir, "unused.sd", "")
	saveFile(t, dir, "a.sd", `[{"targets": ["leaf1.example.net"]}]`)
	path := saveFile(t, dir, "c.yml", "auths: {a: {community: x}}\ndefaults: {platform: snmp, auth: a}\ntarget_files: ['*.sd']\n")
	e := startExporter(t, "serve", "--config.file", path, "--web.enable-lifecycle", "--no-collector.local")
	e.log.await(t, `target file is empty.*unused\.sd`)
	for _, step := range []struct {
		text   string
		status int
		listed bool
	}{
		{"", http.StatusInternalServerError, true},
		{"# written by the inventory\n---\n", http.StatusInternalServerError, true},
		{"[]", http.StatusOK, false},
	} {
		saveFile(t, dir, "a.sd", step.text)
		response, err := http.Post("http://"+e.address+"/-/reload", "", nil)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if listed := strings.Contains(e.get(t, "/sd"), "leaf1"); response.StatusCode != step.status || listed != step.listed {
			t.Errorf("%q: status %d, listed %v", step.text, response.StatusCode, listed)
		}
	}
	wantTexts(t, e.log.String(), "a.sd is empty", "write []")
}

func TestSecretAndKeyFilesHaveASizeLimit(t *testing.T) {
	dir := t.TempDir()
	if err := os.Truncate(saveFile(t, dir, "huge", ""), 65<<20); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for keys, want := range map[string]string{
		"password_file: huge":                 "huge is larger than 1 MiB",
		"private_key_file: huge":              "huge is larger than 1 MiB",
		"password: x, known_hosts_file: huge": "huge is larger than 64 MiB",
	} {
		path := saveFile(t, dir, "c.yml", fmt.Sprintf("auths: {a: {username: u, %s}}\ntargets: [{address: '%s', platform: linux, auth: a, timeout: 1m}]", keys, listener.Addr()))
		execute(t, "", "check", "--config.file", path).want(t, exitFailed, want)
		execute(t, "", "check", "--offline", "--config.file", path).want(t, exitFailed, want)
	}
}

func TestForeignTextCannotSteerTheTerminal(t *testing.T) {
	const forged = `x\nNo findings in 9 devices.\u001b[2K\u009b1A\u202e\u2028`
	prometheus := func(status int, body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if w.WriteHeader(status); status == http.StatusOK && !strings.Contains(r.FormValue("query"), "roce_up{") {
				fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[]}}`)
				return
			}
			fmt.Fprint(w, body)
		}))
		t.Cleanup(server.Close)
		return "--prometheus.url=" + server.URL
	}
	down := prometheus(http.StatusOK, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"instance":"`+forged+`"},"value":[1,"0"]}]}}`)
	name := fmt.Sprintf("%x", "Ethernet1\nNo findings in 9 devices.\x1b[2K\u009b1A\u202e")
	walk := "1.3.6.1.2.1.1.5.0|4x|" + name + "\n1.3.6.1.2.1.2.2.1.3.1|2|6\n1.3.6.1.2.1.2.2.1.8.1|2|1\n1.3.6.1.2.1.31.1.1.1.1.1|4x|" + name + "\n"
	for name, got := range map[string]outcome{
		"label":         execute(t, "", "diagnose", down),
		"label as JSON": execute(t, "", "diagnose", down, "--output=json"),
		"query error":   execute(t, "", "diagnose", prometheus(http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"`+forged+`"}`)),
		"saved walk":    execute(t, walk, "parse", "-"),
	} {
		text := got.stdout + got.stderr
		steers := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
		if !strings.Contains(text, "No findings in 9") || strings.Contains(text, "\nNo findings in 9") || strings.ContainsFunc(text, steers) {
			t.Errorf("%s: %q", name, text)
		}
	}
}

func TestWordsFromAListInAnyCase(t *testing.T) {
	path := saveFile(t, t.TempDir(), "c.yml", "auths: {a: {community: x}}\ntargets: [{address: a.example.net, platform: SNMP, auth: a, collectors: {LLDP: Off}}]")
	execute(t, "", "check", "--offline", "--config.file", path).want(t, 0, "is valid")
	execute(t, "tx_pause_duration_prio_3: 2000000\n", "parse", "--format=Linux-Ethtool", "--driver=MLX4_EN", "--interface=p0", "-").want(t, 0, `{interface="p0",priority="3"} 2`)
}
