package gnmi

import (
	"fmt"
	"strings"
	"testing"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// queueSample is the queues of a switch of 64 ports, one to a notification.
func queueSample(asJSON bool) (sample []*pb.Notification) {
	for i := range 64 * 8 {
		n := &pb.Notification{Prefix: path(fmt.Sprintf("/qos/interfaces/interface[interface-id=swp%d]/output/queues/queue[name=%d]/state", i/8, i%8))}
		members := ""
		for _, leaf := range []string{"transmit-pkts", "transmit-octets", "dropped-pkts", "ecn-marked-pkts"} {
			members += fmt.Sprintf(`,%q:"%d"`, leaf, i*i)
			n.Update = append(n.Update, &pb.Update{Path: path(leaf), Val: &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: uint64(i * i)}}})
		}
		if asJSON {
			n.Update = []*pb.Update{{Val: jsonValue([]byte("{" + members[1:] + "}"))}}
		}
		sample = append(sample, n)
	}
	return sample
}

func TestJSONSubtrees(t *testing.T) {
	const counters = `"state": {"counters": {"in-discards": "7", "out-discards": 18446744073709551614}}`
	for name, c := range map[string]struct {
		value string
		known int
		fails bool
	}{
		"key first":         {`{"interface": [{"name": "e1", ` + counters + `}]}`, 2, false},
		"key last":          {`{"interface": [{` + counters + `, "oc:name": "\u00651"}]}`, 2, false},
		"in its own name":   {` {"oc:interfaces": {"oc:interface": [{"name": "e1", ` + counters + `}]}}`, 2, false},
		"long":              {`{"interface": [{"name": "e1", "x": "` + strings.Repeat("x", maxQuickCheck) + `", ` + counters + `}]}`, 2, false},
		"a longer name":     {`{"subinterface": [{"name": "e1", ` + counters + `}]}`, 0, false},
		"cut short":         {`{"interface": [{"name": "e1", ` + counters, 0, true},
		"nested to no end":  {strings.Repeat("[", 16<<20), 0, true},
		"nested very often": {strings.Repeat("[", 9000) + strings.Repeat("0,", 1<<16) + "0" + strings.Repeat("]", 9000), 0, false},
	} {
		var st Store
		n := &pb.Notification{Update: []*pb.Update{{Path: path("/interfaces"), Val: jsonValue([]byte(c.value))}}}
		known, err := st.Apply(n, time.Time{}, time.Time{})
		if known != c.known || (err != nil) != c.fails {
			t.Errorf("%s: %d leaves, and error %v", name, known, err)
		}
		if e := st.ports["e1"][keys{}]; known > 0 && (e.find(discardsIn).number != metrics.Count(7) || e.find(discardsOut).number != metrics.Count(1<<64-2)) {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func BenchmarkStore(b *testing.B) {
	var st Store
	now := time.Now()
	for _, form := range []string{"leaves", "json"} {
		b.Run(form, func(b *testing.B) {
			sample := queueSample(form == "json")
			for b.Loop() {
				for _, n := range sample {
					if known, err := st.Apply(n, now, now); known != 4 || err != nil {
						b.Fatal(known, err)
					}
				}
			}
		})
	}
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			st.Export(new(metrics.Snapshot), now, View{})
		}
	})
}
