package rowsort

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/gohfile/go-hfile/internal/tempfile"
)

// A run is a sorted list of blocks, which lie anywhere in the temporary file.
type run []runBlock

// A runBlock holds whole records.
type runBlock struct {
	firstKey []byte
	offset   int64
	size     int
	checksum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// find returns the number of blocks that start below a key.
func (r run) find(key []byte) int {
	return sort.Search(len(r), func(i int) bool { return bytes.Compare(r[i].firstKey, key) >= 0 })
}

// A spillFile is the temporary storage that all runs and goroutines share.
type spillFile struct {
	dir string
	end atomic.Int64
	// Blocks go to the plaintext file until encryption is enabled, and then, from the offset encryptedFrom on,
	// to the encrypted one.
	plaintext, encrypted *tempfile.File
	encrypts             bool
	encryptedFrom        int64
}

func (f *spillFile) open() (err error) {
	switch {
	case f.encrypts && f.encrypted == nil:
		f.encryptedFrom = f.end.Load()
		f.encrypted, err = tempfile.CreateEncrypted(f.dir)
	case !f.encrypts && f.plaintext == nil:
		f.plaintext, err = tempfile.Create(f.dir)
	}
	if err != nil {
		return f.describe(err)
	}
	return nil
}

// fileAt returns the file that holds the block at offset.
func (f *spillFile) fileAt(offset int64) *tempfile.File {
	if f.encrypted != nil && offset >= f.encryptedFrom {
		return f.encrypted
	}
	return f.plaintext
}

func (f *spillFile) close() {
	for _, file := range []*tempfile.File{f.plaintext, f.encrypted} {
		if file != nil {
			file.Discard()
		}
	}
}

func (f *spillFile) describe(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%w in %s: %w", ErrTempFile, f.dir, err)
}

// ErrTempFile marks a failure of the temporary file.
var ErrTempFile = errors.New("the temporary file for sorting")

// write stores all records that next gives.
func (f *spillFile) write(ctx context.Context, blockSize int, next func() (Record, error)) (written run, _ error) {
	const keysPerBlock = 16 // bounds the memory that first keys take
	for buf := make([]byte, 0, blockSize); ; {
		r, err := next()
		if err != nil {
			return nil, err
		}
		if len(buf) > 0 && (r == nil || len(buf)+len(r) > blockSize && len(buf) > keysPerBlock*len(r.Key())) {
			b := runBlock{bytes.Clone(Record(buf).Key()), f.end.Add(int64(len(buf))) - int64(len(buf)), len(buf), crc32.Checksum(buf, castagnoli)}
			if _, err := f.fileAt(b.offset).WriteAt(buf, b.offset); err != nil {
				return nil, f.describe(err)
			}
			written, buf = append(written, b), buf[:0]
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
		if r == nil {
			return written, nil
		}
		buf = append(buf, r...)
	}
}

func (f *spillFile) read(buf []byte, b runBlock) ([]byte, error) {
	buf = slices.Grow(buf[:0], b.size)[:b.size]
	if _, err := f.fileAt(b.offset).ReadAt(buf, b.offset); err != nil {
		return nil, f.describe(err)
	}
	if crc32.Checksum(buf, castagnoli) != b.checksum {
		return nil, f.describe(errors.New("it does not hold what was written"))
	}
	return buf, nil
}
