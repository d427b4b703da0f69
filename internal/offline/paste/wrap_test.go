package paste

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roce-exporter/roce_exporter/internal/dev/golden"
	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// wrapped breaks lines as a terminal of that width does.
func wrapped(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		for ; len(strings.TrimSuffix(line, "\n")) > width; line = line[width:] {
			out.WriteString(line[:width] + "\n")
		}
		out.WriteString(line)
	}
	return out.String()
}

func TestWrappedLinesGiveTheSameOrAnError(t *testing.T) {
	// A description that ends a row may be cut short unnoticed.
	description := regexp.MustCompile(`description="[^"]*"`)
	series := func(s *metrics.Snapshot) string { return description.ReplaceAllString(golden.Series(t, s), "") }
	for _, d := range platform.All() {
		for _, path := range golden.Glob(t, "testdata/"+d.Name+"/*.txt") {
			text := golden.Read(t, path)
			s, _ := parse(Options{}, text)
			want := series(s)
			var bad []int
			for width := 60; width <= 132; width += 4 {
				if folded := wrapped(text, width); folded != text {
					if s, err := parse(Options{}, folded); err == nil && series(s) != want {
						bad = append(bad, width)
					}
				}
			}
			if bad != nil {
				t.Errorf("%s/%s is silently misread at the widths %v", d.Name, filepath.Base(path), bad)
			}
		}
	}
}

// A script's output has no prompt between a table's last row, which may be the longest line, and what follows.
func TestTablesThatFollowEachOtherAreNotJoined(t *testing.T) {
	nics, devices := golden.Read(t, "testdata/esxi/nic_list.reference.txt"), golden.Read(t, "testdata/esxi/rdma_device_list.reference.txt")
	oneNIC := regexp.MustCompile(`(?m)^vmnic5.*\n`).ReplaceAllString(nics, "")
	for name, once := range map[string]string{"another table": nics + devices, "one row": oneNIC + devices, "a remark": nics + "End of the list\n"} {
		want, _ := parse(Options{}, once)
		got, err := parse(Options{}, strings.Repeat(once, 3))
		if want.Len() == 0 || err != nil || golden.Series(t, got) != golden.Series(t, want) {
			t.Errorf("%s: error %v, and\n%s", name, err, golden.Series(t, got))
		}
	}
}

func TestWrappedDescriptionsAreCompleted(t *testing.T) {
	text := golden.Read(t, "testdata/esxi/nic_list.reference.txt")
	want, _ := parse(Options{}, text)
	if got, err := parse(Options{}, wrapped(text, 132)); err == nil || golden.Series(t, got) != golden.Series(t, want) {
		t.Errorf("error %v, and\n%s", err, golden.Series(t, got))
	}
}
