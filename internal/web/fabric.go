package web

import (
	"net/http"

	"github.com/roce-exporter/roce_exporter/internal/diagnose"
	"github.com/roce-exporter/roce_exporter/internal/drawing"
)

// mostListed bounds the findings, and the blind spots, on the page.
const mostListed = 50

type fabricPage struct {
	frame
	diagnose.Result
	Headline                     string
	Drawing                      drawing.Drawing
	MoreFindings, MoreBlindSpots int
}

func (s *server) fabricPage(w http.ResponseWriter, r *http.Request) {
	result := s.Diagnose(r.Context())
	page := fabricPage{frame: s.frame("Fabric"), Result: result, Headline: result.Headline(), Drawing: drawing.Layout(result.Map)}
	page.Findings, page.MoreFindings = firstFew(result.Findings)
	page.BlindSpots, page.MoreBlindSpots = firstFew(result.BlindSpots)
	if result.Devices == 0 {
		page.Refresh = 3 // the second reading may be on its way
	}
	render(w, "fabric.html", page)
}

func firstFew[T any](all []T) (few []T, more int) {
	return all[:min(len(all), mostListed)], max(len(all)-mostListed, 0)
}
