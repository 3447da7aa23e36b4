package storetest

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func checkNames(t *testing.T, dir storage.Path) {
	files := Files{"a/x": "1", "a.b": "22", "a0": "", "é=r-1,2 +%41?#&": "4444", ".hidden/deep/x": "5"}
	Put(t, dir, files)
	Want(t, dir, files)
	want := []storage.Entry{
		{Name: ".hidden", IsDir: true}, {Name: "a", IsDir: true}, {Name: "a.b", Size: 2}, {Name: "a0"}, {Name: "é=r-1,2 +%41?#&", Size: 4},
	}
	if got, err := dir.List(t.Context()); err != nil || !slices.Equal(got, want) {
		t.Errorf("got the list %v and %v, want %v", got, err, want)
	}
	for _, e := range want {
		if got, err := dir.Join(e.Name).Stat(t.Context()); err != nil || got != e {
			t.Errorf("got %v and %v, want %v", got, err, e)
		}
	}
	if top, err := dir.Store.Stat(t.Context(), "."); err != nil || !top.IsDir {
		t.Errorf("got %v and %v for the top", top, err)
	}
	_, err := dir.Join("a").Open(t.Context())
	ht.WantError(t, err, dir.Join("a").String())
	_, err = dir.Join("a.b").List(t.Context())
	ht.WantError(t, err, dir.Join("a.b").String())
}

func checkMissing(t *testing.T, dir storage.Path) {
	Put(t, dir, Files{"gone-not/x": "1"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, try := range []func(context.Context, string) error{
		func(ctx context.Context, name string) error { _, err := dir.Store.List(ctx, name); return err },
		func(ctx context.Context, name string) error { _, err := dir.Store.Stat(ctx, name); return err },
		func(ctx context.Context, name string) error { _, err := dir.Store.Open(ctx, name); return err },
	} {
		err := try(t.Context(), dir.Join("gone").Name)
		WantIs(t, err, fs.ErrNotExist)
		ht.WantError(t, err, dir.Join("gone").String())
		WantIs(t, try(t.Context(), "../x"), fs.ErrInvalid)
		WantIs(t, try(cancelled, dir.Name), context.Canceled)
	}
}

// checkRanges uses a file of several parts on S3, and of several blocks on HDFS.
func checkRanges(t *testing.T, dir storage.Path) {
	content := Noise(17<<20 + 12345)
	Put(t, dir, Files{"large": content})
	ctx, cancel := context.WithCancel(t.Context())
	file, err := dir.Join("large").Open(ctx)
	cancel()
	ht.Must(t, err)
	defer file.Close()
	size, random := len(content), ht.Random(1)
	ranges := [][2]int{{0, size}, {0, 1}, {511, 2}, {size - 1, 1}, {size - 10, 20}, {size, 1}, {size + 5, 1}, {size - 70000, 70000}, {4<<20 - 1, 2}, {7, 0}}
	for range 40 {
		ranges = append(ranges, [2]int{random.IntN(size), 1 + random.IntN(1<<random.IntN(21))})
	}
	var readers sync.WaitGroup
	for _, r := range ranges {
		readers.Go(func() {
			got, want := make([]byte, r[1]), content[min(r[0], size):min(r[0]+r[1], size)]
			var wantErr error
			if len(want) < len(got) {
				wantErr = io.EOF
			}
			if n, err := file.ReadAt(got, int64(r[0])); string(got[:n]) != want || err != wantErr { //nolint:errorlint // io.EOF must come bare
				t.Errorf("%d bytes at %d: got %d and %v, want the file's %d and %v", r[1], r[0], n, err, len(want), wantErr)
			}
		})
	}
	readers.Wait()
	if _, err := file.ReadAt(make([]byte, 1), -1); err == nil || file.Size() != int64(size) {
		t.Errorf("got the size %d, and %v for a negative offset", file.Size(), err)
	}
}

func checkRemove(t *testing.T, dir storage.Path) {
	Put(t, dir, Files{"a/b/c": "1", "a/d": "2", "ab": "3", "abc": "4"})
	for _, name := range []string{"a", "ab", "never"} {
		ht.Must(t, dir.Join(name).RemoveAll(t.Context()))
		_, err := dir.Join(name).Stat(t.Context())
		WantIs(t, err, fs.ErrNotExist)
	}
	Want(t, dir, Files{"abc": "4"})
}
