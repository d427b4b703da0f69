package gnmi

import (
	"slices"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// These bound what a decoder keeps.
const (
	maxReused   = 64 << 10 // bytes of a message
	maxElements = 8192
	maxElement  = 128 // bytes
)

// A decoder is the codec of one subscription. Each sample repeats the paths of the last, and building
// them anew is most of a stream's cost. So it decodes each element of a path once, and reuses one
// notification. Any message that is not a plain list of updates goes to protobuf whole.
type decoder struct {
	elements map[string]*element // by their encoding

	data         []byte
	notification pb.Notification
	response     pb.SubscribeResponse_Update
	prefix       reusedPath
	updates      []*reusedUpdate
}

type element struct {
	pb.PathElem
	encoding string
}

type reusedPath struct {
	pb.Path
	// last is the element that each position had. The next message tends to have the same.
	last [8]*element
}

type reusedUpdate struct {
	update pb.Update
	path   reusedPath
	value  pb.TypedValue
	count  pb.TypedValue_UintVal
	text   pb.TypedValue_StringVal
	json   pb.TypedValue_JsonVal
	ietf   pb.TypedValue_JsonIetfVal
}

// Name is empty so that the content type stays application/grpc.
func (*decoder) Name() string { return "" }

func (*decoder) Marshal(v any) (mem.BufferSlice, error) {
	return encoding.GetCodecV2(protocodec.Name).Marshal(v)
}

// Unmarshal fills a response, which is valid until the next call.
func (d *decoder) Unmarshal(data mem.BufferSlice, v any) error {
	if r, ok := v.(*pb.SubscribeResponse); ok && data.Len() <= maxReused {
		d.data = slices.Grow(d.data[:0], data.Len())[:data.Len()]
		data.CopyTo(d.data)
		const update = 1<<3 | bytes
		if tag, value, rest := nextField(d.data); tag == update && len(rest) == 0 && d.readNotification(value) {
			d.response.Update = &d.notification
			*r = pb.SubscribeResponse{Response: &d.response}
			return nil
		}
	}
	return encoding.GetCodecV2(protocodec.Name).Unmarshal(data, v)
}

// A field's tag is its number times 8, plus its wire type. All that are read here fit one byte.
const (
	varint = byte(protowire.VarintType)
	bytes  = byte(protowire.BytesType)
)

// nextField returns the tag 0 if the data is damaged, or of another type than those two.
func nextField(data []byte) (tag byte, value, rest []byte) {
	if len(data) < 2 || data[0] >= 0x80 {
		return 0, nil, nil
	}
	tag, data = data[0], data[1:]
	n, size := uint64(data[0]), 1
	if n >= 0x80 {
		n, size = protowire.ConsumeVarint(data)
	}
	switch {
	case size > 0 && tag&7 == varint:
		return tag, data[:size], data[size:]
	case size > 0 && tag&7 == bytes && n <= uint64(len(data)-size):
		return tag, data[size:][:n], data[size:][n:]
	}
	return 0, nil, nil
}

func (d *decoder) readNotification(data []byte) bool {
	const timestamp, prefix, update = 1<<3 | varint, 2<<3 | bytes, 4<<3 | bytes
	n, ok := &d.notification, true
	n.Timestamp, n.Prefix, n.Update = 0, nil, n.Update[:0]
	for ok && len(data) > 0 {
		tag, value, rest := nextField(data)
		switch data = rest; {
		case tag == timestamp:
			nanoseconds, _ := protowire.ConsumeVarint(value)
			n.Timestamp = int64(nanoseconds)
		case tag == prefix && n.Prefix == nil:
			n.Prefix, ok = &d.prefix.Path, d.readPath(&d.prefix, value)
		case tag == update:
			if len(d.updates) == len(n.Update) {
				d.updates = append(d.updates, new(reusedUpdate))
			}
			u := d.updates[len(n.Update)]
			n.Update, ok = append(n.Update, &u.update), d.readUpdate(u, value)
		default:
			return false
		}
	}
	return ok
}

func (d *decoder) readUpdate(u *reusedUpdate, data []byte) bool {
	const path, val = 1<<3 | bytes, 3<<3 | bytes
	u.update.Path, u.update.Val = nil, nil
	ok := true
	for ok && len(data) > 0 {
		tag, value, rest := nextField(data)
		switch data = rest; {
		case tag == path && u.update.Path == nil:
			u.update.Path, ok = &u.path.Path, d.readPath(&u.path, value)
		case tag == val && u.update.Val == nil:
			ok = u.readValue(value)
		default:
			return false
		}
	}
	return ok
}

func (u *reusedUpdate) readValue(data []byte) bool {
	const text, count, json, ietf = 1<<3 | bytes, 3<<3 | varint, 10<<3 | bytes, 11<<3 | bytes
	u.update.Val = &u.value
	switch tag, value, rest := nextField(data); {
	case len(rest) == 0 && tag == count:
		u.count.UintVal, _ = protowire.ConsumeVarint(value)
		u.value.Value = &u.count
	case len(rest) == 0 && tag == text:
		u.text.StringVal, u.value.Value = string(value), &u.text
	case len(rest) == 0 && tag == json:
		u.json.JsonVal, u.value.Value = value, &u.json
	case len(rest) == 0 && tag == ietf:
		u.ietf.JsonIetfVal, u.value.Value = value, &u.ietf
	default:
		u.update.Val = new(pb.TypedValue)
		return proto.Unmarshal(data, u.update.Val) == nil
	}
	return true
}

func (d *decoder) readPath(p *reusedPath, data []byte) bool {
	const origin, element, target = 2<<3 | bytes, 3<<3 | bytes, 4<<3 | bytes
	p.Origin, p.Target, p.Elem = "", "", p.Elem[:0]
	for len(data) > 0 {
		tag, value, rest := nextField(data)
		switch data = rest; tag {
		case origin:
			p.Origin = string(value)
		case target:
			p.Target = string(value)
		case element:
			last := &p.last[len(p.Elem)%len(p.last)]
			if *last == nil || (*last).encoding != string(value) {
				if *last = d.element(value); *last == nil {
					return false
				}
			}
			p.Elem = append(p.Elem, &(*last).PathElem)
		default:
			return false
		}
	}
	return true
}

// element returns nil for one that is damaged or too long to keep.
func (d *decoder) element(data []byte) *element {
	if e := d.elements[string(data)]; e != nil {
		return e
	}
	e := &element{encoding: string(data)}
	if len(data) > maxElement || proto.Unmarshal(data, &e.PathElem) != nil {
		return nil
	}
	if d.elements == nil {
		d.elements = make(map[string]*element)
	}
	if len(d.elements) < maxElements {
		d.elements[e.encoding] = e
	}
	return e
}
