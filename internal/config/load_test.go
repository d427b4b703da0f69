package config

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	promconfig "github.com/prometheus/common/config"
	"golang.org/x/text/encoding/unicode"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/metrics"
)

var platforms = []Platform{
	{Name: "onyx", Port: "22", Collectors: []string{"counters", "link", "lldp"}},
	{Name: "esxi", Port: "22", Collectors: []string{"counters", "dcb"}},
	{Name: "snmp", Transport: SNMP, Port: "161", Collectors: []string{"counters", "lldp"}},
}

var withGNMI = append(slices.Clip(platforms), Platform{Name: "gnmi", Transport: GNMI, Port: "9339", Vendors: []string{"eos"}})

const preamble = `auths:
  ssh: {username: monitor, password: x}
  v2: {community: x}
`

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(filepath.Join(t.TempDir(), "config.yml"), []byte(text), withGNMI)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// target loads one Onyx target with the given keys.
func target(t *testing.T, keys string) Target {
	t.Helper()
	return mustLoad(t, preamble+"defaults: {platform: onyx, auth: ssh, address: a}\ntargets: [{"+keys+"}]").Targets[0]
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Secret{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func reference(tb testing.TB) string {
	_, page, _ := strings.Cut(golden.Read(tb, "docs/configuration.md"), "## Every key\n\n```yaml\n")
	text, _, _ := strings.Cut(page, "```")
	return text
}

func TestReference(t *testing.T) {
	got := mustLoad(t, reference(t))
	in := func(path string) string { return filepath.Join(filepath.Dir(got.Files[0]), path) }
	switches := Auth{
		Name: "switches", Username: "monitor", Password: FileSecret(in("secrets/switch.password")),
		EnablePassword: FileSecret(in("secrets/enable.password")), KnownHostsFile: in("known_hosts"), LegacyAlgorithms: true,
	}
	equal(t, "targets", got.Targets, []Target{{
		Name: "leaf1", Address: "leaf1.example.net:22", Platform: "onyx", Auth: switches,
		Labels:  map[string]string{"site": "ams", "rack": "a1"},
		Timeout: 20 * time.Second, Interval: 30 * time.Second, SlowInterval: 10 * time.Minute,
		Interfaces: Filter{"Eth1/.*", "Eth1/3[12]"}, Disabled: []string{"link"},
		Classes: metrics.Classes{RoCE: []int{3, 4}, CNP: 7}, AllQueues: true,
	}, {
		Name: "esx1", Address: "[2001:db8::11]:2222", Platform: "esxi",
		Auth:   Auth{Name: "hosts", Username: "root", PrivateKeyFile: "/etc/roce_exporter/id_ecdsa", Passphrase: FileSecret(in("secrets/passphrase"))},
		Labels: map[string]string{"site": "ams"}, Classes: metrics.DefaultClasses(), ExpectRDMA: true,
		ProxyJump: &Jump{"bastion.example.net:22", switches},
	}, {
		Name: "192.0.2.1", Address: "192.0.2.1:161", Platform: "snmp",
		Auth: Auth{
			Name: "v3", Username: "monitor", AuthProtocol: "SHA256", AuthPassword: FileSecret(in("secrets/snmp.auth")),
			PrivProtocol: "AES", PrivPassword: FileSecret(in("secrets/snmp.priv")),
		},
		Labels: map[string]string{"site": "ams"}, Classes: metrics.DefaultClasses(),
		SNMP: SNMPOptions{20, 1, 3 * time.Second, "192.0.2.200", "mgmt", true, true},
	}, {
		Name: "leaf6.example.net:6030", Address: "leaf6.example.net:6030", Platform: "gnmi", Auth: switches,
		Labels: map[string]string{"site": "ams"}, Classes: metrics.DefaultClasses(),
		GNMI: GNMIOptions{Vendor: "eos", SampleInterval: 5 * time.Second, Target: "leaf6", TLS: promconfig.TLSConfig{
			CAFile: in("ca.pem"), CertFile: in("client.pem"), KeyFile: in("client.key"), ServerName: "leaf6",
			MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS13,
		}},
	}})
	inv := got.Inventories[0]
	equal(t, "inventory", fmt.Sprintln(inv.URL, inv.RefreshInterval, inv.HTTPConfigFile, len(inv.relabel)),
		fmt.Sprintln("https://inventory.example.net/switches", 5*time.Minute, in("inventory.yml"), 2))
	equal(t, "links", got.Links, []Link{{{"leaf1", "Eth1/1"}, {"esx1", "vmnic4"}}})
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page, keys := golden.Read(t, "docs/configuration.md"), Keys()
	for _, key := range []string{"auths.*.password_file", "defaults.snmp.retries", "targets.proxy_jump.auth", "links.device"} {
		if !slices.Contains(keys, key) {
			t.Errorf("Keys lacks %s", key)
		}
	}
	section := regexp.MustCompile(`^(auths\.\*|targets|target_urls(?:\.relabel_configs)?|defaults|links|accept)\.`)
	for _, key := range keys {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + section.ReplaceAllString(key, "") + "[`.]").MatchString(page) {
			t.Errorf("%s has no row in docs/configuration.md", key)
		}
	}
}

// Each fixture has a comment on every line for which there must be a message.
func TestErrors(t *testing.T) {
	for _, path := range golden.Glob(t, "testdata/config/errors/*.yml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file := golden.Path(t, path)
			_, err := Load(file, platforms)
			if err == nil {
				t.Fatal("no error")
			}
			if strings.Contains(strings.ToLower(err.Error()), "hunter2") {
				t.Errorf("a secret is shown: %v", err)
			}
			got := strings.Split(err.Error(), "\n")
			for i, line := range strings.Split(golden.Read(t, path), "\n") {
				if _, want, ok := strings.Cut(line, "# error: "); ok {
					if len(got) == 0 || !strings.HasPrefix(got[0], fmt.Sprintf("%s:%d: ", file, i+1)) || !strings.Contains(got[0], want) {
						t.Fatalf("want %q for line %d, got:\n%v", want, i+1, err)
					}
					got = got[1:]
				}
			}
			if len(got) > 0 {
				t.Errorf("needless messages: %q", got)
			}
		})
	}
}

func TestAddresses(t *testing.T) {
	for written, want := range map[string]string{
		"leaf1": "leaf1:22", "Leaf_1.example.net.:022": "Leaf_1.example.net.:22", "192.0.2.1:830": "192.0.2.1:830",
		"2001:db8::1:22": "[2001:db8::1:22]:22", "[2001:db8::1]": "[2001:db8::1]:22", "[fe80::1%eth0]:2": "[fe80::1%eth0]:2",
	} {
		got := target(t, "address: '"+written+"'")
		equal(t, written, [2]string{got.Name, got.Address}, [2]string{written, want})
	}
}

func TestTiming(t *testing.T) {
	for keys, want := range map[string]string{
		"": "0s 0s", "timeout: 1.5s": "1.5s 30s", "timeout: 1m": "1m0s 1m0s",
		"interval: 10s": "10s 10s", "interval: 1d": "25s 24h0m0s", "timeout: 5s, interval: 5s": "5s 5s",
	} {
		got := target(t, keys)
		equal(t, keys, fmt.Sprint(got.Timeout, got.Interval), want)
	}
}

func TestSecretsStayAsTyped(t *testing.T) {
	t.Setenv("ROCE_TEST", "a${B}")
	for typed, want := range map[string]string{
		"007": "007", "1e3": "1e3", "0x1F": "0x1F", "1_000.50": "1_000.50", "true": "true", "null": "null", "2024-01-01": "2024-01-01",
		"pa$$w$ord$": "pa$$w$ord$", "<${ROCE_TEST}>": "<a${B}>", "$${ROCE_TEST}": "${ROCE_TEST}", "'*a #b'": "*a #b", "|\n      abc": "abc",
	} {
		c := mustLoad(t, "auths:\n  a:\n    community: "+typed+"\ntargets: [{address: a, platform: snmp, auth: a}]")
		equal(t, typed, c.Targets[0].Auth.Community, LiteralSecret(want))
	}
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t, preamble+`
defaults:
  {platform: onyx, auth: ssh, expect_rdma: yes, labels: {a: 1, b: 2}, collectors: {lldp: false, dcb: false}, proxy_jump: {address: j}, snmp: {get_next: true}}
targets:
  - {address: a}
  - {address: b, expect_rdma: false, labels: {a: "", c: 03}, collectors: {lldp: true, link: false}, proxy_jump: null}
  - {address: c, platform: snmp, auth: v2}
  - {address: d, platform: snmp, auth: v2, snmp: {retries: 0}}`)
	var got []string
	for _, x := range c.Targets {
		got = append(got, fmt.Sprint(x.ExpectRDMA, x.Labels, x.Disabled, x.ProxyJump != nil, x.SNMP.GetNext, x.SNMP.Retries))
	}
	equal(t, "targets", got, []string{
		"true map[a:1 b:2] [lldp] true false 0",
		"false map[b:2 c:03] [link] false false 0",
		"true map[a:1 b:2] [lldp] false true 2",
		"true map[a:1 b:2] [lldp] false true 0",
	})
	equal(t, "auth of the jump host", c.Targets[0].ProxyJump.Auth.Name, "ssh")
}

// A key that is added to rawTarget must be added to over as well.
func TestEveryKeyHasADefault(t *testing.T) {
	_, keys, _ := strings.Cut(reference(t), "targets:\n")
	keys, _, _ = strings.Cut(keys, "target_files:")
	var l loader
	raw, _ := l.decodeConfig("config.yml", []byte("targets:\n"+keys))
	equal(t, "number of targets", len(raw.Targets), 4)
	for _, target := range raw.Targets {
		want := target.Value
		want.SNMP.origin, want.GNMI.origin, want.GNMI.Value.TLS.origin = origin{}, origin{}, origin{}
		if got := (rawTarget{}).over(want); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAnchors(t *testing.T) {
	c := mustLoad(t, preamble+`
x-leaf: &leaf {platform: onyx, auth: ssh, cnp_priority: 1}
x-host: &host {<<: *leaf, platform: esxi, labels: &labels {a: b}}
targets:
  - {cnp_priority: 2, <<: [*host, *leaf], address: a}
  - {<<: *leaf, address: b, labels: *labels}`)
	a, b := c.Targets[0], c.Targets[1]
	equal(t, "targets", fmt.Sprintln(a.Platform, a.Classes.CNP, b.Platform, b.Classes.CNP, b.Labels), "esxi 2 onyx 1 map[a:b]\n")
}

func TestEncodings(t *testing.T) {
	text := strings.ReplaceAll(preamble+"targets:\n  - {address: a, platform: onyx, auth: ssh, labels: {site: Köln}}\n", "\n", "\r\n")
	marked, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	for _, text := range []string{text, "\uFEFF" + text, marked} {
		equal(t, "label", mustLoad(t, text).Targets[0].Labels["site"], "Köln")
	}
	_, err := load("c.yml", []byte(strings.ReplaceAll(text, "ö", "\xf6")), platforms)
	equal(t, "Latin-1", fmt.Sprint(err), "c.yml:5: this line is not UTF-8; save the file as UTF-8")
	_, err = load("c.yml", []byte(unmarked), platforms)
	equal(t, "UTF-16 with no mark", fmt.Sprint(err), "c.yml:1: this line is not UTF-8; save the file as UTF-8")
}

func TestTargetFiles(t *testing.T) {
	c, err := Load(golden.Path(t, "testdata/config/inventory.yml"), platforms)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, x := range c.Targets {
		got = append(got, fmt.Sprintf("%s %s %s %s %v %v %v", x.Name, x.Address, x.Platform, x.Auth.Name, x.ExpectRDMA, x.Interval, x.Labels))
	}
	equal(t, "targets", got, []string{
		"leaf3.example.net leaf3.example.net:22 onyx switches false 0s map[rack:b2 site:ams]",
		"leaf4.example.net:2222 leaf4.example.net:2222 onyx switches false 0s map[rack:b2 site:ams]",
		"esx2 192.0.2.21:22 esxi hosts true 1m0s map[row:a/1 site:ams]",
	})
	equal(t, "number of files", len(c.Files), 3)
}

// folder makes files in a folder whose name is no pattern for itself.
func folder(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "a[1]")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir + string(filepath.Separator)
}

func TestTargetFileErrors(t *testing.T) {
	dir := folder(t, map[string]string{
		"c.yml":  preamble + "defaults: {platform: onyx, auth: ssh}\ntarget_files: '*.yml'\ntargets: [{address: a}]",
		".t.yml": "an editor's file",
		"e.yml":  "",
		"t.yml":  "- targets: [a]\n- targets: [b, c]\n  labels: {name: n}\n- targets: [d]\n  labels: {platform: esxi, __platform__: onyx}",
	})
	_, err := Load(dir+"c.yml", platforms)
	equal(t, "error", strings.ReplaceAll(fmt.Sprint(err), dir, ""), `t.yml:1: the name "a" is already that of the target on c.yml:6; give each target a name of its own
t.yml:3: this names all 2 targets of the group alike; make each a group of its own, or remove it
t.yml:5: platform contradicts the label on line 5; keep one`)
}

func TestSizeLimit(t *testing.T) {
	dir := folder(t, map[string]string{"c.yml": strings.Repeat("#", maxFileSize+1)})
	if _, err := Load(dir+"c.yml", platforms); !strings.Contains(fmt.Sprint(err), "c.yml: larger than 8 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestListLimit(t *testing.T) {
	_, err := load("c.yml", []byte("targets: ["+strings.Repeat("a,", maxEntries+1)+"]"), platforms)
	equal(t, "error", fmt.Sprint(err), "c.yml:1: targets has more than 50000 entries; spread the targets over several exporters")
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(reference(f)))
	for _, path := range golden.Glob(f, "testdata/config/errors/*.yml") {
		f.Add([]byte(golden.Read(f, path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var probe loader
		if raw, _ := probe.decodeConfig("c.yml", data); len(raw.TargetFiles) > 0 {
			return // it would read whichever files the fuzzer names
		}
		c, err := load("c.yml", data, platforms)
		if err != nil {
			return
		}
		for _, x := range c.Targets {
			if x.Name == "" || x.Address == "" || x.Timeout > x.Interval || (x.Timeout == 0) != (x.Interval == 0) || len(x.Classes.RoCE) == 0 {
				t.Errorf("accepted %+v", x)
			}
		}
	})
}

func BenchmarkLoad10000Targets(b *testing.B) {
	text := []byte(preamble + "defaults: {platform: onyx, auth: ssh, labels: {site: ams}}\ntargets:\n")
	for i := range 10000 {
		text = fmt.Appendf(text, "  - {name: leaf%d, address: leaf%[1]d.example.net, labels: {rack: r%d}}\n", i, i/40)
	}
	for b.Loop() {
		if c, err := load("c.yml", text, platforms); err != nil || len(c.Targets) != 10000 {
			b.Fatal(err)
		}
	}
}
