// Package gnmi reads a switch that streams its counters by gNMI. It keeps the
// subscriptions open, and a reading is the last value of each leaf.
package gnmi

import (
	"context"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/parts"
	"github.com/roce-exporter/roce_exporter/metrics"
)

// A Client reaches one device.
type Client interface {
	// Connect drops any earlier connection, logs in and returns the device's
	// capabilities, which are nil if it does not tell them.
	Connect(ctx context.Context) (*pb.CapabilityResponse, error)
	// Subscribe passes each response to receive until ctx or the stream ends,
	// and returns why it ended. Several calls run at once. receive neither
	// changes a response nor keeps it.
	Subscribe(ctx context.Context, list *pb.SubscriptionList, receive func(*pb.SubscribeResponse)) error
}

// Options are the settings of a gNMI target.
type Options struct {
	collectors.Options
	// Vendor is one of Vendors. If it is empty, the device's models decide.
	Vendor string
	// SampleInterval is how often the device sends its counters. The default is 10 seconds.
	SampleInterval time.Duration
	// FollowReadings shortens SampleInterval to half the time between readings, while that is less.
	FollowReadings bool
}

// Parts returns the names of the parts of a reading.
func Parts() []string {
	return []string{parts.Counters, parts.Queues, parts.Buffers, parts.Interfaces, parts.Link, parts.Watchdog, parts.QoS, parts.LLDP, parts.Version}
}

// A Collector reads one device.
type Collector struct {
	client  Client
	options Options
	session *session // nil until the first login
	pace    pace
}

// New returns a Collector. It subscribes at its first reading, and must be closed.
func New(client Client, o Options) *Collector {
	if o.Options = o.WithDefaults(); o.SampleInterval <= 0 {
		o.SampleInterval = 10 * time.Second
	}
	return &Collector{client: client, options: o, pace: pace{longest: o.SampleInterval}}
}

// Collect adds the values that the device has sent lately. Only after a login
// does it wait for the device. See package collectors.
func (c *Collector) Collect(ctx context.Context, s *metrics.Snapshot) ([]collectors.Result, error) {
	if c.options.SampleInterval < c.pace.longest && c.session != nil && c.session.dead() && c.pace.outpaced(c.session) {
		c.options.FollowReadings, c.options.SampleInterval = false, c.pace.longest
	}
	if c.options.FollowReadings {
		c.options.SampleInterval = c.pace.follow(time.Now(), c.options.SampleInterval)
	}
	if c.session == nil || c.session.dead() || c.session.options.SampleInterval != c.options.SampleInterval {
		c.Close()
		has, err := c.client.Connect(ctx)
		if err != nil {
			return nil, err
		}
		c.session = start(c.client, c.options, has)
	}
	c.session.await(ctx)
	results, err := c.session.export(s)
	c.session.renew()
	return results, err
}

// Close ends the subscriptions and forgets their values.
func (c *Collector) Close() {
	if c.session != nil {
		c.session.close()
		c.session = nil
	}
}
