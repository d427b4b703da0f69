package cumulus

import (
	"testing"

	"github.com/roce-exporter/roce_exporter/parsers/internal/formattest"
)

var platform = formattest.Platform{Name: "cumulus", Formats: Formats()}

func TestGolden(t *testing.T) { platform.Golden(t) }

func TestOtherPlatformsAreNotClaimed(t *testing.T) { platform.ClaimsNoOther(t) }

func FuzzFormats(f *testing.F) { platform.Fuzz(f) }
