package platform

import (
	"context"
	"fmt"
	"iter"
	"log/slog"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/collectors/gnmi"
	"github.com/roce-exporter/roce_exporter/collectors/linux"
	"github.com/roce-exporter/roce_exporter/device"
	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/transport/batch"
	"github.com/roce-exporter/roce_exporter/internal/transport/cli"
	gnmiclient "github.com/roce-exporter/roce_exporter/internal/transport/gnmi"
	snmpclient "github.com/roce-exporter/roce_exporter/internal/transport/snmp"
	"github.com/roce-exporter/roce_exporter/internal/transport/ssh"
)

// A Reader is a collector together with the transport that it talks through.
type Reader struct {
	collector
	commands func() uint64
	close    func()
}

// Commands counts the commands and requests sent so far.
func (r *Reader) Commands() uint64 { return r.commands() }

// Close drops the connection.
func (r *Reader) Close() { r.close() }

// Transports holds what the readers of all targets share.
type Transports struct {
	SSH *ssh.Dialer
	// SNMP may be nil where there are no reloads.
	SNMP *snmpclient.Holds
	// TapRunner and TapWalker, if set, come between a collector and its transport.
	TapRunner func(device.Runner) device.Runner
	TapWalker func(device.Walker) device.Walker
	// TapStreams, if set, has gNMI recorded, and is given the way to list each subscription's last values.
	TapStreams func(iter.Seq2[string, device.Reply])
}

// NewTransports returns the transports of an exporter that may be reloaded.
func NewTransports(logger *slog.Logger) Transports {
	return Transports{SSH: ssh.NewDialer(logger), SNMP: new(snmpclient.Holds)}
}

// AllowLogins ends every wait after refused credentials. It is for the
// Transports that NewTransports gave.
func (tr Transports) AllowLogins() {
	tr.SSH.Reset()
	tr.SNMP.Reset()
}

type opener func(Transports, Descriptor, config.Target, collectors.Options) *Reader

// Open returns the reader of a target. It connects at its first reading.
func (tr Transports) Open(t config.Target, logger *slog.Logger) (*Reader, error) {
	d, ok := Find(t.Platform)
	if !ok {
		return nil, fmt.Errorf("unknown platform %q", t.Platform)
	}
	o, err := options(t, logger)
	if err != nil {
		return nil, err
	}
	return d.open(tr, d, t, o), nil
}

// OpenLocal returns the reader of this host.
func OpenLocal(t config.Target, l linux.Local, logger *slog.Logger) (*Reader, error) {
	o, err := options(t, logger)
	if err != nil {
		return nil, err
	}
	return &Reader{linux.NewLocal(o, l), func() uint64 { return 0 }, func() {}}, nil
}

func options(t config.Target, logger *slog.Logger) (collectors.Options, error) {
	keep, err := t.Interfaces.Compile()
	if err != nil {
		return collectors.Options{}, fmt.Errorf("interface filter: %w", err)
	}
	return collectors.Options{
		Classes:       t.Classes,
		KeepInterface: keep,
		Disabled:      t.Disabled,
		AllQueues:     t.AllQueues,
		SlowInterval:  t.SlowInterval,
		Logger:        logger,
	}, nil
}

// overShell is for devices whose SSH server runs a POSIX shell.
func overShell[C collector](build func(device.Runner, collectors.Options) C) opener {
	return func(tr Transports, d Descriptor, t config.Target, o collectors.Options) *Reader {
		client := tr.sshClient(d, t)
		runner := batch.New(client)
		return &Reader{build(tr.tap(runner), o), runner.Commands, func() { client.Close() }}
	}
}

// overCLI is for switches that offer only an interactive shell.
func overCLI[C collector](build func(device.Runner, collectors.Options) C, dialect cli.Dialect) opener {
	return func(tr Transports, d Descriptor, t config.Target, o collectors.Options) *Reader {
		var enablePassword func() (string, error)
		if t.Auth.EnablePassword.IsSet() {
			enablePassword = t.Auth.EnablePassword.Reveal
		}
		client := tr.sshClient(d, t)
		session := cli.New(dialect, client.Shell, enablePassword)
		return &Reader{build(promptRunner{tr.tap(session), session.Hostname}, o), session.Commands, func() {
			session.Close()
			client.Close()
		}}
	}
}

func overSNMP[C collector](build func(device.Walker, collectors.Options) C) opener {
	return func(tr Transports, _ Descriptor, t config.Target, o collectors.Options) *Reader {
		client := snmpclient.New(snmpclient.Options{Address: t.Address, Auth: t.Auth, SNMPOptions: t.SNMP}, tr.SNMP)
		var walker device.Walker = client
		if tr.TapWalker != nil {
			walker = tr.TapWalker(walker)
		}
		return &Reader{build(walker, o), client.Requests, func() { client.Close() }}
	}
}

func overGNMI(tr Transports, _ Descriptor, t config.Target, o collectors.Options) *Reader {
	guard := tr.SSH.Guard(ssh.Options{Address: t.Address, Auth: t.Auth})
	client := gnmiclient.New(gnmiclient.Options{Address: t.Address, Username: t.Auth.Username, GNMIOptions: t.GNMI}, guard)
	var through gnmi.Client = client
	if tr.TapStreams != nil {
		recorder := gnmiclient.NewRecorder(client)
		tr.TapStreams(recorder.Each)
		through = recorder
	}
	c := gnmi.New(through, gnmi.Options{Options: o, Vendor: t.GNMI.Vendor, SampleInterval: t.GNMI.SampleInterval, FollowReadings: t.GNMI.FollowReadings})
	return &Reader{c, client.Requests, func() {
		c.Close()
		client.Close()
		guard.Close()
	}}
}

func (tr Transports) sshClient(d Descriptor, t config.Target) *ssh.Client {
	return tr.SSH.Client(ssh.Options{Address: t.Address, Auth: t.Auth, ProxyJump: t.ProxyJump, Rules: d.ssh})
}

func (tr Transports) tap(r device.Runner) device.Runner {
	if tr.TapRunner == nil {
		return r
	}
	return tr.TapRunner(r)
}

// A promptRunner also knows the host name that the device's prompt shows.
type promptRunner struct {
	device.Runner
	hostname func() string
}

func (p promptRunner) Hostname() string { return p.hostname() }

// RunInPieces gives the reply whole if a tap stands before the session.
func (p promptRunner) RunInPieces(ctx context.Context, command, mark string, early func(string)) ([]device.Reply, error) {
	if session, ok := p.Runner.(*cli.Session); ok {
		return session.RunInPieces(ctx, command, mark, early)
	}
	return p.Run(ctx, command)
}
