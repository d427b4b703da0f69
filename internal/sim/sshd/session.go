package sshd

import (
	"context"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

// A Session is one shell or exec channel. Plain writes, such as an echo or a
// prompt, go out as they are; the output of a command goes through Reply.
type Session struct {
	ssh.Channel
	// Rows and Columns are the size of the pty, or zero without one.
	Rows, Columns int

	ctx    context.Context
	server *Server
	conn   net.Conn
}

// Context ends when the client closes the channel or the connection drops.
func (s *Session) Context() context.Context { return s.ctx }

// Work counts one command and takes the time that it takes.
func (s *Session) Work() error {
	s.server.mu.Lock()
	s.server.stats.Commands++
	delay := s.server.latency
	if s.server.fault == Slow {
		delay += slowCommand
	}
	s.server.mu.Unlock()
	if s.server.dead() {
		return s.hangUp()
	}
	return s.sleep(delay)
}

func (s *Session) sleep(d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-s.ctx.Done():
		}
	}
	return s.ctx.Err()
}

func (s *Session) hangUp() error {
	s.conn.Close()
	return net.ErrClosed
}

func (s *Server) session(ctx context.Context, conn net.Conn, channel ssh.Channel, requests <-chan *ssh.Request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := &Session{Channel: channel, ctx: ctx, server: s, conn: conn}
	started := false
	for r := range requests {
		var run func() int
		ok := false
		switch {
		case started:
		case r.Type == "pty-req":
			var pty struct {
				Term                         string
				Columns, Rows, Width, Height uint32
				Modes                        string
			}
			if ok = ssh.Unmarshal(r.Payload, &pty) == nil; ok {
				session.Rows, session.Columns = max(int(pty.Rows), 5), max(int(pty.Columns), 20)
			}
		case r.Type == "shell" && s.config.Shell != nil && session.Rows > 0:
			run = func() int { s.config.Shell(session); return 0 }
		case r.Type == "exec":
			var exec struct{ Command string }
			if ssh.Unmarshal(r.Payload, &exec) == nil {
				s.count(&s.stats.Execs)
				run = func() int { return s.config.Exec(session, exec.Command) }
			}
		}
		// Here and below, a write fails only when the client has gone.
		_ = r.Reply(ok || run != nil, nil)
		if run != nil {
			started = true
			s.wg.Go(func() {
				defer channel.Close()
				status := struct{ Status uint32 }{uint32(run())}
				_ = channel.CloseWrite()
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			})
		}
	}
}
