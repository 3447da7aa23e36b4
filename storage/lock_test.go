package storage_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
)

func TestLeaseExcludesOthersUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := storage.LocalPath(t.TempDir())
		holderContext, kill := context.WithCancel(t.Context())
		holder, err := storage.AcquireLease(holderContext, dir, time.Minute)
		ht.Must(t, err)
		time.Sleep(3*time.Minute + time.Second) // out of step with the renewals
		_, err = storage.AcquireLease(t.Context(), dir, time.Minute)
		storetest.WantIs(t, err, storage.ErrLocked)
		ht.Must(t, holder.Check(t.Context()))

		kill()
		successor, err := storage.AcquireLease(t.Context(), dir, time.Minute)
		ht.Must(t, err)
		storetest.WantIs(t, holder.Check(t.Context()), storage.ErrLocked)
		storetest.WantIs(t, holder.Release(), storage.ErrLocked)
		ht.Must(t, successor.Check(t.Context()))
		ht.Must(t, successor.Release())
		storetest.Want(t, dir, storetest.Files{})
	})
}
