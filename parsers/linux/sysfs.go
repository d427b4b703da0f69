package linux

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
	"github.com/roce-exporter/roce_exporter/parsers/internal/scan"
)

// Files holds the text of sysfs files by their paths below /sys, such as
// "class/net/eth0/mtu".
type Files map[string]string

// ReadFiles reads the "path:line" output of grep over /sys/class/infiniband, /sys/class/net
// and the RDMA settings in /sys/kernel.
func ReadFiles(text string) Files {
	files := Files{}
	files.read(text)
	return files
}

func (f Files) read(text string) {
	for line := range strings.Lines(text) {
		path, value, ok := fileLine(line)
		// Of a file with several lines, uevent, only the driver and the address are of use.
		switch before, seen := f[path]; {
		case !ok:
		case !seen:
			f[path] = value
		case strings.HasPrefix(value, "DRIVER=") && !strings.Contains(before, "DRIVER="),
			strings.HasPrefix(value, "PCI_SLOT_NAME=") && !strings.Contains(before, "PCI_SLOT_NAME="):
			f[path] = before + "\n" + value
		}
	}
}

var kernelLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(kernel/(?:debug/mlx5/[^/]+/cc_params|config/rdma_cm/[^/]+/ports/\d+)/\w+):(.*)`)
})

// singleSlashes makes one slash of several, as the kernel does. A script that joins "dir/" and "/name" leaves two.
func singleSlashes(text string) string {
	for strings.Contains(text, "//") {
		text = strings.ReplaceAll(text, "//", "/")
	}
	return text
}

func fileLine(line string) (path, value string, ok bool) {
	line = strings.TrimSpace(line)
	if single := singleSlashes(line); len(single) < len(line) {
		path, value, ok = fileLine(single)
		// The value keeps its slashes: an alias may be a URL.
		parts := strings.SplitN(line, ":", strings.Count(line, ":")-strings.Count(value, ":")+1)
		return path, strings.TrimSpace(parts[len(parts)-1]), ok
	}
	if !strings.HasPrefix(line, "/") && !strings.HasPrefix(line, ".") && !strings.HasPrefix(line, "sys/") {
		return "", "", false // grep's complaints name paths too
	}
	if strings.Contains(line, "/kernel/") {
		if m := kernelLine().FindStringSubmatch(line); m != nil {
			return m[1], strings.TrimSpace(m[2]), true
		}
	}
	// Under /sys/devices, a PCI address with colons comes before the class.
	class, at := "infiniband/", strings.Index(line, "/infiniband/")
	if i := strings.Index(line, "/class/net/"); i >= 0 && (at < 0 || i < at) {
		class, at = "net/", i+len("/class")
	}
	if at < 0 {
		return "", "", false
	}
	path, value, ok = strings.Cut(line[at+1+len(class):], ":")
	return "class/" + class + path, strings.TrimSpace(value), ok
}

// Driver returns the kernel driver behind the folder of an interface or RDMA device, or "".
func (f Files) Driver(dir string) string {
	for line := range strings.Lines(f[dir+"/device/uevent"]) {
		if driver, ok := strings.CutPrefix(line, "DRIVER="); ok {
			return strings.TrimSpace(driver)
		}
	}
	return ""
}

// GIDSlots is how many of a port's GIDs Netdev looks at. The first are the
// default GIDs, which belong to the port's own interface.
const GIDSlots = 4

// Netdev returns the interface of the first GID of an RDMA port, or "".
func (f Files) Netdev(device, port string) string {
	for i := range GIDSlots {
		if name := f["class/infiniband/"+device+"/ports/"+port+"/gid_attrs/ndevs/"+strconv.Itoa(i)]; name != "" {
			return name
		}
	}
	return ""
}

// AddDevice adds the driver and firmware of an RDMA device. Most drivers that come with the kernel have no version.
func (f Files) AddDevice(s *metrics.Snapshot, device string) {
	dir := "class/infiniband/" + device
	s.Add(metrics.RDMADeviceInfo, metrics.Count(1), metrics.Labels{
		RDMADevice: device, Driver: f.Driver(dir), Firmware: f[dir+"/fw_ver"], Version: f[dir+"/device/driver/module/version"],
	})
}

// AddState adds whether an RDMA port is active, if that is known.
func (f Files) AddState(s *metrics.Snapshot, p RDMAPort) bool {
	const active = 4
	number, _, _ := strings.Cut(f["class/infiniband/"+p.Device+"/ports/"+p.Port+"/state"], ":")
	state := scan.Number(number)
	if state != scan.Unreadable {
		s.Add(metrics.RDMAPortUp, metrics.Bool(state == active), p.labels())
	}
	return state != scan.Unreadable
}

// AddInterface adds the state, speed, MTU and identity of an interface. The bond may be empty.
func (f Files) AddInterface(s *metrics.Snapshot, name, bond string) {
	dir := "class/net/" + name
	l := metrics.Labels{Interface: name, Bond: bond, Driver: f.Driver(dir), Description: f[dir+"/ifalias"]}
	if mac, err := net.ParseMAC(f[dir+"/address"]); err == nil {
		l.MAC = mac.String()
	}
	s.Add(metrics.InterfaceInfo, metrics.Count(1), l)
	switch state := f[dir+"/operstate"]; state {
	case "up", "down", "lowerlayerdown", "notpresent", "dormant", "testing":
		s.Add(metrics.InterfaceUp, metrics.Bool(state == "up"), l)
	}
	s.Add(metrics.InterfaceMTUBytes, metrics.Count(scan.Number(f[dir+"/mtu"])), l)
	// An unknown speed is -1, which older kernels print in 16 or 32 unsigned bits.
	if megabits := scan.Number(f[dir+"/speed"]); megabits != 0 && megabits != 1<<16-1 && megabits < 1<<32-1 {
		s.Add(metrics.InterfaceSpeedBytes, metrics.Count(megabits).Times(125_000), l)
	}
}

// interfaces returns the interfaces whose state is among the files.
func (f Files) interfaces() (names []string) {
	for path := range f {
		if parts := strings.Split(path, "/"); len(parts) == 4 && parts[1] == "net" && parts[3] == "operstate" {
			names = append(names, parts[2])
		}
	}
	slices.Sort(names)
	return names
}

var (
	sysfsLine = regexp.MustCompile(`(?m)^\s*[\w./:-]*/infiniband/[^/\s]+/(?:ports/\d+/|fw_ver:|tc/\d+/|device/current_link_)`)
	ecnLine   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*[\w./]*/class/net/[^/\s]+/ecn/roce_[nr]p/[\w/]+:`)
	})
	// The collector's own look at the host's layout, as a capture holds it.
	surveyCommand = regexp.MustCompile(`^(?:grep -H \.|printf '%s\\n') /sys/(?:class/(?:infiniband|net)|bus/pci|kernel/debug)/`)
)

func detectSysfs(in parsers.Input) bool {
	return surveyCommand.MatchString(in.Command) || strings.Contains(in.Text, "/infiniband/") && sysfsLine.MatchString(singleSlashes(in.Text)) ||
		strings.Contains(in.Text, "/ecn/") && ecnLine().MatchString(singleSlashes(in.Text))
}

func parseSysfs(in parsers.Input, s *metrics.Snapshot) error {
	text, unread := scan.WithoutWrappedNumbers(in.Text)
	own, all := ReadFiles(text), pasteOf(in).files
	ports := map[[2]string]*RDMAPort{}
	series := 0
	for line := range strings.Lines(text) {
		path, value, ok := fileLine(line)
		if !ok {
			continue
		}
		parts := strings.Split(path, "/")[1:]
		switch {
		case parts[0] != "infiniband":
		case len(parts) == 3 && parts[2] == "fw_ver":
			all.AddDevice(s, parts[1])
			series++
		case len(parts) >= 5 && parts[2] == "ports":
			key := [2]string{parts[1], parts[3]}
			p := cmp.Or(ports[key], &RDMAPort{Device: key[0], Port: key[1], Interface: all.Netdev(key[0], key[1])})
			ports[key] = p
			if len(parts) == 6 && (parts[4] == "counters" || parts[4] == "hw_counters") {
				p.Counters = append(p.Counters, Counter{parts[5], scan.Number(value)})
				if len(garbled(line)) > 0 && len(NeededCounters(parts[5:])) > 0 {
					unread = fmt.Errorf("counters whose value is no plain number, such as %.60s, are left out", parts[5])
				}
			}
		}
	}
	var twice error
	for _, p := range ports {
		series += p.Add(s)
		twice = cmp.Or(twice, p.repeats())
		if own.AddState(s, *p) {
			series++
		}
	}
	for _, name := range own.interfaces() {
		own.AddInterface(s, name, "")
		series++
	}
	if all.addCards(s, own) {
		series++
	}
	// A survey gives no sample of its own, but explains other sections.
	if series == 0 && !surveyCommand.MatchString(in.Command) {
		return errors.New("no state or known counter of an RDMA port found")
	}
	return errors.Join(unread, twice)
}
