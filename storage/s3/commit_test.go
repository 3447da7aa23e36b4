package s3_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/s3"
)

// A faultyStore is a Store on a memoryBucket whose selected write requests fail.
type faultyStore struct {
	root       storage.Path
	shouldFail atomic.Pointer[func() bool]
}

// startFaultyStore serves on loopback. With appliesFailedWrites, a failed request takes effect, as when only its
// response is lost.
func startFaultyStore(t *testing.T, appliesFailedWrites bool) *faultyStore {
	bucket, s := newMemoryBucket(), new(faultyStore)
	s.setFault(nil)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		isWrite := r.Method != http.MethodGet && r.Method != http.MethodHead
		if shouldFail := *s.shouldFail.Load(); !isWrite || shouldFail == nil || !shouldFail() {
			bucket.ServeHTTP(w, r)
			return
		}
		if appliesFailedWrites {
			bucket.ServeHTTP(httptest.NewRecorder(), r)
		}
		writeError(w, http.StatusForbidden, "AccessDenied")
	})
	s.root = storage.Path{Store: server.store(t, s3.Options{}), Name: "."}
	return s
}

func (s *faultyStore) setFault(shouldFail func() bool) { s.shouldFail.Store(&shouldFail) }

func (s *faultyStore) newCommitFaults() *storetest.CommitFaults {
	return &storetest.CommitFaults{
		Dir: s.root, SetFault: s.setFault,
		Old: storetest.Files{"f/a": "1", "f/b": "2"}, New: storetest.Files{"f/a": "3", "g/c": "4", "g/d": "5"},
	}
}

func TestCommitRollsBackAfterEachFailedRequest(t *testing.T) {
	for _, appliesFailedWrites := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", appliesFailedWrites), startFaultyStore(t, appliesFailedWrites).newCommitFaults().CheckRollback)
	}
}

func TestKilledCommitKeepsOldOutput(t *testing.T) {
	startFaultyStore(t, false).newCommitFaults().CheckKills(t)
}

func TestConcurrentCommitsNeverMixTheirFiles(t *testing.T) {
	root := startFaultyStore(t, false).root
	for round := range 20 {
		dir := root.Join(fmt.Sprint(round))
		outputs := []storetest.Files{{"f/a": "1", "f/b": "1"}, {"f/a": "2", "f/c": "2"}}
		sinks := []storage.Sink{storetest.Fill(t, dir, outputs[0], false), storetest.Fill(t, dir, outputs[1], false)}
		errs := make([]error, len(sinks))
		var commits sync.WaitGroup
		for i, sink := range sinks {
			commits.Go(func() { errs[i] = sink.Commit(t.Context()) })
		}
		commits.Wait()

		expected := storetest.Files{} // if both jobs have yielded
		if winner := slices.Index(errs, nil); winner >= 0 {
			expected = outputs[winner]
			expected[storage.SuccessMarker] = ""
		}
		if got := storetest.Read(t, dir); !maps.Equal(got, expected) || errs[0] == nil && errs[1] == nil {
			t.Fatalf("round %d: got %v after the results %v", round, got, errs)
		}
	}
}
