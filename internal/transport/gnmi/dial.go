package gnmi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"

	promconfig "github.com/prometheus/common/config"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/roce-exporter/roce_exporter/internal/failure"
)

// dial returns a connection on which the server has greeted. gRPC gets a socket
// that is open already: it would reduce a certificate's fault to text, and would
// reconnect and send the password without asking the guard.
func (c *Client) dial(ctx context.Context) (*grpc.ClientConn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return nil, c.dialFailure(ctx, "connecting", err).
			WithCure("check the address and the port, which differs by vendor, and that the device's gNMI server is on")
	}
	security := insecure.NewCredentials()
	if !c.Plaintext {
		if socket, err = c.handshake(ctx, socket); err != nil {
			return nil, err
		}
		security = handshaken{security}
	}
	once := make(chan net.Conn, 1)
	once <- socket
	close(once)
	conn, err := grpc.NewClient("passthrough:///"+c.Address,
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if socket, ok := <-once; ok {
				return socket, nil
			}
			return nil, net.ErrClosed
		}),
		grpc.WithTransportCredentials(security), grpc.WithDisableRetry(), grpc.WithUserAgent("roce_exporter"),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(4*window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
	)
	if err != nil {
		_ = socket.Close()
		return nil, c.dialFailure(ctx, "connecting", err)
	}
	conn.Connect()
	state := conn.GetState()
	for state != connectivity.Ready && state != connectivity.TransientFailure && conn.WaitForStateChange(ctx, state) {
		if state = conn.GetState(); state == connectivity.Idle {
			conn.Connect() // it was lost at once, so this fails
		}
	}
	if state == connectivity.Ready {
		return conn, nil
	}
	_, _ = conn.Close(), socket.Close()
	cure := "check the port; if the device asks for a client certificate, set cert_file and key_file in gnmi.tls_config"
	if c.Plaintext {
		cure = "check the port; if the device uses TLS, remove gnmi.plaintext"
	}
	return nil, c.dialFailure(ctx, "waiting for the gRPC greeting", errors.New("none came")).WithCure("%s", cure)
}

// handshake closes the socket if it fails.
func (c *Client) handshake(ctx context.Context, socket net.Conn) (net.Conn, error) {
	settings, err := promconfig.NewTLSConfig(&c.TLS)
	if err != nil {
		_ = socket.Close()
		return nil, failure.New(failure.Connect, "gnmi.tls_config: %w", err).
			WithCure("supply the file, readable by the exporter's user; it is read again at the next scrape")
	}
	host, _, _ := net.SplitHostPort(c.Address)
	settings.ServerName, settings.NextProtos = cmp.Or(settings.ServerName, host), []string{"h2"}
	secured := tls.Client(socket, settings)
	if err = secured.HandshakeContext(ctx); err == nil {
		return secured, nil
	}
	_ = socket.Close()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, failure.New(failure.HostKey, "%s: %w", c.Address, err).
			WithCure("in gnmi.tls_config, set ca_file to the certificate of the device or of its authority, and server_name to a name in it")
	}
	return nil, c.dialFailure(ctx, "in the TLS handshake", err).
		WithCure("check the port, and that the device's gNMI server has a certificate; for one without TLS, set gnmi.plaintext: true")
}

func (c *Client) dialFailure(ctx context.Context, step string, err error) *failure.Error {
	if timeout, ok := errors.AsType[net.Error](err); ctx.Err() != nil || ok && timeout.Timeout() {
		return failure.New(failure.Timeout, "%s: timed out %s", c.Address, step)
	}
	return failure.New(failure.Connect, "%s: %s: %w", c.Address, step, err)
}

// handshaken tells gRPC that its socket has TLS already, so that requests name the scheme https.
type handshaken struct {
	credentials.TransportCredentials
}

func (handshaken) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}
