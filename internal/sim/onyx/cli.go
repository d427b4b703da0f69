// Package onyx shows a simulated switch as NVIDIA Onyx does.
package onyx

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/roce-exporter/roce_exporter/internal/sim/model"
	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

const banner = "Mellanox Onyx Switch Management\n"

const welcome = `Last login: %s from 192.0.2.10 on pts/0
Number of total successful connections since last 1 days: 12

###############################################################################
# This switch is simulated.                                                   #
###############################################################################

`

// maxLine bounds a command line; the rest is dropped.
const maxLine = 1024

// PortName gives Eth1/5, or Eth1/5/2 on a breakout cable.
func PortName(slot, split int) string {
	if split > 0 {
		return fmt.Sprintf("Eth1/%d/%d", slot, split)
	}
	return fmt.Sprintf("Eth1/%d", slot)
}

// Service returns the switch's CLI. If it asks for a password on enable, it is this one.
func Service(d *model.Device, enablePassword string) sshd.Service {
	return sshd.Service{
		User:   "monitor",
		Banner: banner,
		Shell: func(s *sshd.Session) {
			c := &cli{device: d, session: s, in: bufio.NewReader(s), enablePassword: enablePassword, paging: true}
			_ = c.run() // it ends when either side leaves
		},
		Exec: func(s *sshd.Session, _ string) int {
			_, _ = io.WriteString(s, "UNIX shell commands cannot be executed using this account.\n")
			return 1
		},
	}
}

type cli struct {
	device         *model.Device
	session        *sshd.Session
	in             *bufio.Reader
	enablePassword string

	enabled, paging bool
	afterCR         bool
	text, out       []byte // reused between commands
}

func (c *cli) run() error {
	greeting := fmt.Appendf(nil, welcome, c.device.Now().UTC().Format("Mon Jan _2 15:04:05 MST 2006"))
	if _, err := c.session.Write(c.appendPrompt(appendCRLF(nil, greeting))); err != nil {
		return err
	}
	for {
		line, err := c.readLine(true)
		if err != nil {
			return err
		}
		c.text = c.text[:0]
		if words := strings.Fields(line); len(words) > 0 {
			if err := c.session.Work(); err != nil {
				return err
			}
			if err := c.execute(words); err != nil {
				return err
			}
		}
		if err := c.reply(); err != nil {
			return err
		}
	}
}

// execute leaves the command's output in c.text.
func (c *cli) execute(words []string) error {
	switch {
	case is(words, "enable"):
		return c.enable()
	case is(words, "disable"):
		c.enabled = false
	case is(words, "exit"), is(words, "quit"), is(words, "logout"):
		return io.EOF
	case is(words, "no", "cli", "session", "paging", "enable"):
		c.paging = false
	case is(words, "cli", "session", "paging", "enable"):
		c.paging = true
	case is(words, "terminal", "length", "0"):
		c.text = append(c.text, "% Value must be between 5 and 999.\n"...)
	case words[0] == "show":
		c.text = show(c.text, c.device, words[1:])
	default:
		c.text = unrecognized(c.text, words[0])
	}
	return nil
}

func (c *cli) enable() error {
	if c.device.EnablePassword && !c.enabled {
		if _, err := io.WriteString(c.session, "Password: "); err != nil {
			return err
		}
		password, err := c.readLine(false)
		if err != nil {
			return err
		}
		if password != c.enablePassword {
			c.text = append(c.text, "% Incorrect password.\n"...)
			return nil
		}
	}
	c.enabled = true
	return nil
}

// readKey takes CR, LF and CRLF alike as one '\n'.
func (c *cli) readKey() (byte, error) {
	b, err := c.in.ReadByte()
	if c.afterCR && b == '\n' {
		b, err = c.in.ReadByte()
	}
	if c.afterCR = b == '\r'; c.afterCR {
		b = '\n'
	}
	return b, err
}

// readLine echoes what is typed as soon as no more input is waiting.
func (c *cli) readLine(echo bool) (string, error) {
	var line []byte
	pending := c.out[:0]
	for {
		b, err := c.readKey()
		switch {
		case err != nil:
			return "", err
		case b == '\n':
			_, err := c.session.Write(append(pending, "\r\n"...))
			return string(line), err
		case b >= ' ' && len(line) < maxLine:
			if line = append(line, b); echo {
				pending = append(pending, b)
			}
		}
		if c.in.Buffered() == 0 && len(pending) > 0 {
			if _, err := c.session.Write(pending); err != nil {
				return "", err
			}
			pending = pending[:0]
		}
	}
}

func (c *cli) appendPrompt(b []byte) []byte {
	cluster, role, level := c.device.MLAG, "master", "> "
	if cluster == "" {
		cluster = "standalone"
	}
	if c.device.Standby() {
		role = "standby"
	}
	if c.enabled {
		level = "# "
	}
	return append(b, "\r"+c.device.Name+" ["+cluster+": "+role+"] "+level...)
}

func (c *cli) reply() error {
	c.out = c.out[:0]
	if c.paging && len(c.text) > 0 && c.text[0] != '%' {
		if err := c.page(); err != nil {
			return err
		}
	} else {
		c.out = appendCRLF(c.out, c.text)
	}
	body := len(c.out)
	c.out = c.appendPrompt(c.out)
	return c.session.Reply(c.out, len(c.out)-body)
}

// page shows c.text as less does, and leaves what follows the last key in c.out.
func (c *cli) page() error {
	height, width := c.session.Rows-1, c.session.Columns
	total := bytes.Count(c.text, []byte("\n"))
	c.out = append(c.out, "\x1b[?1h\x1b=\r"...)
	shown, stop := 0, height
	for line := range bytes.Lines(c.text) {
		for ; len(line)-1 > width; line = line[width:] {
			c.out = append(append(c.out, line[:width]...), " \b"...)
		}
		c.out = appendCRLF(c.out, line)
		if shown++; total <= height || shown < min(stop, total) {
			continue
		}
		c.out = fmt.Appendf(c.out, "\x1b[7mlines %d-%d", shown-height+1, shown)
		if shown == total {
			c.out = fmt.Appendf(c.out, "/%d (END)", total)
		}
		if err := c.session.Reply(append(c.out, " \x1b[m\x1b[K"...), 0); err != nil {
			return err
		}
		key, err := c.readKey()
		if err != nil {
			return err
		}
		c.out = append(c.out[:0], "\r\x1b[K"...)
		if key == 'q' {
			break
		}
		if stop = shown + height; key == '\n' {
			stop = shown + 1
		}
	}
	c.out = append(c.out, "\r\x1b[K\x1b[?1l\x1b>"...)
	return nil
}

func appendCRLF(b, text []byte) []byte {
	for line := range bytes.Lines(text) {
		b = append(append(b, bytes.TrimSuffix(line, []byte("\n"))...), "\r\n"...)
	}
	return b
}

// is reports whether words are these keywords, each perhaps cut short.
func is(words []string, keywords ...string) bool {
	if len(words) != len(keywords) {
		return false
	}
	for i, word := range words {
		if !strings.HasPrefix(keywords[i], word) || len(word) < min(3, len(keywords[i])) {
			return false
		}
	}
	return true
}

func unrecognized(b []byte, word string) []byte {
	return fmt.Appendf(b, "%% Unrecognized command %q.\nType \"?\" for help.\n", word)
}
