package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func TestInterruptEndsAStalledRead(t *testing.T) {
	file := ht.Write(t, ht.RandomCells(ht.Random(1), 2000, false), hfile.WriterOptions{})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") {
			http.ServeContent(w, r, "", time.Now(), bytes.NewReader(file))
			return
		}
		interrupt()
		select {
		case <-r.Context().Done():
		case <-time.After(20 * time.Second):
			t.Error("the command still waits for the answer")
		}
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret",
		"AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	var stderr strings.Builder
	if status := run(ctx, []string{"cat", "s3://bucket/file"}, nil, io.Discard, &stderr); status == exitOK || ctx.Err() == nil {
		t.Errorf("got the status %d and %q, without an interrupted read", status, stderr.String())
	}
}
