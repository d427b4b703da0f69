package esxi

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/roce-exporter/roce_exporter/device"
	"github.com/roce-exporter/roce_exporter/internal/parts"
)

// drain scrapes often enough to get through a rotation.
func drain(t *testing.T, c *Collector) reading {
	t.Helper()
	for range 5 {
		read(t, c, timeout).up()
	}
	return read(t, c, timeout).up()
}

func TestHistorySetsOnlyTheTime(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		h.log = logLine(5, bindFailure) + strings.Repeat(logLine(6, "noise"), 500)
		drain(t, c).has(bindFailures(0), `roce_esxi_rdma_log_last_event_timestamp_seconds{event="bind_failed"} 1.700000005e+09`).
			lacks(`seconds{event="rdma_disabled"}`)
	})
}

func TestLogWithoutItsRotatedCopy(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		h.log = logLine(1, bindFailure)
		read(t, c, timeout).up()
		h.log += logLine(2, bindFailure)
		read(t, c, timeout).up().has(bindFailures(1))

		// A read that came back empty looks like a rotation, but the file is the same.
		h.set(logFrom(0), "")
		read(t, c, timeout).up()
		h.lack("dd if")
		drain(t, c).has(bindFailures(1))

		h.log = logLine(3, bindFailure) + logLine(4, bindFailure) + logLine(5, "noise")
		drain(t, c).has(bindFailures(3))
	})
}

func TestUnreadLogGivesNoCount(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.replies[logFrom(0)] = device.Reply{Status: 1}
		read(t, c, timeout).up(parts.Log).lacks("log_events")
	})
}

func TestLogBurstsAndLongLines(t *testing.T) {
	withHost(t, func(t *testing.T, h *host, c *Collector) {
		read(t, c, timeout).up()
		h.log = "Error: " + strings.Repeat("x", logBlock*logBlocks+9) + bindFailure + "\n" + strings.Repeat(logLine(1, bindFailure), 8000)
		drain(t, c).has(bindFailures(8000))
	})
}

func TestEveryEventIsCountedOnce(t *testing.T) {
	for seed := range uint64(10) {
		withHost(t, func(t *testing.T, h *host, c *Collector) {
			random := rand.New(rand.NewPCG(seed, 0))
			h.log = logLine(0, "booted\r")
			read(t, c, timeout).up()
			events, second := 0, 0
			for range 30 {
				var text string
				for range 1 + random.IntN(40) {
					second++
					message := []string{bindFailure, "noise", "with a CR\r", "Unable to \xff"}[random.IntN(4)]
					if message == bindFailure {
						events++
					}
					text += logLine(second, message)
				}
				half := random.IntN(len(text))
				h.log += text[:half]
				read(t, c, timeout).up()
				h.log += text[half:]
				if random.IntN(5) == 0 {
					second++
					h.rotatedLog, h.log = h.log, logLine(second, "rotated")
					drain(t, c)
				}
			}
			drain(t, c).has(bindFailures(events))
		})
	}
}
