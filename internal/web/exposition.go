package web

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync"

	"github.com/klauspost/compress/gzip" // twice as fast as the standard one
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// An exposition is the content of one scrape.
type exposition struct {
	snapshot *metrics.Snapshot
	own      prometheus.Gatherer // may be nil; it shares no family with the snapshot
}

// An expositor answers scrapes. What scrapers ask by default, which is text with
// or without gzip, it writes straight from the Snapshot, because promhttp would
// take more CPU than reading the device does. All else it leaves to promhttp.
type expositor struct {
	logger      *slog.Logger
	compressors sync.Pool // of *gzip.Writer
	bodies      sync.Pool // of *bytes.Buffer
}

func (x *expositor) serve(w http.ResponseWriter, r *http.Request, e exposition) {
	format, encoding := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...), r.Header.Get("Accept-Encoding")
	// Of the schemes for escaping names, only that for dots changes ours.
	if format.FormatType() != expfmt.TypeTextPlain || format.ToEscapingScheme() == model.DotsEscaping ||
		encoding != "" && encoding != "gzip" || len(r.Header.Values("Accept-Encoding")) > 1 || r.URL.Query().Has("name[]") {
		x.general(e).ServeHTTP(w, r)
		return
	}

	w.Header()["Vary"] = []string{"Accept", "Accept-Encoding"}
	w.Header().Set("Content-Type", string(format))
	if encoding == "" {
		x.writeText(w, e)
		return
	}
	body := x.compress(e)
	defer x.bodies.Put(body)
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	_, _ = body.WriteTo(w) // fails only if the client has gone
}

func (x *expositor) general(e exposition) http.Handler {
	var gatherer prometheus.Gatherer = e.snapshot
	if e.own != nil {
		gatherer = prometheus.Gatherers{e.snapshot, e.own}
	}
	return promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      slog.NewLogLogger(x.logger.Handler(), slog.LevelDebug),
	})
}

// compress fills a buffer, so that a slow client holds on to that and not to the
// megabyte that a compressor takes.
func (x *expositor) compress(e exposition) *bytes.Buffer {
	body, ok := x.bodies.Get().(*bytes.Buffer)
	if !ok {
		body = new(bytes.Buffer)
	}
	compressor, ok := x.compressors.Get().(*gzip.Writer)
	if !ok {
		compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on a bad level
	}
	defer x.compressors.Put(compressor)
	body.Reset()
	compressor.Reset(body)
	x.writeText(compressor, e)
	_ = compressor.Close() // a buffer takes every write
	return body
}

func (x *expositor) writeText(w io.Writer, e exposition) {
	if e.own != nil {
		families, err := e.own.Gather()
		if err != nil {
			x.logger.Debug("gathering the exporter's own metrics", "err", err)
		}
		for _, family := range families {
			if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
				x.logger.Debug("writing the exporter's own metrics", "err", err)
			}
		}
	}
	_, _ = e.snapshot.WriteTo(w) // fails only if the client has gone
}
