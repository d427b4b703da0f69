// Package scan reads the words and numbers of a command's text.
package scan

import (
	"math"
	"strconv"
	"strings"
)

// Unreadable stands for a counter that exists but gave no number. metrics.Count
// takes it as absent.
const Unreadable uint64 = math.MaxUint64

// Number reads an unsigned decimal number of 64 bits. All else is Unreadable.
func Number(text string) uint64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return Unreadable
	}
	return n
}

// Squeeze trims a text and makes each gap one blank, since a paste keeps neither.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
