package linux

import (
	"slices"
	"time"
)

// A failed read of a counter can cost a firmware command and a line in the
// kernel log, so a file that keeps failing is tried ever more rarely.
const (
	freeTries = 2
	firstWait = time.Minute
	lastWait  = time.Hour
)

// backoff holds the counter files that failed, by path.
type backoff map[string]failing

type failing struct {
	times int
	next  time.Time
}

// due returns the files that may be read now.
func (b backoff) due(files []string) []string {
	now := time.Now()
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return now.Before(b[file].next) })
}

func (b backoff) record(file string, ok bool) {
	if ok {
		delete(b, file)
		return
	}
	f := b[file]
	if f.times++; f.times >= freeTries {
		f.next = time.Now().Add(min(firstWait<<min(f.times-freeTries, 6), lastWait))
	}
	b[file] = f
}
