package fabric

import (
	"cmp"
	"time"
)

func (d *Device) sampledAt() time.Time { return cmp.Or(d.sampled, d.ReadAt) }

// Streaming is the platform whose counters are stamped on arrival, and so before their reading.
const Streaming = "gnmi"

// Lags reports whether the device streams. The interval of its counters
// may then lie over an interval before a neighbour's, and differ from counter to counter.
func (d *Device) Lags() bool { return d != nil && d.Platform == Streaming }

// OldestReading returns ReadAt, or the earlier time of a streamed sample or of a port that was left for a later scrape.
func (d *Device) OldestReading() time.Time {
	oldest := d.sampledAt()
	if d.UnreadPorts > 0 {
		for _, p := range d.ports {
			if at := d.countedAt(p); at.Before(oldest) {
				oldest = at
			}
		}
	}
	return oldest
}
