// Package snmprec orders SNMP variables, and reads and writes them as .snmprec
// text, the format of snmpsim: one "oid|tag|value" a line.
package snmprec

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/roce-exporter/roce_exporter/device"
)

// Compare orders two OIDs as an agent does, arc by arc.
func Compare(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	// Of two arcs that begin alike, the one with more digits is the greater.
	restA, _, _ := strings.Cut(a[i:], ".")
	restB, _, _ := strings.Cut(b[i:], ".")
	return cmp.Or(cmp.Compare(len(restA), len(restB)), strings.Compare(a[i:], b[i:]))
}

// Sort puts variables in an agent's order. Equal OIDs keep theirs.
func Sort(variables []device.Variable) {
	slices.SortStableFunc(variables, func(a, b device.Variable) int { return Compare(a.OID, b.OID) })
}

// Search returns the place of an OID in sorted variables, and whether it is there.
func Search(sorted []device.Variable, oid string) (int, bool) {
	return slices.BinarySearchFunc(sorted, oid, func(v device.Variable, oid string) int { return Compare(v.OID, oid) })
}

// Below reports whether an OID lies under a root, by whole arcs.
func Below(oid, root string) bool {
	return len(oid) > len(root) && oid[len(root)] == '.' && oid[:len(root)] == root
}

// IsOID reports whether text is two or more numbers with dots between them.
func IsOID(text string) bool {
	for arc := range strings.SplitSeq(text, ".") {
		if _, err := strconv.ParseUint(arc, 10, 32); err != nil || len(arc) > 1 && arc[0] == '0' {
			return false
		}
	}
	return strings.Contains(text, ".")
}

// Value reads the text of a value: decimal for numbers, dotted for an ObjectID.
// A type that a Variable cannot hold gives an Absent one.
func Value(oid string, t device.Type, text string) (device.Variable, error) {
	v := device.Variable{OID: oid, Type: t}
	var err error
	switch t {
	case device.OctetString:
		v.Text = text
	case device.ObjectID:
		v.Text = strings.TrimPrefix(text, ".")
	case device.Integer:
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		v.Number = uint64(n)
	case device.Counter32, device.Gauge32, device.TimeTicks:
		v.Number, err = strconv.ParseUint(text, 10, 32)
	case device.Counter64:
		v.Number, err = strconv.ParseUint(text, 10, 64)
	default:
		v.Type = device.Absent
	}
	if err != nil {
		return device.Variable{OID: oid}, fmt.Errorf("%s: %.40q is not a number of its type", oid, text)
	}
	return v, nil
}

// ErrNotRecord is the error of ParseLine for a line of another kind.
var ErrNotRecord = errors.New("not a line of the form oid|tag|value")

// ParseLine reads one line.
func ParseLine(line string) (device.Variable, error) {
	oid, rest, _ := strings.Cut(strings.TrimSpace(line), "|")
	tag, text, ok := strings.Cut(rest, "|")
	if !ok || !IsOID(oid) {
		return device.Variable{}, ErrNotRecord
	}
	tag, inHex := strings.CutSuffix(tag, "x")
	t, err := strconv.ParseUint(tag, 10, 8)
	if err != nil {
		return device.Variable{OID: oid}, fmt.Errorf("%s: unknown tag %.20q", oid, tag)
	}
	if inHex {
		b, err := hex.DecodeString(text)
		if err != nil {
			return device.Variable{OID: oid}, fmt.Errorf("%s: %.40q is not hexadecimal", oid, text)
		}
		text = string(b)
	}
	return Value(oid, device.Type(t), text)
}

// Parse reads a whole file, strictly, and returns its variables in order.
func Parse(text string) ([]device.Variable, error) {
	var variables []device.Variable
	for i, line := range strings.Split(text, "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		v, err := ParseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if v.Type != device.Absent {
			variables = append(variables, v)
		}
	}
	Sort(variables)
	return variables, nil
}

// Format writes variables in the order given, leaving out the absent ones.
func Format(variables []device.Variable) string {
	var b strings.Builder
	for _, v := range variables {
		switch {
		case v.Type == device.Absent:
		case v.Type == device.OctetString && !plain(v.Text):
			fmt.Fprintf(&b, "%s|4x|%x\n", v.OID, v.Text)
		case v.Type == device.OctetString || v.Type == device.ObjectID:
			fmt.Fprintf(&b, "%s|%d|%s\n", v.OID, v.Type, v.Text)
		case v.Type == device.Integer:
			fmt.Fprintf(&b, "%s|%d|%d\n", v.OID, v.Type, int64(v.Number))
		default:
			fmt.Fprintf(&b, "%s|%d|%d\n", v.OID, v.Type, v.Number)
		}
	}
	return b.String()
}

// plain reports whether text survives an editor and a paste.
func plain(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
