package filter_test

import (
	"flag"
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/filtertest"
)

var (
	comparisons = flag.String("comparisons", "testdata/comparisons.tsv", "a `file` from the harness's Comparisons")
	spellings   = flag.String("spellings", "testdata/spellings.tsv", "a `file` with the columns scan and filter_text, such as cases.tsv")
)

func TestComparatorsAgreeWithHBase(t *testing.T) { filtertest.CheckComparisons(t, *comparisons) }

func TestTextGivesTheSerializedFilter(t *testing.T) { filtertest.CheckSpellings(t, *spellings) }
