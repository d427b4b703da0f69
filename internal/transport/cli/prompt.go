package cli

import (
	"bytes"
	"strings"
)

// maxPrompt bounds the search for the start of a prompt's line.
const maxPrompt = 256

// A prompt is "HOST [CLUSTER: ROLE] # ". The host may be blank or the brackets
// missing, and an MLAG failover changes the role in the middle of a session.
type prompt struct {
	text      string // up to and including the mark
	host      string
	bracketed bool
	enabled   bool
}

// parsePrompt reads a clean line that ends in the mark > or #.
func parsePrompt(line string) (prompt, bool) {
	line = strings.TrimSpace(line)
	if !strings.HasSuffix(line, ">") && !strings.HasSuffix(line, "#") {
		return prompt{}, false
	}
	p := prompt{text: line, enabled: line[len(line)-1] == '#'}
	host, role, bracketed := strings.Cut(line[:len(line)-1], "[")
	p.host, p.bracketed = strings.TrimSpace(host), bracketed
	if bracketed && !strings.HasSuffix(strings.TrimSpace(role), "]") || !bracketed && p.host == "" {
		return prompt{}, false
	}
	for i, c := range []byte(p.host) {
		word := c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if !word && (i == 0 || c != '.' && c != '-') {
			return prompt{}, false
		}
	}
	return p, true
}

// mayBecome keeps a line of output such as "uplink > " from passing for a new prompt.
func (p prompt) mayBecome(next prompt) bool {
	return next.bracketed || !p.bracketed || next.host == p.host
}

// lineStart returns where the line that ends raw begins, or -1 if that is too
// far back for a prompt.
func lineStart(raw []byte) int {
	from := max(0, len(raw)-maxPrompt)
	for i := len(raw) - 1; i >= from; i-- {
		if raw[i] == '\n' || raw[i] == '\r' {
			return i + 1
		}
	}
	if from > 0 {
		return -1
	}
	return 0
}

// isPager recognizes "lines 1-23 " and "lines 256-269/269 (END) ", which come
// in reverse video.
func isPager(line []byte) bool {
	before, after, found := bytes.Cut(line, []byte("lines "))
	if !found || len(before) > 0 && !bytes.HasSuffix(before, []byte("\x1b[7m")) {
		return false
	}
	span, _, ended := bytes.Cut(after, []byte(" "))
	return ended && bytes.Contains(span, []byte("-")) && len(bytes.Trim(span, "0123456789-/")) == 0
}
