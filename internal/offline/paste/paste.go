// Package paste reads device output as people save and paste it, and hands each
// command's part to the formats that know it.
package paste

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/roce-exporter/roce_exporter/internal/offline/capture"
	"github.com/roce-exporter/roce_exporter/internal/platform"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 32 << 20

// A File is saved or pasted output of one device, or a capture.
type File struct {
	Name string
	Data []byte
}

// Options are the user's word on what the files do not tell. All may be left out.
type Options struct {
	Format    string // the name of the only format to read
	Interface string
	Driver    string
	Classes   metrics.Classes
}

// Parse returns the samples in the files. The Snapshot holds whatever could be
// read, also when there is an error.
func Parse(files []File, formats []parsers.Format, o Options) (*metrics.Snapshot, error) {
	s, err := parseFiles(files, formats, o)
	if err != nil {
		return s, err
	}
	joinedFiles, most, likely := make([]File, len(files)), 0, false
	var names []string
	for i, file := range files {
		var joins, whole int
		if joinedFiles[i], joins, whole = rejoin(file); joins > 0 {
			// Of a table's equally long rows, only the last has something else below it.
			most, likely, names = max(most, joins), likely || joins > max(whole, 1), append(names, file.Name)
		}
	}
	if len(names) > 0 {
		if joined, joinedErr := parseFiles(joinedFiles, formats, o); joinedErr == nil && gains(joined, s, most, likely) {
			return joined, fmt.Errorf("%s: lines seem to be wrapped, and were joined again; to be sure of the values, redirect the output to a file", strings.Join(names, " or "))
		}
	}
	return s, nil
}

func parseFiles(files []File, formats []parsers.Format, o Options) (*metrics.Snapshot, error) {
	p := parser{
		formats:    formats,
		input:      parsers.Input{Interface: o.Interface, Driver: strings.ToLower(o.Driver), Classes: o.Classes, Memo: new(parsers.Memo)},
		snapshot:   new(metrics.Snapshot),
		oneCapture: len(files) == 1 && len(files[0].Data) <= MaxSize && capture.Count(decode(files[0].Data)) == 1,
	}
	if len(o.Classes.RoCE) == 0 {
		p.input.Classes = metrics.DefaultClasses()
	}
	if o.Format != "" {
		i := slices.IndexFunc(formats, func(f parsers.Format) bool { return strings.EqualFold(f.Name, o.Format) })
		if i < 0 {
			return p.snapshot, fmt.Errorf("unknown format %q\n%s", o.Format, list(formats))
		}
		p.formats, p.forced = formats[i:i+1], true
	}

	sections, readErrs := make([][]section, len(files)), make([]error, len(files))
	refused := make([]bool, len(files))
	for i, file := range files {
		sections[i], readErrs[i] = sectionsOf(file.Data)
		sections[i] = slices.DeleteFunc(sections[i], func(s section) bool {
			advice := s.advice(platform.Misleading, nil)
			if advice != "" {
				p.fail("%s:%d: %s", file.Name, s.line, advice)
				refused[i] = true
			}
			return advice != ""
		})
		for _, s := range sections[i] {
			if s.failure == "" {
				p.input.All = append(p.input.All, s.Section)
			}
		}
	}
	for i, file := range files {
		switch claimed := p.parseFile(file.Name, sections[i]); {
		case readErrs[i] != nil:
			p.fail("%s: %w", file.Name, readErrs[i])
		case !claimed && !refused[i]:
			p.listFormats = p.explain(file, sections[i]) || p.listFormats
		}
	}
	return p.snapshot, p.result()
}

type parser struct {
	formats     []parsers.Format
	forced      bool
	input       parsers.Input // all but its Section
	snapshot    *metrics.Snapshot
	errs        []error
	failures    int
	listFormats bool
	// A capture spans a few scrapes, in which two commands can give one counter
	// at different times. Either value is true.
	oneCapture bool
}

const maxErrors = 20

func (p *parser) fail(format string, args ...any) {
	if p.failures++; p.failures <= maxErrors {
		p.errs = append(p.errs, fmt.Errorf(format, args...))
	}
}

func (p *parser) result() error {
	errs := p.errs
	if more := p.failures - maxErrors; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	if err := p.snapshot.Err(); err != nil && !p.oneCapture {
		errs = append(errs, fmt.Errorf("%w\nparse takes one reading of one device; give it each reading or device by itself", err))
	}
	if p.listFormats {
		errs = append(errs, errors.New(list(p.formats)))
	}
	if len(errs) == 0 && p.snapshot.Len() == 0 {
		return errors.New("the output is of a known format, but gives no metric by itself; add the output of the counters")
	}
	return errors.Join(errs...)
}

// parseFile reports whether any section was read, or reported as left out.
func (p *parser) parseFile(name string, sections []section) (claimed bool) {
	for _, s := range sections {
		var readBy []string
		in := p.inputOf(s)
		for _, f := range p.formats {
			if s.failure == "" && f.Detect(in) {
				claimed, readBy = true, append(readBy, f.Name)
				p.report(name, s, f, f.Parse(in, p.snapshot))
			}
		}
		if advice := s.advice(platform.Counters, readBy); advice != "" && !p.forced {
			claimed, p.listFormats = true, p.listFormats || advice == unknownCounters
			p.fail("%s:%d: %s", name, s.line, advice)
		}
	}
	return claimed || p.forced && p.force(name, sections)
}

func (p *parser) inputOf(s section) parsers.Input {
	in := p.input
	if in.Section = s.Section; s.mixed {
		in.Interface = ""
	}
	return in
}

// force gives the user's format the sections of a file in which it detects nothing.
// As ever, those that it cannot read are passed over if it can read another.
func (p *parser) force(name string, sections []section) (claimed bool) {
	f := p.formats[0]
	errs := make([]error, len(sections))
	for i, s := range sections {
		if s.failure == "" {
			errs[i] = f.Parse(p.inputOf(s), p.snapshot)
			claimed = claimed || errs[i] == nil
		}
	}
	if claimed {
		return true
	}
	for i, err := range errs {
		p.report(name, sections[i], f, err)
	}
	return errors.Join(errs...) != nil
}

func (p *parser) report(name string, s section, f parsers.Format, err error) {
	if err == nil {
		return
	}
	if s.mixed {
		err = errors.New("the command line asks about several devices, whose lines cannot be told apart; run each command on a line of its own")
	}
	if message := s.deviceError(); message != "" && !strings.Contains(err.Error(), message) {
		err = fmt.Errorf("%w; the device said %.200q", err, message)
	}
	// A newline may also come from a name in the output, so each line gets the place.
	for line := range strings.SplitSeq(err.Error(), "\n") {
		p.fail("%s:%d: %s: %s", name, s.line, f.Name, line)
	}
}

// explain says why a file gave nothing, and whether the list of formats would help.
func (p *parser) explain(file File, sections []section) (unknown bool) {
	for _, s := range sections {
		if message := s.deviceError(); message != "" {
			p.fail("%s:%d: no output of a known format; the device said %.200q", file.Name, s.line, message)
			return true
		}
	}
	for _, s := range sections {
		if advice := s.advice(platform.Related, nil); advice != "" {
			p.fail("%s:%d: %s", file.Name, s.line, advice)
			return false
		}
	}
	switch {
	case strings.TrimSpace(decode(file.Data)) == "":
		p.fail("%s: the file is empty", file.Name)
		return false
	case strings.Contains(decode(file.Data), "\x00"):
		p.fail("%s: this is not plain text; unpack it, or save the output as UTF-8", file.Name)
		return false
	}
	p.fail("%s: no output of a known format", file.Name)
	return true
}

func list(formats []parsers.Format) string {
	width := 0
	for _, f := range formats {
		width = max(width, len(f.Name))
	}
	var out strings.Builder
	out.WriteString("known formats, each with a command that prints it:")
	for _, f := range formats {
		fmt.Fprintf(&out, "\n  %-*s  %s", width, f.Name, f.Command)
	}
	return out.String()
}
