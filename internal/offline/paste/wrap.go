package paste

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/roce-exporter/roce_exporter/internal/offline/capture"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// The widths of the terminals and mails that wrap lines.
const narrowest, widest = 60, 300

// rejoin undoes the wrapping of a terminal as wide as the file's longest line, and counts
// the joins and the full lines that stay whole. Whether there was any wrapping, only parsing can tell.
func rejoin(file File) (joined File, joins, whole int) {
	if len(file.Data) > MaxSize {
		return file, 0, 0
	}
	text := decode(file.Data)
	lines, width := strings.Split(text, "\n"), 0
	for _, line := range lines {
		width = max(width, utf8.RuneCountInString(line))
	}
	if width < narrowest || width > widest || capture.Count(text) > 0 {
		return file, 0, 0
	}
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(line)
		if utf8.RuneCountInString(line) == width {
			if i+1 < len(lines) && mayContinue(line, lines[i+1]) && !isHeading(lines[i+1:], width) {
				joins++
				continue
			}
			whole++
		}
		out.WriteByte('\n')
	}
	return File{file.Name, []byte(out.String())}, joins, whole
}

// isHeading reports whether the lines begin with a table that is not wrapped: a line, and a rule of its length.
func isHeading(lines []string, width int) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[1], "----") && len(lines[1]) < width &&
		len(strings.TrimSpace(lines[0])) == len(strings.TrimSpace(lines[1]))
}

func mayContinue(line, next string) bool {
	if _, _, isCommand := commandOf(line); isCommand && strings.ContainsAny(next, ":{") {
		return false
	}
	_, _, isCommand := commandOf(next)
	// A line may fill the width by chance. The next is then a rule, or begins alike.
	return next != "" && !isCommand && !strings.HasPrefix(next, "----") && (line[0] == ' ' || !strings.HasPrefix(next, line[:3]))
}

// gains reports whether joining lines gave more series, or completed a value or a
// name. A wrong join can lengthen a table's last cell by whatever is below it, so
// a neighbour counts only with several joins, and a description only where wrapping is likely anyway.
func gains(joined, plain *metrics.Snapshot, joins int, likely bool) bool {
	if joined.Len() != plain.Len() {
		return joined.Len() > plain.Len()
	}
	completed, before := false, slices.Collect(plain.Samples())
	for i, after := range slices.Collect(joined.Samples()) {
		a, b := after.Labels, before[i].Labels
		if !strings.HasPrefix(a.Interface, b.Interface) || !strings.HasPrefix(a.RDMADevice, b.RDMADevice) {
			return false // a heading was swallowed
		}
		if !likely {
			a.Description = b.Description
		}
		if joins == 1 {
			a.Neighbor = b.Neighbor
		}
		completed = completed || after.Value != before[i].Value || a != b
	}
	return completed
}
