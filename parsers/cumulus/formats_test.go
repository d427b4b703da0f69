package cumulus

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roce-exporter/roce_exporter/internal/golden"
	"github.com/roce-exporter/roce_exporter/internal/paste"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
)

// section reads a fixture, whose first line is a prompt and a command.
func section(tb testing.TB, path string) parsers.Section {
	tb.Helper()
	line, text, _ := strings.Cut(golden.Read(tb, path), "\n")
	_, command, _ := strings.Cut(line, "$ ")
	return parsers.Section{Command: command, Text: text}
}

func fixture(tb testing.TB, name string) parsers.Section {
	tb.Helper()
	return section(tb, "testdata/cumulus/"+name+".txt")
}

var errUnclaimed = errors.New("no format claims the section")

// parse gives each section to every format that claims it.
func parse(all ...parsers.Section) (*metrics.Snapshot, error) {
	s := new(metrics.Snapshot)
	var errs []error
	for _, section := range all {
		in := parsers.Input{Section: section, All: all}
		claimed := false
		for _, f := range Formats() {
			if f.Detect(in) {
				claimed = true
				errs = append(errs, f.Parse(in, s))
			}
		}
		if !claimed {
			errs = append(errs, errUnclaimed)
		}
	}
	return s, errors.Join(errs...)
}

func mustParse(t *testing.T, all ...parsers.Section) *metrics.Snapshot {
	t.Helper()
	s, err := parse(all...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// check parses a section and looks for a series, for text that no series may
// have, and for words of the error. Each may be empty.
func check(t *testing.T, section parsers.Section, has, lacks, wantErr string) {
	t.Helper()
	s, err := parse(section)
	if (err != nil) != (wantErr != "") || err != nil && !strings.Contains(err.Error(), wantErr) {
		t.Errorf("error = %v, want %q", err, wantErr)
	}
	if has != "" {
		golden.Has(t, s, has)
	}
	if got := golden.Series(t, s); lacks != "" && strings.Contains(got, lacks) {
		t.Errorf("%s is in:\n%s", lacks, got)
	}
}

func TestGolden(t *testing.T) {
	for _, path := range golden.Glob(t, "testdata/cumulus/*.txt") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			in := section(t, path)
			want := golden.Series(t, mustParse(t, in))
			golden.File(t, strings.TrimSuffix(path, ".txt")+".prom", want)

			pasted, err := paste.Parse([]paste.File{{Name: path, Data: []byte(golden.Read(t, path))}}, Formats(), paste.Options{})
			if diff := cmp.Diff(want, golden.Series(t, pasted)); err != nil || diff != "" {
				t.Errorf("the parse command differs (error %v):\n%s", err, diff)
			}

			var mangled []string
			for line := range strings.Lines(in.Text) {
				mangled = append(mangled, " "+strings.Join(strings.Fields(line), " "))
			}
			in.Text = strings.Join(mangled, "\n\n")
			if diff := cmp.Diff(want, golden.Series(t, mustParse(t, in))); diff != "" {
				t.Errorf("other blanks change the result:\n%s", diff)
			}
		})
	}
}

func TestOtherPlatformsAreNotClaimed(t *testing.T) {
	for _, path := range golden.Glob(t, golden.Samples(t, "*/*")) {
		if dir := filepath.Base(filepath.Dir(path)); dir == "cumulus" || filepath.Ext(path) == "" {
			continue
		}
		if _, err := parse(parsers.Section{Text: golden.Read(t, path)}); !errors.Is(err, errUnclaimed) {
			t.Errorf("%s is claimed (%v)", path, err)
		}
	}
}

func FuzzFormats(f *testing.F) {
	for _, path := range golden.Glob(f, "testdata/cumulus/*.txt") {
		in := section(f, path)
		f.Add(in.Command, in.Text)
	}
	f.Fuzz(func(t *testing.T, command, text string) {
		in := parsers.Input{Section: parsers.Section{Command: command, Text: text}}
		for _, format := range Formats() {
			var s metrics.Snapshot
			format.Detect(in)
			_ = format.Parse(in, &s)
			for sample := range s.Samples() {
				if sample.Value < 0 {
					t.Errorf("%s gave %+v", format.Name, sample)
				}
			}
		}
	})
}
