package web

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"time"

	"github.com/prometheus/common/version"

	"github.com/roce-exporter/roce_exporter/internal/fault"
	"github.com/roce-exporter/roce_exporter/internal/scrape"
)

//go:embed status.html
var statusHTML string

var statusTemplate = template.Must(template.New("status").Funcs(template.FuncMap{
	"cure":  fault.CureOf,
	"round": func(d time.Duration) time.Duration { return d.Round(time.Millisecond) },
}).Parse(statusHTML))

type statusPage struct {
	Version   string
	Simulated bool
	Targets   []*scrape.Target
}

func (s *server) status(w http.ResponseWriter, _ *http.Request) {
	var page bytes.Buffer
	if err := statusTemplate.Execute(&page, statusPage{version.Version, s.Simulated, s.Fleet.Targets()}); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w)
}
