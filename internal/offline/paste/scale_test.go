package paste

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/parsers"
)

// usualInput returns what an operator would paste of a device with n ports.
func usualInput(tb testing.TB, platform string, n int) string {
	read := func(name string) string {
		return strings.TrimRight(golden.Read(tb, "testdata/"+platform+"/"+name+".txt"), "\n") + "\n"
	}
	// each repeats a text for every port, with the port's number for %d in to.
	each := func(text, from, to string) string {
		var out strings.Builder
		pattern := regexp.MustCompile(from)
		for i := range n {
			out.WriteString(pattern.ReplaceAllString(text, fmt.Sprintf(to, 100+i)))
		}
		return out.String()
	}
	switch platform {
	case "cumulus":
		return read("roce") + each(read("counters")+read("roce_counters.assumed")+read("watchdog.assumed"), `swp1\b`, "swp%d")
	case "esxi":
		return read("version") + each(read("nic_list.reference")+read("rdma_device_list.reference")+"[root@esx1:~] esxcli network nic dcb status get -n vmnic4\n"+
			read("dcb_status.reference")+read("privstats_nmlx5.synthetic")+read("nic_stats")+read("rdma_stats.assumed"), `(vmnic|vmrdma)(\d)`, "${1}%d${2}")
	case "linux":
		return each(read("ethtool-mlx5")+strings.ReplaceAll(read("dcb"), "ens1", "ens2")+read("sysfs-mlx5"), `(ens|mlx5_)(\d)`, "${1}%d${2}")
	case "onyx":
		return each("leaf1 # show interfaces ethernet 1/1 counters roce\n"+read("counters_roce")+
			"leaf1 # show buffers details interfaces ethernet 1/1\n"+read("buffers_details"), `1/1\b`, "1/%d")
	case "snmp":
		walk := read("standard.synthetic")
		port := strings.Join(regexp.MustCompile(`(?m)^.*\.13\|.*\n`).FindAllString(walk, -1), "")
		return walk + each(port, `(\.)13(\|)|(1/1/)1`, "${1}${3}%d${2}")
	}
	return read("config_db") + mergedDumps(tb, each(read("counters_db"), `(oid:0x|Ethernet)`, "${1}%d"))
}

// mergedDumps makes one of SONiC's dumps out of several, each under its command line.
func mergedDumps(tb testing.TB, text string) string {
	type hash struct {
		Type  string            `json:"type"`
		Value map[string]string `json:"value"`
	}
	command, _, _ := strings.Cut(text, "\n")
	all := map[string]hash{}
	for _, part := range strings.Split(text, command)[1:] {
		var dump map[string]hash
		if err := json.Unmarshal([]byte(part), &dump); err != nil {
			tb.Fatal(err)
		}
		for key, h := range dump {
			if earlier, ok := all[key]; ok {
				maps.Copy(earlier.Value, h.Value)
			} else {
				all[key] = h
			}
		}
	}
	merged, _ := json.MarshalIndent(all, "", "  ")
	return command + "\n" + string(merged) + "\n"
}

var scaled = []string{"cumulus", "esxi", "linux", "onyx", "snmp", "sonic"}

func TestSeveralPortsInOnePaste(t *testing.T) {
	for _, platform := range scaled {
		var series [3]int
		for i := range series {
			s, err := parse(Options{}, usualInput(t, platform, i+1))
			if series[i] = s.Len(); err != nil {
				t.Errorf("%s, %d ports: %v", platform, i+1, err)
			}
		}
		if each := series[1] - series[0]; each <= 0 || series[2]-series[1] != each {
			t.Errorf("%s: one, two and three ports give %v series", platform, series)
		}
	}
}

// BenchmarkScaling parses 64 and 640 ports of each platform. Per byte of input,
// the larger should cost what the smaller does: a growth of 1 is linear, and of
// 10 quadratic. The metric "linear" is 1 if neither growth passes 2.
func BenchmarkScaling(b *testing.B) {
	for _, platform := range scaled {
		b.Run(platform, func(b *testing.B) {
			inputs := [2]string{usualInput(b, platform, 64), usualInput(b, platform, 640)}
			var seconds, bytes [2]float64
			var series [2]int
			for b.Loop() {
				for i, text := range inputs {
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					start := time.Now()
					s, err := parse(Options{}, text)
					seconds[i] += time.Since(start).Seconds()
					runtime.ReadMemStats(&after)
					bytes[i] += float64(after.TotalAlloc - before.TotalAlloc)
					if series[i] = s.Len(); err != nil {
						b.Fatal(err)
					}
				}
			}
			if series[1] < 8*series[0] {
				b.Fatalf("ten times the ports gave %v series", series)
			}
			size := float64(len(inputs[1])) / float64(len(inputs[0]))
			timeGrowth, byteGrowth, linear := seconds[1]/seconds[0]/size, bytes[1]/bytes[0]/size, 0.0
			if max(timeGrowth, byteGrowth) <= 2 {
				linear = 1
			}
			for i, name := range []string{"1x", "10x"} {
				b.ReportMetric(seconds[i]*1e3/float64(b.N), "ms/"+name)
				b.ReportMetric(bytes[i]/1e6/float64(b.N), "MB/"+name)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(timeGrowth, "time-growth")
			b.ReportMetric(byteGrowth, "byte-growth")
			b.ReportMetric(linear, "linear")
		})
	}
}

func TestFormatsShareOneLookAtAllSections(t *testing.T) {
	type count int
	looks, total := 0, count(0)
	format := parsers.Format{Name: "counting", Detect: func(in parsers.Input) bool {
		total = parsers.Once(in, func(in parsers.Input) count {
			looks++
			return count(len(in.All))
		})
		return false
	}}
	file := File{Data: []byte("$ ls a\n1\n$ ls b\n2\n")}
	if _, _ = Parse([]File{file, file}, []parsers.Format{format}, Options{}); looks != 1 || total != 4 {
		t.Errorf("%d looks saw %d sections", looks, total)
	}
}
