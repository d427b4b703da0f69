// Package gnmi reaches devices over gNMI: one kept connection each, with TLS
// verified, and logins that do not lock accounts.
//
// Every error is a *failure.Error.
package gnmi

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/roce-exporter/roce_exporter/internal/config"
	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
)

const (
	// maxMessage leaves room for all queues of 512 ports in one JSON value.
	maxMessage = 16 << 20
	// window is how far a subscription may send ahead. Left to itself, gRPC measures the link with pings all through each sample.
	window = 1 << 20
	// probeTime is how long a device that has told its capabilities gets to refuse the password.
	probeTime = 3 * time.Second
)

// A Guard decides whether a password may be sent. See ssh.Guard.
type Guard interface {
	Login(ctx context.Context, connect func() error, send func(password string) error) error
}

// Options say how to reach one device.
type Options struct {
	Address  string // host:port
	Username string
	config.GNMIOptions
}

// A Client is the connection to one device. Subscribe may be called from many
// goroutines, but not while Connect or Close runs.
type Client struct {
	Options
	guard    Guard
	conn     *grpc.ClientConn
	password string
	requests atomic.Uint64
}

// New returns a Client that is not connected yet.
func New(o Options, guard Guard) *Client { return &Client{Options: o, guard: guard} }

// Requests counts the calls sent so far.
func (c *Client) Requests() uint64 { return c.requests.Load() }

// Close drops the connection.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close() // it fails only if it is closed already
		c.conn = nil
	}
}

// Connect logs in anew, and returns the device's capabilities if it tells them.
func (c *Client) Connect(ctx context.Context) (has *pb.CapabilityResponse, err error) {
	c.Close()
	err = c.guard.Login(ctx, func() (err error) {
		c.conn, err = c.dial(ctx)
		return err
	}, func(password string) (err error) {
		c.password = password
		has, err = c.login(ctx)
		return err
	})
	if err != nil {
		c.Close()
	}
	return has, err
}

// login tries the password. gNMI has no login of its own: each call carries the
// password, and a device need not check it on Capabilities. So one subscription
// must be taken before many are opened, each of which would count as a failure.
func (c *Client) login(ctx context.Context) (*pb.CapabilityResponse, error) {
	// Printable ASCII is all that gRPC can carry, and its error would quote the value.
	if strings.ContainsFunc(c.Username+c.password, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, failure.New(failure.Auth, "the user name or the password has a character that gRPC cannot send").
			WithCure("use printable ASCII in both")
	}
	has, err := pb.NewGNMIClient(c.conn).Capabilities(c.signed(ctx), new(pb.CapabilityRequest))
	if err != nil && !accepted(err) {
		return nil, c.loginFailure(ctx, err)
	}
	probe, cancel := context.WithCancel(ctx)
	defer cancel()
	if err == nil {
		defer time.AfterFunc(probeTime, cancel).Stop()
	}
	path, _ := flat.Cut("/interfaces/interface[name=*]/state/oper-status")
	list := &pb.SubscriptionList{Subscription: []*pb.Subscription{{Path: path, Mode: pb.SubscriptionMode_SAMPLE, SampleInterval: uint64(time.Minute)}}}
	err = c.stream(probe, list, func(*pb.SubscribeResponse) { cancel() })
	if probe.Err() != nil && ctx.Err() == nil || accepted(err) {
		return has, nil
	}
	return nil, c.loginFailure(ctx, err)
}

// accepted reports whether an error is the device's answer to the request, and not to the password.
func accepted(err error) bool {
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied, codes.Unavailable, codes.DeadlineExceeded, codes.Canceled:
		return false
	}
	return true
}

func (c *Client) loginFailure(ctx context.Context, err error) error {
	if status.Code(err) == codes.PermissionDenied {
		return failure.New(failure.Auth, "login as %s at %s denied: %s", c.Username, c.Address, c.said(err)).
			WithCure("check the user name and the password, and that the user's role may read by gNMI")
	}
	return c.failure(ctx, err)
}

func (c *Client) signed(ctx context.Context) context.Context {
	c.requests.Add(1)
	return metadata.AppendToOutgoingContext(ctx, "username", c.Username, "password", c.password)
}

// Subscribe passes each response to receive until ctx or the stream ends, and returns why it ended.
// A response is valid only until receive returns.
func (c *Client) Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	return c.failure(ctx, c.stream(ctx, list, receive))
}

func (c *Client) stream(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error {
	if c.Target != "" {
		list.Prefix = &pb.Path{Target: c.Target}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewGNMIClient(c.conn).Subscribe(c.signed(ctx), grpc.ForceCodecV2(new(decoder)))
	if err != nil {
		return err
	}
	// After io.EOF, it is RecvMsg that has the reason.
	if err := stream.Send(&pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for r := new(pb.SubscribeResponse); ; {
		if err := stream.RecvMsg(r); err != nil {
			return err
		}
		receive(r)
	}
}

// said returns the device's words, less the password, which some repeat.
func (c *Client) said(err error) string {
	text := strings.ReplaceAll(status.Convert(err).Message(), c.password, "<secret>")
	return strings.ToValidUTF8(text[:min(len(text), 300)], "")
}

func (c *Client) failure(ctx context.Context, err error) error {
	switch code := status.Code(err); {
	case code == codes.Unauthenticated:
		return failure.New(failure.Auth, "login as %s at %s refused: %s", c.Username, c.Address, c.said(err))
	case ctx.Err() != nil, code == codes.DeadlineExceeded:
		return failure.New(failure.Timeout, "%s: timed out waiting for a gNMI reply", c.Address)
	case errors.Is(err, io.EOF):
		return failure.New(failure.Connect, "%s ended the subscription", c.Address)
	case code == codes.Unavailable, code == codes.Canceled, code == codes.Aborted:
		return failure.New(failure.Connect, "%s: the gNMI connection broke: %s", c.Address, c.said(err))
	case code == codes.ResourceExhausted:
		return failure.New(failure.Unsupported, "%s: over a limit: %s", c.Address, c.said(err)).
			WithCure("check the device's limit on subscriptions; a message may have %d MiB", maxMessage>>20)
	default:
		return failure.New(failure.Unsupported, "%s refuses the subscription (%v): %s", c.Address, code, c.said(err)).
			WithCure("check gnmi.vendor, gnmi.sample_interval and the user's role; if the device's release lacks the path, read the switch over SSH")
	}
}
