package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A refuser notes how often it is asked to sample its queues, and has no path.
type refuser struct {
	pb.UnimplementedGNMIServer
	interval atomic.Int64
}

func (r *refuser) Subscribe(stream pb.GNMI_SubscribeServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	if s := request.GetSubscribe().GetSubscription()[0]; s.GetPath().GetElem()[0].GetName() == "qos" {
		r.interval.Store(int64(s.GetSampleInterval()))
	}
	return status.Error(codes.NotFound, "no such path")
}

func TestHowOftenAGNMISwitchIsAskedToSample(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		keys           string
		served, waited time.Duration
	}{
		{"gnmi: {plaintext: true}", 15 * time.Second, 10 * time.Second},
		{"gnmi: {plaintext: true}, interval: 15s", 7 * time.Second, 7 * time.Second},
		{"gnmi: {plaintext: true, sample_interval: 20s}", 20 * time.Second, 20 * time.Second},
	} {
		server := new(refuser)
		config := "--config.file=" + writeText(t, filepath.Join(t.TempDir(), "config.yml"), fmt.Sprintf(
			"auths: {a: {username: u, password: secret}}\ntargets: [{name: leaf, address: '%s', platform: gnmi, auth: a, %s}]\n", serveGNMI(t, server, nil), c.keys))
		for _, command := range []string{"diagnose", "audit", "top --once", "check"} {
			result := execute(t, "", append(strings.Fields(command), config)...)
			if got := time.Duration(server.interval.Swap(0)); got != c.waited {
				t.Errorf("%s, %s: every %v\n%s", c.keys, command, got, result.stderr)
			}
		}
		startExporter(t, "--no-collector.local", config).probe(t, "leaf")
		if got := time.Duration(server.interval.Load()); got != c.served {
			t.Errorf("%s, served: every %v", c.keys, got)
		}
	}
}
