package batch

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/roce-exporter/roce_exporter/device"
)

const (
	// splitAt keeps a script under the least limit known, Dropbear's 9,000 bytes.
	splitAt = 8000
	// maxScript bounds a single command; Linux takes 128 KiB as one argument.
	maxScript = 120 << 10
)

// script returns a script for the first n commands: as many as fit, and at
// least one.
//
// Before the first command and after each, it writes a newline and then
// "MARK out I STATUS" to stdout, and "MARK err I 0" to stderr, where I counts
// the commands that have ended. Those lines are nowhere in the script itself,
// so a device that merely echoes it is not taken for a shell.
func script(mark string, commands []string) (text string, n int) {
	const markers = `printf '\n%%s out %[1]d %%s\n' "$roce_mark" "$?"; printf '\n%%s err %[1]d 0\n' "$roce_mark" >&2` + "\n"
	var b strings.Builder
	b.WriteString(`PATH="${PATH:+$PATH:}/bin:/sbin:/usr/bin:/usr/sbin"; LC_ALL=C; export PATH LC_ALL; roce_mark=` + mark + "\n")
	fmt.Fprintf(&b, markers, 0)
	for _, command := range commands {
		if strings.TrimSpace(command) == "" {
			command = "true"
		}
		// The newline ends a trailing comment.
		step := "( " + command + "\n) </dev/null\n" + fmt.Sprintf(markers, n+1)
		if n > 0 && b.Len()+len(step) > splitAt {
			break
		}
		b.WriteString(step)
		n++
	}
	return b.String(), n
}

// split returns the replies of those among n commands that ended, and whether
// the script began at all. Whole says that the output did not break off.
func split(mark string, raw device.Reply, n int, whole bool) (replies []device.Reply, started bool) {
	stdout, stderr := sections(mark, "out", raw.Stdout), sections(mark, "err", raw.Stderr)
	// Some login wrappers send both streams as one, or drop the second.
	oneStream := len(stderr) == 0 && (whole || strings.Contains(raw.Stdout, "\n"+mark+" err "))
	// Section 0 is whatever the login printed.
	for i := 1; i <= n && i < len(stdout); i++ {
		reply := device.Reply{Stdout: stdout[i].text, Status: stdout[i].status}
		if i < len(stderr) {
			reply.Stderr = stderr[i].text
		} else if !oneStream {
			break
		}
		if cutByLog(reply.Stdout) {
			reply = device.Reply{Stderr: "a log message cut a number in this output in two", Status: 1}
		}
		replies = append(replies, reply)
	}
	return replies, len(stdout) > 0
}

// A section is the text before a marker, and the status in that marker.
type section struct {
	text   string
	status int
}

// sections cuts one stream at its markers, up to the first that is cut short
// or out of order.
func sections(mark, stream, text string) []section {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var found []section
	var body []string
	for {
		before, after, _ := strings.Cut(text, "\n"+mark+" ")
		line, rest, complete := strings.Cut(after, "\n")
		if !complete {
			return found
		}
		body, text = append(body, before), rest
		fields, ours := strings.CutPrefix(line, stream+" ")
		if !ours {
			continue
		}
		index, status, _ := strings.Cut(fields, " ")
		code, err := strconv.Atoi(status)
		if err != nil || index != strconv.Itoa(len(found)) {
			return found
		}
		// A copy, so that a cached fact does not keep the whole batch in memory.
		found = append(found, section{strings.Clone(strings.Join(body, "")), code})
		body = body[:0]
	}
}
