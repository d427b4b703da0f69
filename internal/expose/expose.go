// Package expose writes a Snapshot as text, outside an HTTP scrape.
package expose

import (
	"io"

	"github.com/prometheus/common/expfmt"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// Text writes s in Prometheus's text format.
func Text(w io.Writer, s *metrics.Snapshot) error {
	families, err := s.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
