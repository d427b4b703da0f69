// Package cumulus parses a switch's output.
package cumulus

import "github.com/roce-exporter/roce_exporter/parsers"

// Formats lists what the package can read.
func Formats() []parsers.Format { return nil }
