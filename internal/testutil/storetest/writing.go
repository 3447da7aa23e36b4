package storetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

func checkFile(t *testing.T, dir storage.Path) {
	ctx, p := t.Context(), dir.Join("sub", "file")
	file := startFile(ctx, t, p, "first", false)
	_, err := p.Stat(ctx)
	WantIs(t, err, fs.ErrNotExist)
	ht.Must(t, file.Commit())
	ht.Must(t, file.Abort())

	_, err = p.CreateFile(ctx, false)
	WantIs(t, err, fs.ErrExist)
	_, err = dir.Join("sub").CreateFile(ctx, true)
	ht.WantError(t, err, "not a regular file")
	file = startFile(ctx, t, p, Noise(9<<20), true)
	ht.Must(t, file.Abort())
	ht.WantError(t, file.Commit(), p.String())
	Want(t, dir, Files{"sub/file": "first"})

	ht.Must(t, startFile(ctx, t, p, "second", true).Commit())
	Want(t, dir, Files{"sub/file": "second"})
}

func checkTakenMeanwhile(t *testing.T, dir storage.Path) {
	file, sink := startFile(t.Context(), t, dir.Join("file"), "late", false), Fill(t, dir.Join("out"), Files{"f/late": "late"}, false)
	early := Files{"file": "early", "out/f/early": "early", "out/_SUCCESS": ""}
	Put(t, dir, early)
	WantIs(t, file.Commit(), fs.ErrExist)
	WantIs(t, sink.Commit(t.Context()), fs.ErrExist)
	Want(t, dir, early)
}

func checkCancelled(t *testing.T, dir storage.Path) {
	ctx, cancel := context.WithCancel(t.Context())
	file, sink := startFile(ctx, t, dir.Join("file"), "content", false), Fill(t, dir.Join("out"), Files{"f/a": "1"}, false)
	cancel()
	WantIs(t, sink.Commit(ctx), context.Canceled)
	WantIs(t, file.Commit(), context.Canceled)
	Want(t, dir, Files{})
}

func checkSink(t *testing.T, dir storage.Path) {
	ctx, out := t.Context(), dir.Join("out")
	sink := Fill(t, out, Files{"f/a": "1", "f/b": "2", "g/empty": ""}, false)
	Want(t, out, Files{})
	ht.Must(t, sink.Commit(ctx))
	ht.Must(t, sink.Abort())
	first := Files{"out/f/a": "1", "out/f/b": "2", "out/g/empty": "", "out/_SUCCESS": ""}
	Want(t, dir, first)

	_, err := out.CreateDir(ctx, false)
	WantIs(t, err, fs.ErrExist)
	sink = Fill(t, out, Files{"f/a": "aborted"}, true)
	ht.Must(t, sink.Abort())
	ht.WantError(t, sink.Commit(ctx), out.String())
	Want(t, dir, first)

	ht.Must(t, Fill(t, out, Files{"f/a": "3", "h/c": "4"}, true).Commit(ctx))
	Want(t, dir, Files{"out/f/a": "3", "out/h/c": "4", "out/_SUCCESS": ""})
	ht.Must(t, Fill(t, out, nil, true).Commit(ctx))
	Want(t, dir, Files{"out/_SUCCESS": ""})
}

func checkSinkRefusals(t *testing.T, dir storage.Path) {
	ctx, own := t.Context(), Files{"own/file": "precious"}
	Put(t, dir, own)
	_, err := dir.Join("own").CreateDir(ctx, true)
	ht.WantError(t, err, "nor earlier output")
	_, err = dir.Join("own", "file").CreateDir(ctx, true)
	ht.WantError(t, err, "not a directory")

	sink := Fill(t, dir.Join("out"), Files{"f/a": "1"}, false)
	_, err = sink.Create(ctx, "../escape")
	ht.WantError(t, err, "not a valid name")
	_, err = sink.Create(ctx, "f/a")
	WantIs(t, err, fs.ErrExist)
	unclosed, err := sink.Create(ctx, "f/b")
	ht.Must(t, err)
	defer unclosed.Close()
	ht.WantError(t, sink.Commit(ctx), "not been closed")
	Want(t, dir, own)
}

func checkAdopt(t *testing.T, dir storage.Path) {
	ctx, tasks, out := t.Context(), dir.Join("tasks"), dir.Join("out")
	Put(t, tasks, Files{"1/a b": Noise(100_000), "2/empty": "", "3/loser": "x"})
	sink := Fill(t, out, Files{"f/own": "1"}, false)
	ht.Must(t, sink.Adopt(ctx, tasks.Join("1/a b").Name, "f/a"))
	ht.Must(t, sink.Adopt(ctx, tasks.Join("2/empty").Name, "g/empty"))
	Want(t, out, Files{})
	ht.Must(t, sink.Commit(ctx))
	ht.Must(t, tasks.RemoveAll(ctx))
	Want(t, dir, Files{"out/f/own": "1", "out/f/a": Noise(100_000), "out/g/empty": "", "out/_SUCCESS": ""})

	sink = Fill(t, out, nil, true)
	WantIs(t, sink.Adopt(ctx, tasks.Join("3/loser").Name, "f/b"), fs.ErrNotExist)
	ht.Must(t, sink.Abort())
}

// checkManyOpenFiles writes in turn to more files than a store has connections or uploads.
func checkManyOpenFiles(t *testing.T, dir storage.Path) {
	out := dir.Join("out")
	sink, want, open := Fill(t, out, nil, false), Files{"_SUCCESS": ""}, map[string]io.WriteCloser{}
	for i := range 120 {
		name := fmt.Sprint("f/", i%40)
		if open[name] == nil {
			w, err := sink.Create(t.Context(), name)
			ht.Must(t, err)
			open[name] = w
		}
		_, err := io.WriteString(open[name], Noise(i))
		ht.Must(t, err)
		want[name] += Noise(i)
	}
	for _, w := range open {
		ht.Must(t, w.Close())
	}
	ht.Must(t, sink.Commit(t.Context()))
	Want(t, out, want)
}

func checkLock(t *testing.T, dir storage.Path) {
	lock, err := dir.Lock(t.Context())
	ht.Must(t, err)
	_, err = dir.Lock(t.Context())
	WantIs(t, err, storage.ErrLocked)
	ht.Must(t, errors.Join(lock.Check(t.Context()), lock.Release()))
	lock, err = dir.Lock(t.Context())
	ht.Must(t, err)
	ht.Must(t, lock.Release())
	Want(t, dir, Files{})
}

func checkOutsideRoot(t *testing.T, dir storage.Path) {
	files := Files{"hbase/hbase.version": "8", "data": "a file"}
	Put(t, dir, files)
	_, err := dir.Join("hbase", "new", "out").CreateDir(t.Context(), false)
	WantIs(t, err, storage.ErrUnsafeOutput)
	ht.Must(t, storage.CheckOutsideRoot(t.Context(), dir.Join("data")))
	Want(t, dir, files)
}
