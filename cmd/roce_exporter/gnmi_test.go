package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openconfig/gnmi/cache"
	pb "github.com/openconfig/gnmi/proto/gnmi"
	"github.com/openconfig/gnmi/subscribe"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/internal/sim"
	simgnmi "github.com/roce-exporter/roce_exporter/internal/sim/gnmi"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
)

// testCertificate returns the standard library's certificate for 127.0.0.1, and writes it to ca.pem.
func testCertificate(t *testing.T, dir string) tls.Certificate {
	web := httptest.NewTLSServer(http.NotFoundHandler())
	web.Close()
	writeText(t, filepath.Join(dir, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	return web.TLS.Certificates[0]
}

// serveGNMI serves on loopback, with TLS unless settings is nil, and takes the password "secret".
func serveGNMI(t *testing.T, service pb.GNMIServer, settings *tls.Config) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options := []grpc.ServerOption{grpc.StreamInterceptor(func(srv any, s grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
		if given := metadata.ValueFromIncomingContext(s.Context(), "password"); !slices.Equal(given, []string{"secret"}) {
			return status.Errorf(codes.Unauthenticated, "%s is wrong", given)
		}
		return next(srv, s)
	})}
	if settings != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(settings)))
	}
	server := grpc.NewServer(options...)
	pb.RegisterGNMIServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func gnmiConfig(t *testing.T, dir, address, password, settings string) string {
	return "--config.file=" + writeText(t, filepath.Join(dir, "config.yml"), fmt.Sprintf(
		"auths: {a: {username: u, password: %s}}\ntargets: [{name: leaf, address: '%s', platform: gnmi, auth: a, gnmi: {%s}}]\n", password, address, settings))
}

// reference is the server of the openconfig/gnmi project. It sends what a test stores in it.
func reference(t *testing.T) (server pb.GNMIServer, store func(line string)) {
	c := cache.New([]string{"leaf"}, cache.DisableEventDrivenEmulation())
	s, err := subscribe.NewServer(c)
	if err != nil {
		t.Fatal(err)
	}
	c.SetClient(s.Update)
	return s, func(line string) {
		t.Helper()
		path, value := flat.Cut(line)
		n := &pb.Notification{Timestamp: time.Now().UnixNano(), Prefix: &pb.Path{Target: "leaf"}}
		if value == "" {
			n.Delete = []*pb.Path{path}
		} else {
			n.Update = []*pb.Update{{Path: path, Val: &pb.TypedValue{Value: &pb.TypedValue_StringVal{StringVal: strings.Trim(value, `"`)}}}}
		}
		if err := c.GnmiUpdate(n); err != nil {
			t.Error(err)
		}
	}
}

func storeFixture(t *testing.T, vendor string, store func(string)) {
	for _, line := range strings.Split(strings.TrimSpace(golden.Read(t, "testdata/gnmi/"+vendor+".synthetic.txt")), "\n")[1:] {
		store(line)
	}
}

func (e exporter) awaitProbe(t *testing.T, target string, holds func(page string) bool) (page string) {
	t.Helper()
	eventually(t, func() bool { page = e.probe(t, target); return holds(page) }, e.log)
	return page
}

func TestGNMIAgainstTheReferenceServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server, store := reference(t)
	storeFixture(t, "eos", store)
	address := serveGNMI(t, server, &tls.Config{Certificates: []tls.Certificate{testCertificate(t, dir)}})
	e := startExporter(t, "--no-collector.local", gnmiConfig(t, dir, address, "secret", "vendor: eos, target: leaf, sample_interval: 1s, tls_config: {ca_file: ca.pem}"))

	page := e.probe(t, "leaf")
	for line := range strings.Lines(golden.Read(t, "testdata/gnmi/eos.synthetic.prom")) {
		if series, _ := golden.Split(line); !strings.Contains(page, "\n"+series+" ") || strings.Contains(line, "_total") && !strings.Contains(page, strings.TrimSpace(line)+" ") {
			t.Errorf("the page lacks %s", line)
		}
	}
	if wantTexts(t, page, "\nroce_up 1"); regexp.MustCompile(`roce_collector_success.* 0`).MatchString(page) {
		t.Errorf("a part failed:\n%s", page)
	}

	const priority, series = "interfaces/interface[name=Ethernet1/1]/ethernet/pfc/priorities/priority[index=3]", `received_frames_total{interface="Ethernet1/1",priority="3"}`
	store(priority + "/state/in-frames: 777")
	e.awaitProbe(t, "leaf", func(page string) bool { return strings.Contains(page, series+" 777 ") })
	store(priority)
	page = e.awaitProbe(t, "leaf", func(page string) bool { return !strings.Contains(page, series) })
	wantTexts(t, page, `received_frames_total{interface="Ethernet1/1",priority="4"} 401 `)
}

// counted knows how many subscriptions are open.
type counted struct {
	pb.GNMIServer
	open *atomic.Int32
}

func (c counted) Subscribe(stream pb.GNMI_SubscribeServer) error {
	c.open.Add(1)
	defer c.open.Add(-1)
	return c.GNMIServer.Subscribe(stream)
}

func TestGNMIPathsOfJunosThatOverlapAreSentOnce(t *testing.T) {
	t.Parallel()
	server, store := reference(t)
	storeFixture(t, "junos", store)
	// This server sends only changes, so a path that has no value would hold up the first scrape.
	store("state/interfaces/interface[name=et-0/0/1:2]/counters/pfc[priority=4]/in-pkts: 1")
	store("interfaces/interface[name=et-0/0/1:2]/state/oper-status: UP")
	open := new(atomic.Int32)
	e := startExporter(t, "--no-collector.local", gnmiConfig(t, t.TempDir(), serveGNMI(t, counted{server, open}, nil), "secret", "vendor: junos, target: leaf, plaintext: true"))
	e.probe(t, "leaf")
	eventually(t, func() bool { return open.Load() == 9-2 }, e.log)

	const port = "interfaces/interface[name=et-0/0/1:2]"
	store(port + "/ethernet/state/counters/jnx-pfc-statistics[priority=3]/in-mac-pause-frames: 777")
	store(port + "/state/counters/out-queue[queue-number=3]/red-drop-pkts: 888")
	page := e.awaitProbe(t, "leaf", func(page string) bool {
		return strings.Contains(page, `priority="3"} 777 `) && strings.Contains(page, `reason="wred"} 888 `)
	})
	wantTexts(t, page, `roce_collector_success{collector="counters"} 1`, `roce_collector_success{collector="queues"} 1`)
}

func TestAGNMISwitchWithoutPauseCountersGetsNoAllClear(t *testing.T) {
	t.Parallel()
	_, path := startFabric(t, sim.Options{Scenario: "healthy", Platforms: map[string]string{"leaf1": "gnmi/eos"}})
	// The pause frames of the whole port, which OpenConfig has, may leave PFC out.
	writeText(t, path, strings.Replace(readText(t, path), "defaults:\n", "defaults:\n    gnmi: {vendor: openconfig, sample_interval: 1s}\n", 1))
	execute(t, "", "diagnose", "--config.file="+path, "--window=2s").want(t, 2, "collector counters fails")
	execute(t, "", "check", "--config.file="+path, "leaf1").want(t, 1, "set gnmi.vendor")
}

func TestGNMIConnectionProblemsNameTheirCure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server, store := reference(t)
	storeFixture(t, "eos", store)
	certificate := testCertificate(t, dir)
	writePair(t, dir, certificate)
	own := []tls.Certificate{certificate}
	plain, secure := serveGNMI(t, server, nil), serveGNMI(t, server, &tls.Config{Certificates: own})
	mutual := serveGNMI(t, server, &tls.Config{Certificates: own, ClientAuth: tls.RequireAnyClientCert, ClientCAs: x509.NewCertPool()})
	for _, c := range []struct {
		address, password, settings string
		status                      int
		want                        string
	}{
		{secure, "secret", "", 1, "set ca_file to the certificate"},
		{secure, "secret", "tls_config: {ca_file: ca.pem, server_name: other.test}", 1, "not other.test"},
		{secure, "secret", "tls_config: {ca_file: missing.pem}", 1, "missing.pem"},
		{secure, "secret", "tls_config: {insecure_skip_verify: true}", 0, "leaf"},
		{secure, "secret", "plaintext: true", 1, "remove gnmi.plaintext"},
		{secure, "hunter2", "tls_config: {ca_file: ca.pem}", 1, "refused: [<secret>] is wrong; next try in 1m"},
		{secure, "pässword", "tls_config: {ca_file: ca.pem}", 1, "printable ASCII"},
		{plain, "secret", "", 1, "set gnmi.plaintext: true"},
		{plain, "secret", "plaintext: true", 0, "leaf"},
		{mutual, "secret", "tls_config: {ca_file: ca.pem}", 1, "set cert_file and key_file"},
		{mutual, "secret", "tls_config: {ca_file: ca.pem, cert_file: cert.pem, key_file: key.pem}", 0, "leaf"},
	} {
		execute(t, "", "check", gnmiConfig(t, dir, c.address, c.password, "vendor: eos, target: leaf, "+c.settings)).want(t, c.status, c.want)
	}
}

// A replay answers every subscription with the same responses.
type replay struct {
	pb.UnimplementedGNMIServer
	responses []*pb.SubscribeResponse
}

func (r replay) Subscribe(stream pb.GNMI_SubscribeServer) error {
	for _, response := range append(slices.Clip(r.responses), &pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}}) {
		if err := stream.Send(response); err != nil {
			return err
		}
	}
	<-stream.Context().Done()
	return nil
}

func TestCapturedGNMIMessagesReplayed(t *testing.T) {
	t.Parallel()
	var r replay
	// In this order, the empty deletes follow values that they must not delete.
	files := golden.Glob(t, golden.Samples(t, "gnmi/subscribe.*.json"))
	for _, path := range slices.Concat(files, files[2:3]) {
		var list []json.RawMessage
		if err := json.Unmarshal([]byte(golden.Read(t, path)), &list); err != nil {
			t.Fatal(err)
		}
		for _, raw := range list {
			response := new(pb.SubscribeResponse)
			if err := protojson.Unmarshal(raw, response); err != nil {
				t.Fatal(err)
			}
			r.responses = append(r.responses, response)
		}
	}
	config := gnmiConfig(t, t.TempDir(), serveGNMI(t, r, nil), "secret", "vendor: junos, plaintext: true}, all_queues: true, labels: {")
	wantTexts(t, startExporter(t, "--no-collector.local", config).probe(t, "leaf"), "\nroce_up 1",
		`roce_port_discards_total{direction="ingress",interface="Ethernet35"} 0 `,
		`roce_queue_sent_bytes_total{class="lossy",interface="xe-0/0/0:0",queue="tc0"} 2.5084650213e+10 `,
		`roce_buffer_max_usage_bytes{class="lossy",direction="egress",interface="xe-0/0/0:0",queue="tc0",scope="queue"} 416`+"\n")
}

func byGNMI(switches, ports int, vendor string) sim.Options {
	o := sim.Options{Uniform: sim.Uniform{Switches: switches, Ports: ports}, Platforms: map[string]string{}}
	for i := range switches {
		o.Platforms[fmt.Sprint("sw", i+1)] = "gnmi/" + vendor
	}
	return o
}

func TestAWrongGNMIPasswordWaitsAsBySSH(t *testing.T) {
	t.Parallel()
	fabric, e := serveFabric(t, byGNMI(5, 1, "eos"), "--web.enable-lifecycle")
	refusals := 0
	for _, d := range fabric.Devices() {
		d.GNMI.SetFaults(simgnmi.Faults{ChangedPassword: true})
		for range 3 {
			wantTexts(t, e.probe(t, d.Name), `roce_scrape_error{reason="auth"} 1`)
		}
		d.GNMI.SetFaults(simgnmi.Faults{})
		refusals += d.GNMI.Refusals()
	}
	if refusals != 3 {
		t.Errorf("the password was refused %d times, want once on each of three switches", refusals)
	}
	e.request(t, http.MethodPost, "/-/reload", "")
	wantTexts(t, e.probe(t, "sw1"), "\nroce_up 1")
}

func TestAGNMIStreamThatFallsSilent(t *testing.T) {
	t.Parallel()
	fabric, path := startFabric(t, byGNMI(1, 1, "cumulus"))
	writeText(t, path, strings.Replace(readText(t, path), "defaults:\n", "defaults:\n    gnmi: {sample_interval: 100ms}\n", 1))
	e, sw := startExporter(t, "--no-collector.local", "--config.file="+path), fabric.Device("sw1")
	up := func(page string) bool { return strings.Contains(page, "\nroce_up 1") }
	e.awaitProbe(t, "sw1", up)
	sw.GNMI.SetFaults(simgnmi.Faults{Silent: true})
	var page string
	eventually(t, func() bool { _, page = e.request(t, http.MethodGet, "/probe?target=sw1", "1"); return !up(page) }, e.log)
	if wantTexts(t, page, "roce_up 0", `reason="timeout"`); strings.Contains(page, "interface=") {
		t.Errorf("old numbers:\n%s", page)
	}
}

func TestGNMICaptureParsesToWhatWasServed(t *testing.T) {
	t.Parallel()
	counters := func(page string) (lines []string) {
		for _, line := range regexp.MustCompile(`(?m)^roce_\w+_(?:total|bytes|up|enabled)\{.*`).FindAllString(page, -1) {
			series, value := golden.Split(line)
			lines = append(lines, series+" "+value)
		}
		return lines
	}
	for vendor := range simgnmi.Vendors() {
		now := time.Now()
		fabric, path := startFabric(t, sim.Options{Platforms: map[string]string{"leaf1": "gnmi/" + vendor}, Now: func() time.Time { return now }})
		served := counters(startExporter(t, "--no-collector.local", "--config.file="+path).probe(t, "leaf1"))
		capture := execute(t, "", "capture", "--config.file="+path, "leaf1")
		for _, private := range []string{"leaf1", "spine1", "gpu1", "Example Corp", fabric.Device("spine1").MAC()} {
			if strings.Contains(capture.stdout, private) {
				t.Errorf("%s: the capture has %q", vendor, private)
			}
		}
		parsed := execute(t, capture.stdout, "parse", "-")
		if parsed.want(t, 0, "roce_neighbor_info"); len(served) < 200 || !slices.Equal(served, counters(parsed.stdout)) {
			t.Errorf("%s: %d series were served, and %d parsed", vendor, len(served), len(counters(parsed.stdout)))
		}
	}
}

func TestAStormThroughGNMISwitchesNamesItsOrigin(t *testing.T) {
	t.Parallel()
	fabric, path := startFabric(t, sim.Options{Scenario: "storm", Platforms: map[string]string{
		"spine1": "gnmi/eos", "spine2": "gnmi/cumulus", "leaf1": "gnmi/srlinux", "leaf2": "gnmi/junos", "leaf3": "gnmi/eos", "leaf4": "gnmi/cumulus",
	}})
	// The window is shorter than the time between samples.
	writeText(t, path, strings.Replace(readText(t, path), "defaults:\n", "defaults:\n    gnmi: {sample_interval: 4s}\n", 1))
	result := execute(t, "", "diagnose", "--config.file="+path, "--window=2s", "--output=json")
	var report struct {
		Findings []struct{ Kind, Device, Interface string }
	}
	if err := json.Unmarshal([]byte(result.stdout), &report); err != nil {
		t.Fatal(err, result.stderr)
	}
	origin := fabric.Truth()[0]
	if len(report.Findings) == 0 || report.Findings[0].Device != origin.Device || report.Findings[0].Interface != origin.Interface {
		t.Errorf("want %+v first:\n%s", origin, result.stdout)
	}
}

func TestALargeGNMISwitch(t *testing.T) {
	t.Parallel()
	o := byGNMI(1, 512, "eos")
	o.Interval = time.Minute
	_, e := serveFabric(t, o)
	page := e.awaitProbe(t, "sw1", func(page string) bool { return strings.Count(page, "\nroce_pfc_pause_sent_frames_total{") == 512*8 })
	wantTexts(t, page, `roce_collector_success{collector="counters"} 1`)
}
