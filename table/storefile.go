package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/storage"
)

// A storeReader gathers the files of one store.
type storeReader struct {
	root     *Root
	problems *problems
	store    Target // without a Name
	dir      string // what lists the files: a family's directory or a manifest
	files    []File
}

func (s *storeReader) fail(err error) {
	s.problems.addf("%s: %w", s.root.source.Locate(s.dir), err)
}

// addFromDir adds a file of s.dir. Its size there says something of the data only if it is an HFile.
func (s *storeReader) addFromDir(ctx context.Context, name string, size int64) {
	f, kind, err := parseFileName(s.store, name)
	switch {
	case err != nil:
		s.fail(err)
		return
	case kind == plainFile:
		f.Size = size
	case kind == referenceFile:
		if s.problems.add(s.root.readReference(ctx, path.Join(s.dir, name), &f)) {
			return
		}
	}
	s.files = append(s.files, f)
}

// isStoreFile tells the entries that a store takes for its own from those that it passes over.
//
// HBase also passes over an empty file with the name of an HFile or a reference, and logs that data
// may be lost. Here it counts, and so is refused as damaged.
func isStoreFile(e storage.Entry) bool {
	if e.IsDir || isHidden(e.Name) {
		return false
	}
	return isHex(e.Name) || storeFilePattern.MatchString(e.Name) || e.Size > 0 && !strings.Contains(e.Name, "-")
}

func (s *storeReader) addListed(ctx context.Context, entries []storage.Entry) {
	for _, e := range entries {
		if isStoreFile(e) {
			s.addFromDir(ctx, e.Name, e.Size)
		}
	}
}

// addPlaceholders adds the files of a version 1 snapshot, which are empty, apart from references.
func (s *storeReader) addPlaceholders(ctx context.Context, entries []storage.Entry) {
	for _, e := range entries {
		if !e.IsDir && !isHidden(e.Name) {
			s.addFromDir(ctx, e.Name, 0)
		}
	}
}

func (s *storeReader) sorted() []File {
	slices.SortFunc(s.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(s.files); i++ {
		if name := s.files[i].Name; name == s.files[i-1].Name {
			s.fail(fmt.Errorf("the file %s is listed twice", name))
		}
	}
	return s.files
}

func (r *Root) readReference(ctx context.Context, name string, f *File) error {
	m, err := readRecord(ctx, r, name, maxRecordSize, parseReference)
	if err != nil {
		return err
	}
	if err := f.setHalf(m); err != nil {
		return r.damaged(name, err)
	}
	return nil
}

// The values of a reference's range.
const (
	topRange    = 0
	bottomRange = 1
)

func parseReference(content []byte) (*pb.Reference, error) {
	m := new(pb.Reference)
	if bytes.HasPrefix(content, []byte(pb.Magic)) {
		return m, pb.UnmarshalMarked(content, m)
	}
	r := wire.NewReader(content) // as before HBase 0.96
	isTop, key := r.Bytes(1), r.VBytes()
	if r.Failed() || len(r.Rest()) > 0 {
		return nil, errors.New("it has the name of a reference, but is none")
	}
	m.SplitKey, m.Range = key, new(int32(topRange))
	if isTop[0] == 0 {
		*m.Range = bottomRange
	}
	return m, nil
}

func (f *File) setHalf(m *pb.Reference) error {
	// The key is the first possible one of its row: length, row, no family, timestamp and type.
	const rowStart, afterRow = 2, 1 + 8 + 1
	key := m.GetSplitKey()
	if len(key) < rowStart+afterRow || int(binary.BigEndian.Uint16(key)) != len(key)-rowStart-afterRow {
		return errors.New("the reference's split key is not the start of a row")
	}
	f.SplitRow = key[rowStart : len(key)-afterRow : len(key)-afterRow]
	switch {
	case m.GetRange() == topRange:
		f.Half = Top
	case m.GetRange() != bottomRange:
		return fmt.Errorf("the reference has the unknown range %d", m.GetRange())
	case len(f.SplitRow) == 0:
		return errors.New("the reference is to the rows below the empty row")
	default:
		f.Half = Bottom
	}
	return nil
}
