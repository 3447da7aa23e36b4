package storage_test

import (
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
)

func TestLocalKeepsTheContract(t *testing.T) { storetest.Check(t, storage.LocalPath(t.TempDir())) }
