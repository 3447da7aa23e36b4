//go:build interop

package interop

import (
	"path/filepath"
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/filtertest"
)

func TestComparatorsGiveHBasesVerdicts(t *testing.T) {
	filtertest.CheckComparisons(t, filepath.Join(generate(t, "Comparisons", "10000"), "comparisons.tsv"))
}
