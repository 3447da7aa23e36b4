package storetest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/storage"
)

// CommitFaults replaces a directory in an object store, and fails each write request of that commit in turn.
type CommitFaults struct {
	// Dir is the parent of the directories that are replaced.
	Dir      storage.Path
	Old, New Files
	// SetFault makes the server fail each write request for which shouldFail returns true. Nil ends the faults.
	SetFault func(shouldFail func() bool)
}

func withSuccessMarker(files Files) Files {
	files = maps.Clone(files)
	files[storage.SuccessMarker] = ""
	return files
}

// withoutWorkDir returns the files that readers do not skip.
func withoutWorkDir(files Files) Files {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "_incomplete/") })
	return files
}

// replace writes Old to dir, and then commits New while the selected write requests, counted from 1, fail.
func (c *CommitFaults) replace(t *testing.T, dir storage.Path, shouldFail func(request int64) bool) (requestCount int64, _ error) {
	Put(t, dir, withSuccessMarker(c.Old))
	var count atomic.Int64
	c.SetFault(func() bool { return shouldFail(count.Add(1)) })
	defer c.SetFault(nil)
	sink := Fill(t, dir, nil, true)
	for name, content := range c.New {
		if w, err := sink.Create(t.Context(), name); err == nil { // Commit returns any of these errors
			_, _ = w.Write([]byte(content))
			_ = w.Close()
		}
	}
	err := sink.Commit(t.Context())
	return count.Load(), err
}

// CheckRollback requires a commit with one failed request to leave exactly Old, or to succeed.
func (c *CommitFaults) CheckRollback(t *testing.T) {
	failureCount := 0
	for failing := int64(1); ; failing++ {
		dir := c.Dir.Join(fmt.Sprint("failed/", failing))
		requestCount, err := c.replace(t, dir, func(request int64) bool { return request == failing })
		if err != nil {
			failureCount++
			Want(t, dir, withSuccessMarker(c.Old))
		} else if got := withoutWorkDir(Read(t, dir)); !maps.Equal(got, withSuccessMarker(c.New)) {
			t.Errorf("request %d failed and the commit succeeded, but left %q", failing, slices.Sorted(maps.Keys(got)))
		}
		if requestCount < failing {
			ht.Must(t, err)
			break
		}
	}
	if failureCount < 10 {
		t.Errorf("only %d commits failed", failureCount)
	}
}

// CheckKills fails every request from some point on, which leaves what a killed job does. Old must survive, and
// a directory that is not Old must have no _SUCCESS. It returns the contents that are neither Old nor New.
func (c *CommitFaults) CheckKills(t *testing.T) (partialContents []Files) {
	for firstFailing := int64(1); ; firstFailing++ {
		dir := c.Dir.Join(fmt.Sprint("killed/", firstFailing))
		requestCount, err := c.replace(t, dir, func(request int64) bool { return request >= firstFailing })
		if err == nil || requestCount < firstFailing {
			ht.Must(t, err)
			break
		}
		remaining := Read(t, dir)
		if maps.Equal(withoutWorkDir(remaining), withSuccessMarker(c.Old)) {
			continue
		}
		names := slices.Sorted(maps.Keys(remaining))
		if slices.Contains(names, storage.SuccessMarker) {
			t.Errorf("a kill at request %d left %q", firstFailing, names)
		}
		for oldName, content := range c.Old {
			isCopy := func(name string) bool { return path.Base(name) == path.Base(oldName) && remaining[name] == content }
			if !slices.ContainsFunc(names, isCopy) {
				t.Errorf("a kill at request %d lost %s", firstFailing, oldName)
			}
		}
		_, err = dir.CreateDir(t.Context(), true)
		ht.WantError(t, err, "_incomplete")
		if !maps.Equal(withoutWorkDir(remaining), c.New) {
			partialContents = append(partialContents, remaining)
		}
	}
	if len(partialContents) < 4 {
		t.Errorf("only %d kills left partial content", len(partialContents))
	}
	return partialContents
}
