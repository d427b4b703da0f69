package web

import (
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// replyOf returns a reply's headers, and its body cut into families in order of name.
func replyOf(t *testing.T, w *httptest.ResponseRecorder) (http.Header, []string) {
	t.Helper()
	header, body := w.Header(), io.Reader(w.Body)
	if length := header.Get("Content-Length"); length != "" && length != fmt.Sprint(w.Body.Len()) {
		t.Errorf("Content-Length is %s for %d bytes", length, w.Body.Len())
	}
	header.Del("Content-Length")
	var err error
	if header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			t.Fatal(err)
		}
	}
	text, err := io.ReadAll(body)
	if err != nil {
		t.Fatal(err)
	}
	return header, slices.Sorted(strings.SplitSeq(string(text), "# HELP "))
}

func TestExpositionEqualsPromhttp(t *testing.T) {
	snapshot := new(metrics.Snapshot)
	snapshot.Add(metrics.Up, metrics.Count(1), metrics.Labels{})
	for i := range uint64(300) {
		snapshot.Add(metrics.LinkDownEvents, metrics.Count(i*i*i), metrics.Labels{Interface: fmt.Sprintf("\"ü\\\n%03d", i)})
	}
	own := prometheus.NewRegistry()
	own.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "roce_own", Help: "Sorts among the others."}))

	accepts := []string{
		"", "*/*", "text/html", "nonsense;;",
		"application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
		"application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,text/plain;version=1.0.0;escaping=allow-utf-8;q=0.4,text/plain;version=0.0.4;q=0.3",
		"application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited;q=0.7,text/plain;version=0.0.4;q=0.3",
		"application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited;q=0.2,text/plain;version=0.0.4;q=0.3",
	}
	for _, scheme := range []string{"allow-utf-8", "underscores", "dots", "values", "unknown"} {
		accepts = append(accepts, "text/plain;version=0.0.4;escaping="+scheme)
	}
	encodings := [][]string{nil, {"gzip"}, {"identity"}, {"gzip;q=0"}, {"br, gzip"}, {"zstd"}, {"", "gzip"}}

	x := &expositor{logger: slog.New(slog.DiscardHandler)}
	compare := func(url, accept string, encoding []string, e exposition) {
		r := httptest.NewRequest(http.MethodGet, url, nil)
		r.Header = http.Header{"Accept": {accept}, "Accept-Encoding": encoding}
		want, got := httptest.NewRecorder(), httptest.NewRecorder()
		x.general(e).ServeHTTP(want, r)
		x.serve(got, r, e)
		wantHeader, wantBody := replyOf(t, want)
		gotHeader, gotBody := replyOf(t, got)
		if diff := cmp.Diff(wantHeader, gotHeader) + cmp.Diff(wantBody, gotBody); diff != "" || got.Code != want.Code {
			t.Errorf("%s with %v: status %d (-promhttp +ours):\n%s", url, r.Header, got.Code, diff)
		}
	}
	for _, e := range []exposition{{snapshot, nil}, {snapshot, own}, {new(metrics.Snapshot), own}, {new(metrics.Snapshot), nil}} {
		for _, encoding := range encodings {
			compare("/probe?name[]=roce_up", "", encoding, e)
			for _, accept := range accepts {
				compare("/probe", accept, encoding, e)
			}
		}
	}
}
