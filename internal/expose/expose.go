// Package expose writes a Snapshot as text, outside an HTTP scrape.
package expose

import (
	"io"

	"github.com/roce-exporter/roce_exporter/metrics"
)

// Text writes s in Prometheus's text format.
func Text(w io.Writer, s *metrics.Snapshot) error {
	_, err := s.WriteTo(w)
	return err
}
