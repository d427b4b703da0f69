package sshd

import (
	"bytes"
	"fmt"
	"net"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A Fault is a way in which a server misbehaves until it is given another.
type Fault string

// Faults of connecting. Setting one drops the open connections.
const (
	Refused         Fault = "refused"
	Silent          Fault = "silent" // accepts and says nothing
	NotSSH          Fault = "not-ssh"
	StallHandshake  Fault = "stall-handshake"
	StallLogin      Fault = "stall-login" // takes the password and never answers
	ChangedHostKey  Fault = "changed-host-key"
	ChangedPassword Fault = "changed-password"
)

// Faults of replies, which also strike connections that are open.
const (
	None         Fault = ""
	StallReply   Fault = "stall-reply" // stops inside a number, and goes on when the fault is lifted
	ByteAtATime  Fault = "byte-at-a-time"
	Endless      Fault = "endless"
	Garbage      Fault = "garbage"
	CutMidNumber Fault = "cut-mid-number"
	LogLine      Fault = "log-line"     // a syslog message between two lines
	SplitByLog   Fault = "split-by-log" // the same inside a number
	Slow         Fault = "slow"
)

// slowCommand is what Slow adds to each command.
const slowCommand = 250 * time.Millisecond

// Faults lists every fault but None.
func Faults() []Fault {
	return append(connectFaults(), StallReply, ByteAtATime, Endless, Garbage, CutMidNumber, LogLine, SplitByLog, Slow)
}

func connectFaults() []Fault {
	return []Fault{Refused, Silent, NotSSH, StallHandshake, StallLogin, ChangedHostKey, ChangedPassword}
}

// SetFault replaces the server's fault. None cures it.
func (s *Server) SetFault(f Fault) error {
	if f != None && !slices.Contains(Faults(), f) {
		return fmt.Errorf("unknown fault %q (known: %v)", f, Faults())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return net.ErrClosed
	}
	switch {
	case f == Refused && s.listener != nil:
		s.listener.Close()
		s.listener, s.release = nil, holdPort(s.addr)
	case f != Refused && s.listener == nil:
		l, err := net.ListenTCP("tcp4", s.addr)
		if err != nil {
			return err
		}
		s.releasePort()
		s.listener = l
		s.wg.Go(func() { s.accept(l) })
	}
	s.fault = f
	if slices.Contains(connectFaults(), f) {
		s.disconnect()
	}
	return nil
}

// SetLatency changes the time that each command takes.
func (s *Server) SetLatency(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = d
}

func (s *Server) currentFault() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

// holdPort binds a port without listening, so that connections are refused and
// the kernel gives the port to nobody else. Only Linux is known to refuse them.
func holdPort(addr *net.TCPAddr) (release func()) {
	if runtime.GOOS != "linux" {
		return nil
	}
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil
	}
	syscall.CloseOnExec(fd)
	// If these fail, the port is closed all the same.
	_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	_ = syscall.Bind(fd, &syscall.SockaddrInet4{Port: addr.Port, Addr: [4]byte(addr.IP.To4())})
	return func() { _ = syscall.Close(fd) }
}

func (s *Server) releasePort() {
	if s.release != nil {
		s.release()
		s.release = nil
	}
}

// greeting returns all that a server says whose fault keeps SSH from starting.
func (f Fault) greeting() (text []byte, broken bool) {
	switch f {
	case Silent:
		return nil, true
	case NotSSH:
		return noise(4096), true
	case StallHandshake:
		return []byte(serverVersion + "\r\n"), true
	}
	return nil, false
}

// noise is neither text nor UTF-8.
func noise(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = 0x80 | byte(i*i+7*i)
	}
	return b
}

// Reply sends the output of a command, of which the last trailer bytes are the
// prompt, in the way that the server's fault dictates.
func (s *Session) Reply(text []byte, trailer int) error {
	fault := s.server.currentFault()
	if fault == None || len(text) == trailer {
		return s.send(text)
	}
	body, prompt := text[:len(text)-trailer], text[len(text)-trailer:]
	cut := midNumber(body, s.server.Stats().Commands)
	newline := "\n"
	if s.Rows > 0 {
		newline = "\r\n"
	}
	logLine := []byte("Jan 12 03:14:15 mgmtd[4211]: [mgmtd.NOTICE]: Configuration saved by user 1002" + newline)

	switch fault {
	case StallReply:
		err := s.send(text[:cut])
		for err == nil && s.server.currentFault() == StallReply {
			err = s.sleep(10 * time.Millisecond)
		}
		if err != nil {
			return err
		}
		return s.send(text[cut:])
	case ByteAtATime:
		return s.send(slices.Collect(slices.Chunk(text, 1))...)
	case Endless:
		filler := bytes.Repeat([]byte("the output goes on and on and on and on and on and on and on"+newline), 512)
		err := s.send(body)
		for err == nil {
			err = s.send(filler)
		}
		return err
	case Garbage:
		return s.send(noise(len(body)), []byte(newline), prompt)
	case CutMidNumber:
		_ = s.send(text[:cut])
		return s.hangUp()
	case LogLine:
		cut = bytes.LastIndexByte(body[:cut], '\n') + 1
		return s.send(text[:cut], logLine, text[cut:])
	case SplitByLog:
		return s.send(text[:cut], []byte(newline), logLine, text[cut:])
	}
	return s.send(text)
}

func (s *Session) send(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := s.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// midNumber returns a place inside a number that stands as a word of its own, or
// else the middle of the text. Which number depends on turn, so that a fault
// sooner or later strikes every counter.
func midNumber(text []byte, turn int) int {
	var cuts []int
	start := 0
	for i, b := range text {
		if b > ' ' {
			continue
		}
		if word := text[start:i]; len(word) > 2 && len(bytes.Trim(word, "0123456789")) == 0 {
			cuts = append(cuts, start+len(word)/2)
		}
		start = i + 1
	}
	if len(cuts) == 0 {
		return len(text) / 2
	}
	const stride = 7919 // a prime, to scatter turns that follow each other
	return cuts[turn*stride%len(cuts)]
}
