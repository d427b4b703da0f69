package gnmi

import (
	"fmt"
	"strings"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

func encoded(tb testing.TB, text string) []byte {
	var r pb.SubscribeResponse
	if err := prototext.Unmarshal([]byte(text), &r); err != nil {
		tb.Fatal(err)
	}
	data, err := proto.Marshal(&r)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// received splits a message, as gRPC's frames may.
func received(data []byte) mem.BufferSlice {
	return mem.BufferSlice{mem.SliceBuffer(data[:len(data)/2]), mem.SliceBuffer(data[len(data)/2:])}
}

const counts = `update {timestamp: 7 prefix {elem {name: "interface" key {key: "name" value: "%s"}}}
	update {path {elem {name: "in"}} val {uint_val: 18446744073709551615}} update {path {elem {name: "out"}} val {uint_val: 0}}}`

// Whatever came before it, a message decodes as protobuf decodes it.
func FuzzDecoder(f *testing.F) {
	texts := []string{
		fmt.Sprintf(counts, "e1"), fmt.Sprintf(counts, "e2"), `sync_response: true`, `update {}`,
		`update {prefix {origin: "o" target: "t"} update {path {} val {string_val: "UP"}} update {val {json_val: "{}"}} update {}}`,
		`update {delete {elem {name: "a"}} update {path {element: "old"} val {int_val: -1} duplicates: 2}}`,
		`update {update {val {uint_val: 1}}} extension {}`,
		`update {update {path {elem {name: "out"}} val {json_ietf_val: "{\"a\": 1}"}} update {val {json_val: ""}}}`,
		`update {prefix {` + strings.Repeat(`elem {name: "a"} elem {name: "b"} elem {} `, 9) + `}}`,
		`update {prefix {elem {name: "` + strings.Repeat("a", maxElement) + `"}}}`,
	}
	for _, a := range texts {
		for _, b := range texts {
			f.Add(encoded(f, a), encoded(f, b))
		}
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		var d decoder
		var got, want pb.SubscribeResponse
		for _, data := range [][]byte{a, b, a} {
			if err := d.Unmarshal(received(data), &got); proto.Unmarshal(data, &want) == nil && (err != nil || !proto.Equal(&got, &want)) {
				t.Fatalf("got %v and error %v, want %v", &got, err, &want)
			}
		}
	})
}

func TestTheDecoderReusesLittleMemory(t *testing.T) {
	var d decoder
	var r pb.SubscribeResponse
	data := received(encoded(t, fmt.Sprintf(counts, "e1")))
	if n := testing.AllocsPerRun(3, func() { _ = d.Unmarshal(data, &r) }); n != 0 {
		t.Errorf("%v allocations for a repeated sample", n)
	}
	for i := range maxElements + 10 {
		name := fmt.Sprint(i)
		if err := d.Unmarshal(received(encoded(t, fmt.Sprintf(counts, name))), &r); err != nil || r.GetUpdate().GetPrefix().GetElem()[0].GetKey()["name"] != name {
			t.Fatalf("port %s: %v, error %v", name, &r, err)
		}
	}
	if len(d.elements) > maxElements {
		t.Errorf("%d elements are kept", len(d.elements))
	}
}

// BenchmarkDecoder decodes the queues of a switch of 64 ports, one to a message.
func BenchmarkDecoder(b *testing.B) {
	var messages []mem.BufferSlice
	for i := range 64 * 8 {
		text := fmt.Sprintf(`update {timestamp: 1700000000000000000 prefix {elem {name: "qos"} elem {name: "interfaces"}
			elem {name: "interface" key {key: "interface-id" value: "Ethernet%d"}} elem {name: "output"} elem {name: "queues"}
			elem {name: "queue" key {key: "name" value: "%d"}} elem {name: "state"}}`, i/8, i%8)
		for _, leaf := range []string{"transmit-pkts", "transmit-octets", "dropped-pkts", "ecn-marked-pkts"} {
			text += fmt.Sprintf(`update {path {elem {name: %q}} val {uint_val: %d}}`, leaf, i*i)
		}
		messages = append(messages, received(encoded(b, text+"}")))
	}
	var d decoder
	var r pb.SubscribeResponse
	for b.Loop() {
		for _, m := range messages {
			if err := d.Unmarshal(m, &r); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(messages)), "ns/message")
}
