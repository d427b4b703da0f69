// Package charset reads text files in the encodings in which Windows saves them.
package charset

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Decode returns data without its byte order mark, and as UTF-8 if it was
// UTF-16. Any other bytes stay as they are, so the result need not be valid.
func Decode(data []byte) string {
	if order, ok := utf16Order(data); ok {
		// The decoder replaces what it cannot read, and so never fails.
		data, _ = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	return strings.TrimLeft(string(data), "\uFEFF")
}

// utf16Order tells UTF-16 by its mark, or else by the zero byte that it has
// beside each ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.BigEndian, true
	}
	pairs, little, big := min(len(data), 1024)/2, 0, 0
	for i := range pairs {
		switch first, second := data[2*i], data[2*i+1]; {
		case first != 0 && second == 0:
			little++
		case first == 0 && second != 0:
			big++
		}
	}
	if big > pairs/2 {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, little > pairs/2
}
