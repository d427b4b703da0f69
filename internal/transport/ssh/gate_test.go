package ssh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A fleet is devices behind one gate, scraped every 30 s on a fake clock.
type fleet struct {
	gate    *gate
	devices []*fakeDevice
	start   time.Time
}

type fakeDevice struct {
	member
	verdict   verdict       // what it does with the password; untried if it is dead
	delay     time.Duration // before it says so
	connected bool
	sent      []time.Duration
}

func inFleet(t *testing.T, n int, v verdict, test func(*testing.T, *fleet)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{gate: newGate(), start: time.Now()}
		for range n {
			f.devices = append(f.devices, &fakeDevice{verdict: v})
		}
		test(t, f)
	})
}

func (f *fleet) login(d *fakeDevice) {
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	if _, err := f.gate.admit(&d.member, credentials{password: "p"}); err != nil {
		return
	}
	if d.verdict == untried || f.gate.awaitTurn(ctx, &d.member) != nil {
		f.gate.report(&d.member, untried, false, nil)
		return
	}
	d.sent = append(d.sent, time.Since(f.start).Truncate(30*time.Second))
	v := d.verdict
	select {
	case <-time.After(d.delay):
	case <-ctx.Done():
		v = unanswered
	}
	f.gate.report(&d.member, v, true, errors.New("failed"))
	d.connected = v == accepted
}

// scrape runs for a while. The devices' turns come in order, a moment apart.
func (f *fleet) scrape(span time.Duration) {
	for range span / (30 * time.Second) {
		var wg sync.WaitGroup
		for i, d := range f.devices {
			if !d.connected {
				wg.Go(func() {
					time.Sleep(time.Duration(i) * time.Millisecond)
					f.login(d)
				})
			}
		}
		time.Sleep(30 * time.Second)
		wg.Wait()
	}
}

func (f *fleet) set(from, to int, v verdict, delay time.Duration) {
	for _, d := range f.devices[from:to] {
		d.verdict, d.delay, d.connected, d.sent = v, delay, false, nil
	}
}

func (f *fleet) want(t *testing.T, passwords, connected int) {
	t.Helper()
	var sent, up int
	for _, d := range f.devices {
		sent += len(d.sent)
		if d.connected {
			up++
		}
	}
	if sent != passwords || up != connected {
		t.Errorf("after %v: %d passwords sent and %d devices connected, want %d and %d", time.Since(f.start), sent, up, passwords, connected)
	}
}

func TestWaitsOfOneDevice(t *testing.T) {
	for _, tt := range []struct {
		name    string
		verdict verdict
		lockout time.Duration
		minutes []float64
	}{
		{"doubling", refused, 0, []float64{0, 1, 3, 7, 15, 31, 47}},
		{"lockout", refused, 16 * time.Minute, []float64{0, 16, 32, 48}},
		{"lockout, unanswered", unanswered, 16 * time.Minute, []float64{0, 1, 17, 33, 49}},
	} {
		inFleet(t, 1, tt.verdict, func(t *testing.T, f *fleet) {
			f.devices[0].lockout = tt.lockout
			f.scrape(time.Hour)
			var got []float64
			for _, at := range f.devices[0].sent {
				got = append(got, at.Minutes())
			}
			if diff := cmp.Diff(tt.minutes, got); diff != "" {
				t.Errorf("%s: %s", tt.name, diff)
			}
		})
	}
}

func TestOneUnansweredLoginIsExcusedWhereThePasswordWorked(t *testing.T) {
	inFleet(t, 1, accepted, func(t *testing.T, f *fleet) {
		f.scrape(time.Minute)
		f.set(0, 1, unanswered, 0)
		f.scrape(90 * time.Second)
		f.want(t, 2, 0)
	})
}

func TestWrongSharedPassword(t *testing.T) {
	for _, delay := range []time.Duration{0, 3 * time.Second, time.Hour} {
		inFleet(t, 48, refused, func(t *testing.T, f *fleet) {
			f.set(0, 48, refused, delay)
			f.scrape(time.Minute)
			f.want(t, 3, 0)
			// One more after each wait of 1, 2, 4, 8, 16 and 16 minutes.
			f.scrape(59 * time.Minute)
			f.want(t, 9, 0)
			if slices.ContainsFunc(f.devices, func(d *fakeDevice) bool { return len(d.sent) > 1 }) {
				t.Error("a device that had refused was asked before one that had not")
			}
		})
	}
}

func TestPasswordChangedOnTheServer(t *testing.T) {
	inFleet(t, 48, accepted, func(t *testing.T, f *fleet) {
		f.scrape(time.Hour)
		f.set(0, 48, refused, time.Second)
		f.scrape(time.Minute)
		f.want(t, 3, 0)
		f.gate.reset()
		f.set(0, 48, accepted, time.Second)
		f.scrape(30 * time.Second)
		f.want(t, 48, 48)
	})
}

func TestMisconfiguredDevicesDoNotLockOutTheRest(t *testing.T) {
	t.Run("they come first", func(t *testing.T) {
		inFleet(t, 48, accepted, func(t *testing.T, f *fleet) {
			f.set(0, 3, refused, 0)
			f.scrape(90 * time.Second)
			f.want(t, 48, 45)
		})
	})
	t.Run("they come after a success", func(t *testing.T) {
		inFleet(t, 48, accepted, func(t *testing.T, f *fleet) {
			f.set(1, 9, refused, 0)
			f.scrape(30 * time.Second)
			f.want(t, 48, 40)
		})
	})
	t.Run("a good device reboots at any time", func(t *testing.T) {
		for _, before := range []verdict{untried, accepted} {
			for wait := 90 * time.Second; wait < 40*time.Minute; wait += 30 * time.Second {
				inFleet(t, 4, accepted, func(t *testing.T, f *fleet) {
					f.set(0, 3, before, 0)
					f.scrape(5 * time.Minute)
					f.set(0, 3, refused, 0)
					f.scrape(wait)
					f.set(3, 4, accepted, 0)
					f.scrape(30 * time.Second)
					if !f.devices[3].connected {
						t.Errorf("locked out after %v", wait)
					}
				})
			}
		}
	})
}

func TestRepairedDeviceGetsItsTurn(t *testing.T) {
	inFleet(t, 5, refused, func(t *testing.T, f *fleet) {
		f.set(4, 5, untried, 0)
		f.scrape(2 * time.Hour)
		f.set(3, 4, accepted, 0)
		f.scrape(4 * 17 * time.Minute)
		if !f.devices[3].connected {
			t.Error("the devices that still refuse, or the dead one, took every turn")
		}
	})
}

func TestStallingDevicesHoldUpNobody(t *testing.T) {
	inFleet(t, 48, accepted, func(t *testing.T, f *fleet) {
		f.set(0, 1, accepted, time.Hour)
		f.scrape(30 * time.Second)
		f.want(t, 48, 47)
	})
}
