package snmp

import (
	"errors"
	"io/fs"
	"time"

	"github.com/prometheus/common/model"

	"github.com/roce-exporter/roce_exporter/internal/fault"
)

// The longest wait is short, because a corrected secret file cannot end it.
const firstWait, longestWait = time.Minute, 4 * time.Minute

// A backoff leaves an agent alone after it has refused the credentials: each
// refusal is a failed login in the switch's log, and often a trap.
type backoff struct {
	wait    time.Duration
	until   time.Time
	refusal error
}

// waiting returns the last refusal, until it is time to try again.
func (b *backoff) waiting() error {
	if time.Now().Before(b.until) {
		return b.refusal
	}
	return nil
}

// note takes the outcome of a reading's first request, and returns the error to report.
func (b *backoff) note(err error) error {
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case unreadable: // a secret file, so nothing was sent
		return fault.New(fault.Auth, "%w", err).WithCure("create the secret file, readable by the exporter's user")
	case err == nil:
		*b = backoff{}
	case fault.ReasonOf(err) == fault.Auth:
		b.wait = min(max(2*b.wait, firstWait), longestWait)
		b.until = time.Now().Add(b.wait)
		b.refusal = fault.New(fault.Auth, "%w; next try after %s", err, model.Duration(b.wait)).WithCure("%s", fault.CureOf(err))
		return b.refusal
	}
	return err
}
