package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/internal/remote"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string][2]string{
		"s3a://bucket":           {"s3a://bucket", "s3a://bucket/x/y"},
		"s3a://bucket//a/%41?@/": {"s3a://bucket/a/%41?@", "s3a://bucket/a/%41?@/x/y"},
		"hdfs:///":               {"hdfs:///", "hdfs:///x/y"},
		"HDFS://[::1]:8020/../a": {"HDFS://[::1]:8020/a", "HDFS://[::1]:8020/a/x/y"},
	} {
		top, err := remote.ParseURL(url, "s3a", "hdfs")
		if got := [2]string{top.Locate("."), top.Locate("x/y")}; err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", url, got, err, want)
		}
	}
	for _, url := range []string{"s3a://id:hush@bucket", "s3a://id:hush/more@bucket/x", "hdfs://hush@host", "ftp://hush", "hush"} {
		if _, err := remote.ParseURL(url, "s3a", "hdfs"); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got the error %v", url, err)
		}
	}
}

func TestRetriesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock is simulated
		var r remote.Retrier
		run := func(ctx context.Context, failure error) (attempts int, took time.Duration, err error) {
			start := time.Now()
			err = r.Do(ctx, func() error { attempts++; return failure })
			return attempts, time.Since(start), err
		}
		refused := remote.Transient(&net.OpError{Op: "dial", Err: errors.New("refused")})
		if attempts, _, _ := run(t.Context(), refused); attempts != 4 {
			t.Errorf("an address that never answered got %d attempts", attempts)
		}
		if attempts, _, _ := run(t.Context(), fs.ErrPermission); attempts != 1 {
			t.Errorf("a lasting error got %d attempts", attempts)
		}
		attempts, took, err := run(t.Context(), refused)
		if ht.WantError(t, err, "refused", "tried"); attempts > 40 || took < time.Minute || took > 70*time.Second {
			t.Errorf("a server that went away got %d attempts in %v", attempts, took)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, _, err = run(ctx, remote.Advanced(refused))
		storetest.WantIs(t, err, context.DeadlineExceeded)
	})
}

func TestLargeReadsShareTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 20 << 20
		var waiting atomic.Int32
		f := remote.NewFile(t.Context(), "url", size, nil, new(remote.Retrier), func(ctx context.Context, _ []byte, _ int64) (int, error) {
			waiting.Add(1)
			<-ctx.Done()
			return 0, io.EOF
		})
		go func() {
			_, err := f.ReadAt(make([]byte, size), 0)
			storetest.WantIs(t, err, fs.ErrClosed)
		}()
		if synctest.Wait(); waiting.Load() != 3 {
			t.Errorf("%d parts are fetched at once, want 3", waiting.Load())
		}
		ht.Must(t, f.Close())
	})
}

// A countingStage counts the bytes that it is sent.
type countingStage struct {
	sent      atomic.Int64
	failure   error
	published bool
}

func (s *countingStage) Start(string) remote.Upload                { return s }
func (*countingStage) PartSize(int) int64                          { return 1 << 20 }
func (*countingStage) Adopt(context.Context, string, string) error { return nil }
func (*countingStage) Discard(context.Context) error               { return nil }
func (s *countingStage) Publish(context.Context) error             { s.published = true; return nil }

func (s *countingStage) Send(_ context.Context, part *remote.Part) error {
	n, err := io.Copy(io.Discard, part.From(0))
	s.sent.Add(n)
	return errors.Join(err, s.failure)
}

func TestOpenFilesTakeNoMemory(t *testing.T) {
	ht.SkipIfShort(t)
	const files, size = 200, 128 << 10
	stage, dir, content := new(countingStage), t.TempDir(), make([]byte, size)
	sink := remote.NewSink(storage.LocalPath("url"), remote.NewSpool(dir), stage)
	var before, after runtime.MemStats
	var open []io.Closer
	runtime.ReadMemStats(&before)
	for i := range files {
		w, err := sink.Create(t.Context(), fmt.Sprint(i))
		ht.Must(t, err)
		_, err = w.Write(content)
		ht.Must(t, err)
		open = append(open, w)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > files*size/20 {
		t.Errorf("%d open files took %d bytes", files, after.TotalAlloc-before.TotalAlloc)
	}
	for _, w := range open {
		ht.Must(t, w.Close())
	}
	ht.Must(t, sink.Commit(t.Context()))
	if left, _ := os.ReadDir(dir); stage.sent.Load() != files*size || len(left) > 0 {
		t.Errorf("%d bytes were sent, and %d temporary files are left", stage.sent.Load(), len(left))
	}
}

func TestFailedPartFailsTheCommit(t *testing.T) {
	for want, dir := range map[string]string{"quota": t.TempDir(), "temporary file": filepath.Join(t.TempDir(), "missing")} {
		stage := &countingStage{failure: errors.New("quota")}
		file := remote.NewPendingFile(t.Context(), storage.LocalPath("url"), remote.NewSpool(dir), stage)
		_, _ = file.Write([]byte("content")) // Commit must not depend on the caller's care
		if ht.WantError(t, file.Commit(), "url", want); stage.published {
			t.Error("the file was published")
		}
	}
}
