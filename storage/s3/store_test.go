package s3_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/s3"
)

// A script answers each request with its next step, and the rest with its last.
type script struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func serve(t *testing.T, steps ...http.HandlerFunc) *script {
	s := new(script)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		step := steps[min(len(s.requests), len(steps)-1)]
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		step(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *script) seen(what func(*http.Request) string) (all []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		all = append(all, what(r))
	}
	return all
}

func header(name string) func(*http.Request) string {
	return func(r *http.Request) string { return r.Header.Get(name) }
}

func (s *script) store(t *testing.T, o s3.Options) *s3.Store {
	isolate(t)
	o.Endpoint, o.AccessKeyID, o.SecretAccessKey = s.URL, "id", "secret"
	store, err := s3.New(t.Context(), "s3://bucket/top", o)
	ht.Must(t, err)
	t.Cleanup(func() { ht.Must(t, store.Close()) })
	return store
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(status int, code string, headers ...string) http.HandlerFunc {
	return answer(status, "<Error><Code>"+code+"</Code></Error>", headers...)
}

func object(content, etag string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+etag+`"`)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(content))
	}
}

// breakOff sends the first 1000 bytes of an answer, and then hangs up or falls silent.
func breakOff(step http.HandlerFunc, silently bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		step(whole, r)
		for name := range whole.Header() {
			w.Header().Set(name, whole.Header().Get(name))
		}
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(1000))
		if _ = http.NewResponseController(w).Flush(); silently {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

var content = storetest.Noise(100_000)

func TestReadsGoOnFromWhereTheyBroke(t *testing.T) {
	good := object(content, "1")
	server := serve(t, good, breakOff(good, false), refuse(503, "SlowDown"), breakOff(good, true), good)
	got, err := storage.ReadFile(t.Context(), server.store(t, s3.Options{Timeout: time.Second}), "file", 1<<20)
	ht.Must(t, err)
	ht.WantBytes(t, got, []byte(content))
	want := []string{"bytes=-65536", "bytes=0-99999", "bytes=1000-99999", "bytes=1000-99999", "bytes=2000-99999"}
	if ranges := server.seen(header("Range")); !slices.Equal(ranges, want) {
		t.Errorf("got the ranges %q, want %q", ranges, want)
	}
}

func TestSmallFileTakesOneRequest(t *testing.T) {
	server := serve(t, object("small", "1"), refuse(400, "Unexpected"))
	if got, err := storage.ReadFile(t.Context(), server.store(t, s3.Options{}), "file", 10); string(got) != "small" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestFailedReads(t *testing.T) {
	heedless := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Match")
		object(content, "2")(w, r)
	}
	for want, steps := range map[string][]http.HandlerFunc{
		"changed":          {object(content, "2")},
		"it changed":       {heedless},
		"range of bytes":   {answer(200, content, "ETag", `"1"`, "Content-Length", "100000")},
		"tried 4 times":    {refuse(500, "InternalError")},
		"403":              {refuse(403, "InvalidObjectState")},
		"closed early":     {answer(206, "", "ETag", `"1"`, "Content-Length", "10", "Content-Range", "bytes 0-9/100000")},
		`404 "NoSuchKey"`:  {refuse(404, "NoSuchKey")},
		"key does not exi": {refuse(412, "PreconditionFailed"), refuse(404, "NoSuchKey")},
	} {
		store := serve(t, append([]http.HandlerFunc{object(content, "1")}, steps...)...).store(t, s3.Options{RetryFor: 1})
		file, err := store.Open(t.Context(), "file")
		ht.Must(t, err)
		_, err = file.ReadAt(make([]byte, 10), 0)
		if ht.WantError(t, err, "s3://bucket/top/file", want); strings.Contains(want, "ey") {
			storetest.WantIs(t, err, fs.ErrNotExist)
		}
	}
}

func page(more bool, keys ...string) http.HandlerFunc {
	body := fmt.Sprintf("<ListBucketResult><IsTruncated>%v</IsTruncated><NextContinuationToken>next</NextContinuationToken>", more)
	for _, key := range keys {
		if strings.HasSuffix(key, "/") {
			body += "<CommonPrefixes><Prefix>top/" + key + "</Prefix></CommonPrefixes>"
		} else {
			body += fmt.Sprintf("<Contents><Key>top/%s</Key><Size>%d</Size></Contents>", key, len(key))
		}
	}
	return answer(200, body+"</ListBucketResult>")
}

func TestListingsArePaged(t *testing.T) {
	server := serve(t, page(true, "", "a.b", "a/"), refuse(503, "SlowDown"), page(true, "a/", "b_$folder$"), page(false, "c", "d", "d/"))
	got, err := server.store(t, s3.Options{}).List(t.Context(), ".")
	want := []storage.Entry{{Name: "a", IsDir: true}, {Name: "a.b", Size: 3}, {Name: "c", Size: 1}, {Name: "d", IsDir: true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	starts := server.seen(func(r *http.Request) string { return r.FormValue("continuation-token") + r.FormValue("start-after") })
	if want := []string{"", "next", "top/a/", "nexttop/a/"}; !slices.Equal(starts, want) {
		t.Errorf("the pages started at %q, want %q", starts, want)
	}
	_, err = serve(t, page(true, "a"), refuse(403, "AccessDenied")).store(t, s3.Options{}).List(t.Context(), ".")
	storetest.WantIs(t, err, fs.ErrPermission)
}

func TestStatUnderANarrowPolicy(t *testing.T) {
	denied := refuse(403, "AccessDenied")
	if e, err := serve(t, denied, page(false, "a")).store(t, s3.Options{}).Stat(t.Context(), "."); !e.IsDir {
		t.Errorf("got %v and %v for a directory that can be listed", e, err)
	}
	_, err := serve(t, denied, page(false)).store(t, s3.Options{}).Stat(t.Context(), "file")
	storetest.WantIs(t, err, fs.ErrPermission)
}

func TestFollowsTheBucketToItsRegion(t *testing.T) {
	server := serve(t, refuse(301, "PermanentRedirect", "x-amz-bucket-region", "eu-west-3"), object("", "1"))
	_, err := server.store(t, s3.Options{}).Stat(t.Context(), "file")
	if signed := server.seen(header("Authorization")); err != nil || !strings.Contains(signed[1], "/eu-west-3/s3/") {
		t.Errorf("got %v after requests signed %q", err, signed)
	}
}

func TestAdoptCopiesLargeObjectsInParts(t *testing.T) {
	const size = 6<<30 + 1
	var once sync.Once
	var copied sync.Map
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		step := page(false)
		switch {
		case r.Method == http.MethodHead && r.URL.Path == "/bucket/top/large":
			step = answer(200, "", "Content-Length", fmt.Sprint(int64(size)), "ETag", `"1"`)
		case r.Method == http.MethodHead:
			step = refuse(404, "NoSuchKey")
		case r.Method == http.MethodPost:
			step = answer(200, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case r.Method == http.MethodDelete:
			step = answer(204, "")
		case r.Method == http.MethodPut:
			step = func(w http.ResponseWriter, r *http.Request) {
				copied.Store(r.FormValue("partNumber"), r.Header.Get("x-amz-copy-source-range"))
				answer(200, "<CopyPartResult><ETag>e</ETag></CopyPartResult>")(w, r)
			}
			once.Do(func() { step = refuse(200, "InternalError") })
		}
		step(w, r)
	})
	sink, err := server.store(t, s3.Options{}).CreateDir(t.Context(), "out", false)
	ht.Must(t, err)
	defer sink.Abort()
	ht.Must(t, sink.Adopt(t.Context(), "large", "f/a"))
	for number, next := 1, int64(0); next != size; number++ {
		var first, last int64
		span, _ := copied.Load(fmt.Sprint(number))
		if _, err := fmt.Sscanf(fmt.Sprint(span), "bytes=%d-%d", &first, &last); err != nil || first != next || last-first >= 5<<30 {
			t.Fatalf("part %d is %v, want one that starts at %d", number, span, next)
		}
		next = last + 1
	}
}
