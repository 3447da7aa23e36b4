package table_test

import (
	"flag"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/scantest"
)

var corpus = flag.String("corpus", "../testdata/tables", "a `folder` that interop/oracle Tables wrote")

func TestCasesOfALiveHBase(t *testing.T) {
	ht.SkipIfShort(t)
	scantest.CheckCases(t, *corpus)
}

func TestSplitsOfHBase(t *testing.T) { scantest.CheckSplits(t, *corpus) }
