package esxi

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roce-exporter/roce_exporter/collectors"
	"github.com/roce-exporter/roce_exporter/internal/parts"
)

func TestBrokenBatchFailsAllThatItDidNotRead(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.endless = "dd "
		read(t, c, timeout).up(parts.Log).has(pfcFrames).lacks("log_events")

		// The slow facts behind it keep their values, but were due and not read.
		time.Sleep(time.Hour)
		read(t, c, timeout).up(parts.Log, parts.DCB, parts.Version).has(pfcFrames, pfcEnabled)
	})
}

func TestBrokenBatchFailsAnUnsentFallback(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.set(localcli+rdmaDeviceList, "Runtime error: busy\n")
		h.endless = "dd "
		read(t, c, timeout).up(parts.RDMA, parts.Log).has(rdmaPackets + "7100").lacks("rdma_port_up")
	})
}

// Whichever command a batch ends in, some part says so.
func TestNoBrokenBatchIsASuccess(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		for _, h.endless = range slices.Concat(h.runs...) {
			r := read(t, New(h, collectors.Options{}), timeout)
			if r.err == nil && !slices.ContainsFunc(r.parts, func(p collectors.Result) bool { return p.Err != nil }) {
				t.Errorf("an endless %s gave %v", h.endless, r.parts)
			}
		}
	})
}

func TestHungPrivstatsFallsBack(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.hangs = privateStats("vmnic4")
		for range 2 {
			if r := read(t, c, timeout); r.err == nil {
				t.Fatal("a scrape with no counter is up")
			}
		}
		read(t, c, timeout).up().has(vsishPauses, strings.Replace(pfcFrames, "vmnic4", "vmnic5", 1))
		tries := 0
		for range 120 {
			time.Sleep(30 * time.Second)
			read(t, c, timeout)
			tries += h.sent(h.hangs)
		}
		if tries < 2 || tries > 5 {
			t.Errorf("it was tried %d times in an hour", tries)
		}
		h.hangs = ""
		time.Sleep(recheck)
		read(t, c, timeout).up().has(pfcFrames)
		if read(t, c, timeout).up(); h.sent(noOperation) > 0 {
			t.Errorf("sent %q", h.runs)
		}
	})
}

func TestNICWhoseCommandsBothHangCostsOnlyItself(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		for _, h.hangs = range []string{privateStats("vmnic5"), vsishStats("vmnic5")} {
			read(t, c, timeout).up(parts.Counters, parts.Interfaces, parts.RDMA, parts.Log).has(pfcFrames)
		}
		read(t, c, timeout).up(parts.Counters).has(pfcFrames, rdmaPackets+"7100")
	})
}

func TestSilentOrSlowHostKeepsPrivstats(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.down = context.DeadlineExceeded
		read(t, c, timeout)
		h.down = nil
		read(t, c, 500*time.Millisecond)
		if read(t, c, timeout).up().has(pfcFrames); h.sent("vsish") > 0 {
			t.Errorf("sent %q", h.runs)
		}
	})
}
