// Package sshd is the SSH server of a simulated device, with the ways in which
// a real one misbehaves. It listens on 127.0.0.1 only and forwards nothing.
package sshd

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// A Service is what a platform offers over SSH.
type Service struct {
	User   string
	Banner string // sent before the login
	// PasswordMethod offers "password" in place of "keyboard-interactive".
	PasswordMethod bool
	// EmptyRound ends a keyboard-interactive login with a round of no questions.
	EmptyRound bool

	// Shell serves a session with a pty. If it is nil, shells are refused.
	Shell func(*Session)
	// Exec runs a command and returns its exit status.
	Exec func(s *Session, command string) int
}

// Config sets up a Server.
type Config struct {
	Service
	Password string
	Latency  time.Duration // of each command, in real time
	// Dead is asked at each connection and command; true drops the connection.
	Dead func() bool
}

// Stats counts what clients have cost a server.
type Stats struct {
	Connections      int // accepted so far
	Open             int // of those, still open
	PasswordAttempts int
	Logins           int
	Execs            int // exec requests
	Commands         int // lines given to a CLI, or vendor programs run by scripts
}

// A Server is one device's SSH server.
type Server struct {
	config Config
	addr   *net.TCPAddr
	keys   [2]ssh.Signer // the known one, and the one of ChangedHostKey
	wg     sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener // nil while Refused
	release  func()       // frees the port that is held while Refused
	conns    map[net.Conn]context.CancelFunc
	fault    Fault
	latency  time.Duration
	stats    Stats
	closed   bool
}

// Start serves on a free loopback port.
func Start(c Config) (*Server, error) {
	s := &Server{config: c, latency: c.Latency, conns: map[net.Conn]context.CancelFunc{}}
	for i := range s.keys {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		if s.keys[i], err = ssh.NewSignerFromKey(key); err != nil {
			return nil, err
		}
	}
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	s.addr, s.listener = l.Addr().(*net.TCPAddr), l
	s.wg.Go(func() { s.accept(l) })
	return s, nil
}

// Addr is the server's host:port.
func (s *Server) Addr() string { return s.addr.String() }

// HostKey is the key that belongs in known_hosts.
func (s *Server) HostKey() ssh.PublicKey { return s.keys[0].PublicKey() }

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Open = len(s.conns)
	return stats
}

// Disconnect drops every open connection.
func (s *Server) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disconnect()
}

func (s *Server) disconnect() {
	for conn, cancel := range s.conns {
		cancel()
		conn.Close()
	}
}

// Close stops the server and waits for its goroutines.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	if s.listener != nil {
		s.listener.Close()
	}
	s.releasePort()
	s.disconnect()
	s.mu.Unlock()
	s.wg.Wait()
}

func (s *Server) count(n *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*n++
}

func (s *Server) dead() bool { return s.config.Dead != nil && s.config.Dead() }

func (s *Server) accept(l net.Listener) {
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, for now
			time.Sleep(10 * time.Millisecond)
			continue
		}
		s.wg.Go(func() { s.serve(conn) })
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	s.mu.Lock()
	if s.closed || s.fault == Refused {
		s.mu.Unlock()
		return
	}
	s.conns[conn] = cancel
	s.stats.Connections++
	fault := s.fault
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, conn)
	}()

	if s.dead() {
		_ = conn.(*net.TCPConn).SetLinger(0) // a reset; failing that, a close will do
		return
	}
	if greeting, broken := fault.greeting(); broken {
		_, _ = conn.Write(greeting)
		_, _ = io.Copy(io.Discard, conn) // until the client gives up
		return
	}
	sshConn, channels, requests, err := ssh.NewServerConn(conn, s.sshConfig(conn, fault))
	if err != nil {
		return
	}
	defer sshConn.Close()
	s.wg.Go(func() { ssh.DiscardRequests(requests) })
	for c := range channels {
		if c.ChannelType() != "session" {
			_ = c.Reject(ssh.Prohibited, "only sessions are served")
			continue
		}
		if channel, requests, err := c.Accept(); err == nil {
			s.wg.Go(func() { s.session(ctx, conn, channel, requests) })
		}
	}
}

const serverVersion = "SSH-2.0-OpenSSH_8.0 simulated"

func (s *Server) sshConfig(conn net.Conn, fault Fault) *ssh.ServerConfig {
	denied := errors.New("permission denied")
	check := func(user, password string) error {
		s.count(&s.stats.PasswordAttempts)
		if fault == StallLogin {
			// Taking the stream from the SSH layer is the only way to see the client leave.
			_, _ = io.Copy(io.Discard, conn)
			return denied
		}
		if fault == ChangedPassword || user != s.config.User || subtle.ConstantTimeCompare([]byte(password), []byte(s.config.Password)) != 1 {
			return denied
		}
		return nil
	}
	c := &ssh.ServerConfig{
		ServerVersion:     serverVersion,
		BannerCallback:    func(ssh.ConnMetadata) string { return s.config.Banner },
		PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, denied },
		AuthLogCallback: func(_ ssh.ConnMetadata, _ string, err error) {
			if err == nil {
				s.count(&s.stats.Logins)
			}
		},
	}
	if s.config.PasswordMethod {
		c.PasswordCallback = func(m ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return nil, check(m.User(), string(password))
		}
	} else {
		c.KeyboardInteractiveCallback = func(m ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			if err == nil {
				err = check(m.User(), answers[0])
			}
			if err == nil && s.config.EmptyRound {
				_, err = ask("", "", nil, nil)
			}
			return nil, err
		}
	}
	if fault == ChangedHostKey {
		c.AddHostKey(s.keys[1])
	} else {
		c.AddHostKey(s.keys[0])
	}
	return c
}
