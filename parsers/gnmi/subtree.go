package gnmi

import (
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"
)

const (
	// maxDepth is twice that of the deepest known leaf in JSON. Each level reads all those below it.
	maxDepth      = 24
	maxQuickCheck = 64 << 10 // bytes
)

func (u *update) decode(p place, data []byte) {
	// gjson's check is several times as fast, but has no limit on nesting: a long value could overflow the stack.
	if len(data) <= maxQuickCheck && gjson.ValidBytes(data) || json.Valid(data) {
		u.walk(p, gjson.ParseBytes(data), 0)
	} else {
		u.problems.Add(errors.New("the JSON is cut short or damaged"), p.port, p.name)
	}
}

// walk takes a JSON subtree, in which the keys of a list are members of its entries.
func (u *update) walk(p place, value gjson.Result, depth int) {
	if text, ok := scalar(value); ok {
		u.scalar(p, text)
	}
	if value.Type != gjson.JSON || depth > maxDepth {
		return
	}
	if len(p.keys) > 0 && value.IsObject() {
		for name, member := range value.ForEach {
			if key, ok := scalar(member); ok {
				p.bind(name.Str, key)
			}
		}
	}
	for name, member := range value.ForEach {
		below := p
		// A list's entries have no name, and some servers wrap a subtree in its own.
		if below.node = p.child(name.Str); below.node == nil && (name.Type != gjson.String || means(name.Str, p.name)) {
			below.node = p.node
		}
		if below.node != nil {
			u.walk(below, member, depth+1)
		}
	}
}

func scalar(value gjson.Result) (string, bool) {
	if value.Type == gjson.Number {
		return value.Raw, true
	}
	return value.Str, value.Type == gjson.String
}
