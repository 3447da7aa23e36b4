package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/resolve"
)

// locate returns the Path of a local path or a URL.
func (a *app) locate(ctx context.Context, location string) (storage.Path, error) {
	p, err := a.resolver.Resolve(ctx, location)
	if err == nil && a.wrapStore != nil {
		p.Store = a.wrapStore(p.Store)
	}
	return p, err
}

func (a *app) closeStores() {
	_ = a.resolver.Close() // no output depends on it
}

func (a *app) stat(ctx context.Context, text string) (storage.Entry, error) {
	p, err := a.locate(ctx, text)
	if err != nil {
		return storage.Entry{}, err
	}
	return p.Stat(ctx)
}

func (a *app) exists(ctx context.Context, text string) (bool, error) {
	_, err := a.stat(ctx, text)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// openInput opens an input that is read from start to end, where "-" is stdin, and returns the name
// to use in messages.
func (a *app) openInput(ctx context.Context, text string) (_ io.ReadCloser, name string, _ error) {
	if text == "-" {
		return io.NopCloser(a.stdin), "stdin", a.declareStdin()
	}
	p, err := a.locateInput(ctx, text)
	if err != nil {
		return nil, "", err
	}
	in, err := p.OpenStream(ctx)
	return in, text, err
}

func namesDir(text string) bool { return text != "" && os.IsPathSeparator(text[len(text)-1]) }

// hadoopURL is resolve.AbsoluteURL for Hadoop, which knows S3 only as s3a.
func hadoopURL(text string) string {
	url := resolve.AbsoluteURL(text)
	if rest, ok := strings.CutPrefix(url, "s3://"); ok {
		return "s3a://" + rest
	}
	return url
}
