package sim

import (
	"bufio"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start runs a fabric on a clock that only the returned function moves.
func start(t *testing.T, o Options) (f *Fabric, advance func(time.Duration)) {
	t.Helper()
	var elapsed atomic.Int64
	o.Now = func() time.Time { return time.Unix(1.9e9, elapsed.Load()) }
	f, err := Start(o)
	check(t, err)
	t.Cleanup(f.Close)
	return f, func(d time.Duration) { elapsed.Add(int64(d)) }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dial logs in, and gives up on the connection after the limit.
func dial(t *testing.T, d *Device, limit time.Duration) (*ssh.Client, error) {
	conn, err := net.Dial("tcp", d.Addr())
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(limit)))
	c, channels, requests, err := ssh.NewClientConn(conn, d.Addr(), &ssh.ClientConfig{
		User:            d.auth.Username,
		HostKeyCallback: ssh.FixedHostKey(d.SSH.HostKey()),
		Auth: []ssh.AuthMethod{ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return []string{d.auth.Password}[:len(questions)], nil
		})},
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(c, channels, requests), nil
}

func session(t *testing.T, d *Device) *ssh.Session {
	t.Helper()
	client, err := dial(t, d, time.Minute)
	check(t, err)
	s, err := client.NewSession()
	check(t, err)
	return s
}

type terminal struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func openTerminal(t *testing.T, d *Device) terminal {
	t.Helper()
	s := session(t, d)
	in, err := s.StdinPipe()
	check(t, err)
	out, err := s.StdoutPipe()
	check(t, err)
	check(t, s.RequestPty("vt100", 24, 200, nil))
	check(t, s.Shell())
	term := terminal{t, in, bufio.NewReader(out)}
	term.until("] > ")
	return term
}

// until reads up to the given text, or to the end of the stream.
func (term terminal) until(end string) string {
	var text strings.Builder
	for !strings.HasSuffix(text.String(), end) {
		b, err := term.out.ReadByte()
		if err != nil {
			break
		}
		text.WriteByte(b)
	}
	return text.String()
}

func (term terminal) send(keys, end string) string {
	term.t.Helper()
	_, err := io.WriteString(term.in, keys)
	check(term.t, err)
	return term.until(end)
}

func openUnpaged(t *testing.T, d *Device) terminal {
	term := openTerminal(t, d)
	term.send("no cli session paging enable\n", "] > ")
	return term
}

// run returns a command's output without its echo and the prompt.
func (term terminal) run(command string) string {
	text := strings.TrimPrefix(term.send(command+"\n", "] > "), command+"\r\n")
	return strings.ReplaceAll(text[:strings.LastIndex(text, "\n")+1], "\r\n", "\n")
}
