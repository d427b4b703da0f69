package gnmi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/roce-exporter/roce_exporter/internal/failure"
	"github.com/roce-exporter/roce_exporter/internal/transport/gnmi/flat"
	"github.com/roce-exporter/roce_exporter/metrics"
	"github.com/roce-exporter/roce_exporter/parsers"
	"github.com/roce-exporter/roce_exporter/parsers/internal/scan"
)

// A form is a way to write notifications down. Its decode keeps what came before an error.
type form struct {
	name, command string
	sign          *regexp.Regexp
	decode        func(text string) ([]*pb.Notification, error)
}

var forms = sync.OnceValue(func() []form {
	return []form{
		{"gnmi-flat", "gnmic get --format flat --path PATH", regexp.MustCompile(`(?m)^ *(?:/?[\w:-]+(?:/[\w:-]*)*\[[\w-]+=.*\]\S*|/?(?:[\w-]+:)?system/\S+): \S`), decodeFlat},
		{"gnmi-json", "gnmic get --path PATH", regexp.MustCompile(`"timestamp": *"?\d{18,19}\b|"Ethernet[\d/]+:\d+": *\{\s*"(?:PFC_WD|SAI)_`), decodeJSON},
		{"gnmi-text", "gnmic get --format prototext --path PATH", regexp.MustCompile(`(?m)^ *(?:notification|update):? *[<{]\s+timestamp: +\d`), decodeText},
	}
})

// Formats returns the formats of saved gNMI replies. A capture is in the flat one.
func Formats() (formats []parsers.Format) {
	for _, f := range forms() {
		formats = append(formats, parsers.Format{
			Name: f.name, Command: f.command,
			Detect: func(in parsers.Input) bool { return f.sign.MatchString(in.Text) },
			Parse:  f.parse,
		})
	}
	return formats
}

// saved is what all the sections of one device say. One may explain another's
// values, or replace them with later ones, so they are exported together, once.
type saved struct {
	Store
	exported *metrics.Snapshot
}

func (f form) parse(in parsers.Input, s *metrics.Snapshot) error {
	var own Store
	known, err := f.apply(&own, in.Text)
	if known == 0 && err == nil {
		return scan.Missing("path that is read", in.Text)
	}
	all := parsers.Once(in, func(in parsers.Input) *saved {
		all := new(saved)
		for _, section := range in.All {
			for _, other := range forms() {
				if other.sign.MatchString(section.Text) {
					_, _ = other.apply(&all.Store, section.Text) // each section reports its own faults
				}
			}
		}
		return all
	})
	if !f.sign.MatchString(in.Text) { // the user named the format
		all = &saved{Store: own}
	}
	if all.exported != s {
		all.exported = s
		all.Export(s, time.Time{}, View{Classes: in.Classes})
		if all.ports[""] != nil {
			all.Identify(s)
		}
	}
	return err
}

func (f form) apply(st *Store, text string) (known int, err error) {
	var problems failure.List
	notifications, err := f.decode(text)
	problems.Add(err)
	for _, n := range notifications {
		count, err := st.Apply(fromSONiC(n), time.Time{}, time.Time{})
		known += count
		problems.Add(err)
	}
	return known, problems.Err()
}

func jsonValue(data []byte) *pb.TypedValue {
	return &pb.TypedValue{Value: &pb.TypedValue_JsonVal{JsonVal: data}}
}

// decodeFlat leaves out a line that a terminal has wrapped: one of the longest, followed by something that is no path.
func decodeFlat(text string) (_ []*pb.Notification, err error) {
	n, lines := new(pb.Notification), strings.Split(text+"\n", "\n")
	width := len(slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) }))
	for i, line := range lines[:len(lines)-1] {
		if next := strings.TrimSpace(lines[i+1]); len(line) == width && strings.Contains(line, "/") && next != "" && !strings.Contains(next, "/") {
			err = fmt.Errorf("a line seems to be wrapped before %.40q, and is left out; redirect the output to a file", next)
			continue
		}
		path, rest := flat.Cut(strings.TrimSpace(line))
		value := jsonValue([]byte(rest))
		switch {
		case rest == "":
			continue
		case rest[0] == '{':
			var object json.RawMessage
			if json.NewDecoder(strings.NewReader(rest)).Decode(&object) == nil {
				value = jsonValue(object) // without a remark that follows it
			}
		case !json.Valid([]byte(rest)) || rest == "true" || rest == "false":
			value = &pb.TypedValue{Value: &pb.TypedValue_StringVal{StringVal: rest}}
		}
		n.Update = append(n.Update, &pb.Update{Path: path, Val: value})
	}
	return []*pb.Notification{n}, err
}

// A message is a response as protobuf's JSON, or a notification as gnmic prints it.
type message struct {
	Update       json.RawMessage
	Notification []json.RawMessage

	Prefix  string
	Deletes []string
	Updates []struct {
		Path   string
		Value  json.RawMessage
		Values map[string]json.RawMessage
	}
}

func decodeJSON(text string) (all []*pb.Notification, err error) {
	in := json.NewDecoder(strings.NewReader(text[max(strings.IndexAny(text, "[{"), 0):]))
	for {
		var document json.RawMessage
		if err := in.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, fmt.Errorf("the JSON is cut short or damaged: %w", err)
		}
		var list []json.RawMessage
		if json.Unmarshal(document, &list) != nil {
			list = []json.RawMessage{document}
		}
		for _, raw := range list {
			more, err := decodeMessage(raw)
			if all = append(all, more...); err != nil {
				return all, fmt.Errorf("not a gNMI message: %w", err)
			}
		}
	}
}

func decodeMessage(raw json.RawMessage) (all []*pb.Notification, err error) {
	var m message
	if err := json.Unmarshal(raw, &m); err != nil {
		return nil, err
	}
	if m.Update != nil {
		m.Notification = append(m.Notification, m.Update)
	}
	for _, data := range m.Notification {
		n := new(pb.Notification)
		if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, n); err != nil {
			return all, err
		}
		all = append(all, n)
	}
	if all != nil {
		return all, nil
	}
	n := new(pb.Notification)
	n.Prefix, _ = flat.Cut(m.Prefix)
	for _, text := range m.Deletes {
		path, _ := flat.Cut(text)
		n.Delete = append(n.Delete, path)
	}
	for _, u := range m.Updates {
		path, _ := flat.Cut(u.Path)
		for _, value := range u.Values {
			u.Value = value
		}
		n.Update = append(n.Update, &pb.Update{Path: path, Val: jsonValue(u.Value)})
	}
	if m.Updates == nil && m.Deletes == nil { // it may be a value of SONiC's, saved without its path
		n.Update = []*pb.Update{{Path: &pb.Path{Elem: []*pb.PathElem{{Name: "COUNTERS"}, {}}}, Val: jsonValue(raw)}}
	}
	return []*pb.Notification{n}, nil
}

func decodeText(text string) ([]*pb.Notification, error) {
	if _, reply, ok := strings.Cut(text, "== getResponse:"); ok {
		text = reply
	}
	var reply pb.GetResponse
	if err := prototext.Unmarshal([]byte(text), &reply); err != nil {
		return nil, fmt.Errorf("not a whole reply to Get; save a subscription as JSON: %w", err)
	}
	return reply.GetNotification(), nil
}

// fromSONiC rewrites the replies of SONiC's COUNTERS_DB. A value there is the hash
// of the port in its path, or holds hashes under names such as Ethernet0:3.
func fromSONiC(n *pb.Notification) *pb.Notification {
	var hashes []*pb.Update
	add := func(name string, hash []byte) {
		port, index, _ := strings.Cut(name, ":")
		if !strings.Contains(index, ":") { // PORT:N:periodic reads 0 from each clear until the next poll
			e := &pb.PathElem{Name: "sonic", Key: map[string]string{"name": port, "index": index}}
			hashes = append(hashes, &pb.Update{Path: &pb.Path{Elem: []*pb.PathElem{e}}, Val: jsonValue(hash)})
		}
	}
	for _, u := range n.GetUpdate() {
		path := u.GetPath().GetElem()
		if len(path) < 2 || path[0].GetName() != "COUNTERS" && path[0].GetName() != "PERIODIC_WATERMARKS" {
			return n
		}
		var members map[string]json.RawMessage
		_ = json.Unmarshal(flat.JSON(u.GetVal()), &members) // what is no object has no known leaf
		whole := false
		for name, member := range members {
			if member[0] == '{' {
				add(name, member)
			} else {
				whole = true
			}
		}
		if whole && path[1].GetName() != "" {
			add(path[1].GetName(), flat.JSON(u.GetVal()))
		}
	}
	if hashes == nil {
		return n
	}
	return &pb.Notification{Update: hashes}
}
