package device

import "context"

// A Walker reads one SNMP agent. It is used by one goroutine at a time. OIDs
// are dotted numbers with no leading dot.
type Walker interface {
	// Get returns one Variable for each OID, in order. One that the agent does
	// not have is of type Absent.
	Get(ctx context.Context, oids ...string) ([]Variable, error)

	// Walk returns, for each column in order, the variables below its OID, each
	// once. It returns every column whole or else an error, never a part.
	Walk(ctx context.Context, columns ...string) ([][]Variable, error)
}

// A Variable is one SNMP object instance with its value.
type Variable struct {
	OID  string
	Type Type
	// Number is the value of a numeric type. A negative Integer is held in two's
	// complement.
	Number uint64
	// Text is the bytes of an OctetString, or the dotted form of an ObjectID.
	Text string
}

// A Type is the type of a Variable. Its value is the BER tag.
type Type uint8

// The types. Absent also stands for those that are not listed.
const (
	Absent      Type = 0
	Integer     Type = 2
	OctetString Type = 4
	ObjectID    Type = 6
	Counter32   Type = 65
	Gauge32     Type = 66
	TimeTicks   Type = 67
	Counter64   Type = 70
)

// Uint returns the value, and whether it is a number that is not negative.
func (v Variable) Uint() (uint64, bool) {
	switch v.Type {
	case Counter32, Gauge32, TimeTicks, Counter64:
		return v.Number, true
	case Integer:
		if int64(v.Number) >= 0 {
			return v.Number, true
		}
	}
	return 0, false
}
