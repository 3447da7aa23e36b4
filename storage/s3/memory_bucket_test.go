package s3_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A memoryBucket serves the requests that the Store sends, for the bucket "bucket". Its listings have one page, and
// a part is copied whole.
type memoryBucket struct {
	mu          sync.Mutex
	objects     map[string]memoryObject
	uploads     map[string]*memoryUpload
	uploadCount int
}

type memoryObject struct {
	content  []byte
	metadata http.Header
}

type memoryUpload struct {
	parts    map[int][]byte
	metadata http.Header
}

func newMemoryBucket() *memoryBucket {
	return &memoryBucket{objects: map[string]memoryObject{}, uploads: map[string]*memoryUpload{}}
}

func formatETag(content []byte) string { return fmt.Sprintf(`"%.16x"`, sha256.Sum256(content)) }

func writeError(w http.ResponseWriter, status int, code string) {
	answer(status, "<Error><Code>"+code+"</Code></Error>")(w, nil)
}

func extractMetadata(r *http.Request) http.Header {
	metadata := r.Header.Clone()
	maps.DeleteFunc(metadata, func(name string, _ []string) bool { return !strings.HasPrefix(name, "X-Amz-Meta-") })
	return metadata
}

func (b *memoryBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		writeError(w, http.StatusBadRequest, "IncompleteBody")
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	key, query := strings.TrimPrefix(r.URL.Path, "/bucket/"), r.URL.Query()
	switch {
	case query.Has("list-type"):
		b.list(w, query.Get("prefix"), query.Get("delimiter"))
	case query.Has("uploads"):
		b.uploadCount++
		b.uploads[strconv.Itoa(b.uploadCount)] = &memoryUpload{parts: map[int][]byte{}, metadata: extractMetadata(r)}
		_, _ = fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%d</UploadId></InitiateMultipartUploadResult>", b.uploadCount)
	case query.Has("uploadId"):
		b.serveUpload(w, r, key, body)
	case r.Method == http.MethodPut:
		b.put(w, r, key, memoryObject{body, extractMetadata(r)})
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
		w.WriteHeader(http.StatusNoContent)
	default:
		b.get(w, r, key)
	}
}

func (b *memoryBucket) get(w http.ResponseWriter, r *http.Request, key string) {
	object, exists := b.objects[key]
	if !exists {
		writeError(w, http.StatusNotFound, "NoSuchKey")
		return
	}
	maps.Copy(w.Header(), object.metadata)
	w.Header().Set("ETag", formatETag(object.content))
	http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(object.content))
}

func (b *memoryBucket) put(w http.ResponseWriter, r *http.Request, key string, object memoryObject) (isStored bool) {
	if _, exists := b.objects[key]; exists && r.Header.Get("If-None-Match") != "" {
		writeError(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return false
	}
	b.objects[key] = object
	return true
}

func (b *memoryBucket) serveUpload(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	upload := b.uploads[id]
	switch {
	case upload == nil:
		writeError(w, http.StatusNotFound, "NoSuchUpload")
	case r.Method == http.MethodDelete:
		delete(b.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPut:
		b.putPart(w, r, upload, body)
	default:
		object := memoryObject{metadata: upload.metadata}
		for _, number := range slices.Sorted(maps.Keys(upload.parts)) {
			object.content = append(object.content, upload.parts[number]...)
		}
		if b.put(w, r, key, object) {
			delete(b.uploads, id)
			_, _ = io.WriteString(w, "<CompleteMultipartUploadResult><Bucket>bucket</Bucket></CompleteMultipartUploadResult>")
		}
	}
}

func (b *memoryBucket) putPart(w http.ResponseWriter, r *http.Request, upload *memoryUpload, content []byte) {
	number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
	if source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source")); source != "" {
		object, exists := b.objects[strings.TrimPrefix(source, "bucket/")]
		if !exists {
			writeError(w, http.StatusNotFound, "NoSuchKey")
			return
		}
		content = object.content
	}
	upload.parts[number] = content
	w.Header().Set("ETag", formatETag(content))
	_, _ = fmt.Fprintf(w, "<CopyPartResult><ETag>%s</ETag></CopyPartResult>", formatETag(content))
}

func (b *memoryBucket) list(w http.ResponseWriter, prefix, delimiter string) {
	type entry struct {
		Key, Prefix string `xml:",omitempty"`
		Size        int
	}
	var result struct {
		XMLName                  xml.Name `xml:"ListBucketResult"`
		Contents, CommonPrefixes []entry
	}
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		dir, _, isNested := strings.Cut(rest, "/")
		if matches && isNested && delimiter != "" {
			result.CommonPrefixes = append(result.CommonPrefixes, entry{Prefix: prefix + dir + "/"})
		} else if matches {
			result.Contents = append(result.Contents, entry{Key: key, Size: len(b.objects[key].content)})
		}
	}
	result.CommonPrefixes = slices.Compact(result.CommonPrefixes)
	_ = xml.NewEncoder(w).Encode(result) // the client reports a truncated response
}
