package table_test

import (
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/tabletest"
)

func TestRegionsAndFilesAreHBases(t *testing.T) { tabletest.CheckRegions(t, *corpus) }
