package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/storage"
)

// accessFlags name what files need but do not contain.
type accessFlags struct {
	keyFile, dictionaryFile string

	key        block.MasterKey
	dictionary []byte
	cache      *hfile.Cache // for verbs that look rows up
}

func (f *accessFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.keyFile, "key-file", "", "read the AES master key, in hex, from `FILE`. New HFiles and sort files are encrypted; exports, reports, rejects, splits files and --decrypt output are plaintext with mode 0600")
	flags.StringVar(&f.dictionaryFile, "zstd-dictionary", "", "use the ZSTD dictionary in `FILE`")
}

func (f *accessFlags) load() (err error) {
	if f.keyFile != "" {
		if f.key, err = readKey(f.keyFile); err != nil {
			return fmt.Errorf("--key-file: %w", err)
		}
	}
	if f.dictionaryFile != "" {
		if f.dictionary, err = readSmallFile(f.dictionaryFile, 16<<20); err != nil {
			return fmt.Errorf("--zstd-dictionary: %s: %w", f.dictionaryFile, err)
		}
	}
	return nil
}

// loadAccess reads the files that the flags name.
func (a *app) loadAccess() error {
	if err := a.access.load(); err != nil {
		return err
	}
	paths := slices.DeleteFunc([]string{a.access.keyFile, a.access.dictionaryFile}, func(path string) bool { return path == "" })
	return a.guard.AddInputs(paths...)
}

// readKey shows neither the file's content nor its name, in case the key itself was given for it.
func readKey(path string) (block.MasterKey, error) {
	text, err := readSmallFile(path, 4096)
	if err != nil {
		return nil, err
	}
	key, err := hex.AppendDecode(nil, bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	if err != nil {
		return nil, fmt.Errorf("%s must hold the key as hex digits, and nothing else", path)
	}
	return key, block.MasterKey(key).Validate()
}

// readSmallFile leaves the path out of its errors.
func readSmallFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the file: %w", err.(*os.PathError).Err) //nolint:errorlint // as os.Open documents
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err == nil && int64(len(content)) > limit {
		err = fmt.Errorf("the file is larger than the limit of %d bytes", limit)
	}
	return content, err
}

func (f *accessFlags) readerOptions() hfile.ReaderOptions {
	return hfile.ReaderOptions{Cache: f.cache, MasterKey: f.key, Codec: block.CodecOptions{ZstdDictionary: f.dictionary}}
}

// withFile opens an HFile for the time of a call.
func (a *app) withFile(ctx context.Context, path string, cache *hfile.Cache, use func(*hfile.Reader) error) error {
	r, f, err := a.openReader(ctx, path, cache)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(r)
}

func (a *app) openReader(ctx context.Context, path string, cache *hfile.Cache) (*hfile.Reader, io.Closer, error) {
	f, o, err := a.openUnchecked(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	o.Cache = cache
	r, err := hfile.NewReader(f, f.Size(), o)
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return r, f, nil
}

// openUnchecked opens what may be too damaged for withFile.
func (a *app) openUnchecked(ctx context.Context, path string) (storage.File, hfile.ReaderOptions, error) {
	o := a.access.readerOptions()
	o.Path = path
	p, err := a.locateInput(ctx, path)
	if err != nil {
		return nil, o, err
	}
	f, err := p.Open(ctx)
	if err == nil {
		return f, o, nil
	}
	if isDir, _ := a.anyIsDir(ctx, path); isDir && a.isRoot(ctx, path) {
		err = usagef("%s is a root directory, not a file; \"hfile ls %[1]s\" lists what --snapshot and --table can name", path)
	}
	return nil, o, err
}
