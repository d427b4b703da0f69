package ssh

import (
	"context"
	"net"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
)

// login dials the device and authenticates, if the gate allows it.
func (c *Client) login(ctx context.Context) (*conn, error) {
	creds, err := readCredentials(c.auth)
	if err != nil {
		return nil, err
	}
	gate := c.dialer.gate
	account, err := gate.admit(c.member, creds)
	if err != nil {
		return nil, c.notTried(err)
	}
	a := &authenticator{endpoint: c.endpoint, password: creds.password}
	a.awaitTurn = func() error { return gate.awaitTurn(ctx, c.member) }

	cn, err := c.connect(ctx, a, account)
	verdict, err := a.judge(ctx, err)
	if wait := gate.report(c.member, verdict, a.sent, err); wait > 0 {
		err = c.withWait(err, wait)
	}
	if err == nil {
		c.dialer.logger.Debug("Logged in over SSH", "address", c.address, "user", c.auth.Username)
	}
	return cn, err
}

func (c *Client) connect(ctx context.Context, a *authenticator, account *account) (*conn, error) {
	var err error
	if a.signer, err = account.signer(); err != nil {
		return nil, err
	}
	cfg := clientConfig(c.endpoint)
	cfg.AuthCallback = a.next
	if err := c.dialer.knownHosts.configure(cfg, c.endpoint); err != nil {
		return nil, err
	}

	// The jump host's own login needs a slot, so it comes before we take ours.
	dial := func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", c.address) }
	if c.jump != nil {
		via, err := c.jump.connection(ctx)
		if err != nil {
			return nil, err
		}
		dial = func() (net.Conn, error) { return c.jump.forward(ctx, via, c.address) }
	}
	lane := c.dialer.healthy
	if c.failed {
		lane = c.dialer.failing
	}
	release, err := lane.take(ctx)
	if err != nil {
		return nil, c.failure(ctx, "waiting behind other logins", err)
	}
	defer release()

	socket, err := dial()
	if err != nil {
		return nil, c.dialFailure(ctx, err)
	}
	a.wire = &wire{Conn: socket}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	sc, channels, requests, err := ssh.NewClientConn(a.wire, c.address, cfg)
	stop() // If it is too late, the first use finds the connection dead.
	if err != nil {
		return nil, err
	}
	return newConn(ssh.NewClient(sc, channels, requests)), nil
}

// clientConfig lists the algorithms itself: the library's defaults include
// SHA-1 and leave out key exchanges that hosts in FIPS mode offer.
func clientConfig(e endpoint) *ssh.ClientConfig {
	a := ssh.SupportedAlgorithms()
	if e.auth.LegacyAlgorithms {
		old := ssh.InsecureAlgorithms()
		a.KeyExchanges = slices.Concat(a.KeyExchanges, old.KeyExchanges)
		a.Ciphers = append(a.Ciphers, ssh.InsecureCipherAES128CBC, ssh.InsecureCipherTripleDESCBC)
		a.MACs = slices.Concat(a.MACs, old.MACs)
		a.HostKeys = slices.Concat(a.HostKeys, old.HostKeys)
	}
	return &ssh.ClientConfig{
		Config:            ssh.Config{KeyExchanges: a.KeyExchanges, Ciphers: a.Ciphers, MACs: a.MACs},
		HostKeyAlgorithms: a.HostKeys,
		User:              e.auth.Username,
		ClientVersion:     "SSH-2.0-roce_exporter",
	}
}

// A wire is a socket that remembers what explains a failed handshake.
type wire struct {
	net.Conn

	mu       sync.Mutex
	greeting []byte // the first bytes received
	broken   bool
}

func (w *wire) Read(p []byte) (int, error) {
	const keep = 64
	n, err := w.Conn.Read(p)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.greeting = append(w.greeting, p[:min(n, keep-len(w.greeting))]...)
	w.broken = w.broken || err != nil
	return n, err
}

func (w *wire) state() (greeting string, broken bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.greeting), w.broken
}
