package hdfs

import (
	"context"
	"net"
	"net/http/httptest"
	"testing"
	"time"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/storetest"
)

func TestWrongServersDoNotHang(t *testing.T) {
	siteConfig(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	ht.Must(t, err)
	defer silent.Close()
	url := "hdfs://" + silent.Addr().String()
	_, err = New(t.Context(), url, Options{Timeout: 50 * time.Millisecond, RetryFor: 1})
	ht.WantError(t, err, url, "timeout")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = New(ctx, url, Options{Timeout: time.Hour})
	storetest.WantIs(t, err, context.DeadlineExceeded)

	web := httptest.NewServer(nil)
	defer web.Close()
	_, err = New(t.Context(), "hdfs://"+web.Listener.Addr().String(), Options{})
	ht.WantError(t, err, "web server")
}
