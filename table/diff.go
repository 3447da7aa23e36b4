package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

// A ChangeKind says how a row differs.
type ChangeKind uint8

// The kinds of change.
const (
	Added ChangeKind = iota
	Removed
	Changed
)

// String returns "added", "removed" or "changed".
func (k ChangeKind) String() string {
	return [...]string{"added", "removed", "changed"}[min(k, Changed)]
}

// A Change is a row that differs. Row is on loan until the next change.
type Change struct {
	Kind ChangeKind
	Row  []byte
}

// Diff yields the rows for which a scan gives other cells in after than in before, in the scan's order.
// It compares a 64-bit digest of each row's keys, values and tags. If both tables come from one Root, a region
// that has the same settings and the same existing files on both sides is not read. A failure is yielded last.
func Diff(ctx context.Context, before, after *Table, s scan.Scan, o ScanOptions) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if s.Now.IsZero() {
			s.Now = time.Now()
		}
		if s.Limit != 0 || before.Order != after.Order {
			yield(Change{}, errors.New("a diff takes no row limit, and needs two tables of one ordering"))
			return
		}
		var sides [2]iter.Seq2[[]byte, error]
		for i, pair := range [][2]*Table{{before, after}, {after, before}} {
			scanner, err := pair[0].Scan(ctx, s, o)
			if err != nil {
				yield(Change{}, err)
				return
			}
			defer scanner.Close()
			regions, err := scanner.selectRegionsToCompare(pair[1])
			if err != nil {
				yield(Change{}, err)
				return
			}
			sides[i] = scanner.digests(regions)
		}
		compare := before.Order.CompareRows
		if s.Reverse {
			compare = func(a, b []byte) int { return before.Order.CompareRows(b, a) }
		}
		diffDigests(sides, compare, yield)
	}
}

// selectRegionsToCompare returns the scan's regions, without those that must give the same rows in other. It
// checks that the files of those exist.
func (s *Scanner) selectRegionsToCompare(other *Table) (regions []int, err error) {
	readsMOBFiles := false
	for i, family := range s.table.Families {
		readsMOBFiles = readsMOBFiles || family.MOB && s.plan.WantsFamily(i) && !s.request.RawMOB
	}
	// Only a snapshot lists the MOB files that its reference cells need.
	if s.table.root != other.root || readsMOBFiles && s.table.Snapshot == "" && other.Snapshot == "" {
		return s.wantedRegions(), nil
	}
	var skipped []Region
	for _, region := range s.wantedRegions() {
		if s.hasIdenticalRegion(region, other) {
			skipped = append(skipped, s.table.Regions[region])
		} else {
			regions = append(regions, region)
		}
	}
	if readsMOBFiles && len(skipped) > 0 {
		if err := s.table.CheckMOBFiles(s.ctx); err != nil {
			return nil, err
		}
	}
	return regions, s.table.CheckFiles(s.ctx, skipped)
}

// hasIdenticalRegion reports whether other has a region with the same range, settings and files.
func (s *Scanner) hasIdenticalRegion(region int, other *Table) bool {
	r := &s.table.Regions[region]
	i, found := slices.BinarySearchFunc(other.Regions, r.Start, func(r Region, start []byte) int { return s.order.CompareRows(r.Start, start) })
	if !found || !bytes.Equal(other.Regions[i].End, r.End) ||
		!slices.EqualFunc(s.table.Families, other.Families, func(a, b Family) bool { return a.Family == b.Family }) {
		return false
	}
	for family, store := range r.Stores {
		if s.plan.WantsFamily(family) && !sameFiles(store.Files, other.Regions[i].Stores[family].Files) {
			return false
		}
	}
	return true
}

func sameFiles(a, b []File) bool {
	surplus := map[fileID]int{}
	for i, f := range slices.Concat(a, b) {
		if key := f.id(); i < len(a) {
			surplus[key]++
		} else if surplus[key]--; surplus[key] < 0 {
			return false
		}
	}
	return len(a) == len(b)
}

// DiffFiles is like Diff, for the cells that two files store, delete markers and old versions included.
func DiffFiles(before, after *hfile.Reader) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if before.Order() != after.Order() {
			yield(Change{}, fmt.Errorf("%s has the %v ordering, but %s has the %v one", before.Path(), before.Order(), after.Path(), after.Order()))
			return
		}
		diffDigests([2]iter.Seq2[[]byte, error]{fileDigests(before), fileDigests(after)}, before.Order().CompareRows, yield)
	}
}

// A digester is an Encoder that makes a record of each row: its length as 2 bytes, the row, a digest of 8.
type digester struct {
	hash    *xxhash.Digest
	pending []byte
}

func (d *digester) AppendCells(dst []byte, cells []kv.Cell) []byte {
	for i := range cells {
		d.add(&cells[i])
	}
	return dst
}

func (d *digester) add(c *kv.Cell) {
	le := binary.LittleEndian
	b := le.AppendUint64(d.pending, uint64(len(c.Qualifier))<<32|uint64(len(c.Value)))
	b = le.AppendUint64(b, uint64(c.Timestamp))
	b = le.AppendUint32(b, uint32(c.Type)<<24|uint32(len(c.Family))<<16|uint32(len(c.Tags)))
	b = append(b, c.Family...)
	b = append(b, c.Qualifier...)
	b = append(b, c.Value...)
	d.pending = append(b, c.Tags...)
	if len(d.pending) > 16<<10 {
		d.flush()
	}
}

func (d *digester) flush() {
	_, _ = d.hash.Write(d.pending) // never fails
	d.pending = d.pending[:0]
}

func (d *digester) AppendRowEnd(dst, row []byte) []byte {
	d.flush()
	dst = d.hash.Sum(append(binary.BigEndian.AppendUint16(dst, uint16(len(row))), row...))
	d.hash.Reset()
	return dst
}

// digests yields a digester's records, many at a time.
func (s *Scanner) digests(regions []int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for c, err := range s.ordered(regions, func() Encoder { return &digester{hash: xxhash.New()} }) {
			if err != nil {
				yield(nil, err)
			} else if !yield(c.data, nil) {
				return
			}
		}
	}
}

func fileDigests(r *hfile.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		d := digester{hash: xxhash.New()}
		var records, row []byte
		started := false
		for c, err := range r.Cells(hfile.IterOptions{}) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !started || string(c.Row) != string(row) {
				if started {
					records = d.AppendRowEnd(records, row)
				}
				row, started = append(row[:0], c.Row...), true
			}
			if d.add(c); len(records) >= chunkSize {
				if !yield(records, nil) {
					return
				}
				records = records[:0]
			}
		}
		if started {
			yield(d.AppendRowEnd(records, row), nil)
		}
	}
}

// A digestCursor is at one record of a side.
type digestCursor struct {
	pull              func() ([]byte, error, bool)
	row, digest, rest []byte // without a digest at the end
	err               error
}

func (c *digestCursor) advance() {
	c.digest = nil
	for len(c.rest) == 0 {
		var more bool
		if c.rest, c.err, more = c.pull(); c.err != nil || !more {
			return
		}
	}
	end := 2 + int(binary.BigEndian.Uint16(c.rest))
	c.row, c.digest, c.rest = c.rest[2:end:end], c.rest[end:end+8], c.rest[end+8:]
}

func diffDigests(sides [2]iter.Seq2[[]byte, error], compare func(a, b []byte) int, yield func(Change, error) bool) {
	var cursors [2]digestCursor
	for i, side := range sides {
		pull, stop := iter.Pull2(side)
		defer stop()
		cursors[i].pull = pull
		cursors[i].advance()
	}
	for before, after := &cursors[0], &cursors[1]; ; {
		order := 0
		switch {
		case before.err != nil || after.err != nil:
			yield(Change{}, errors.Join(before.err, after.err))
			return
		case before.digest == nil && after.digest == nil:
			return
		case before.digest == nil:
			order = 1
		case after.digest == nil:
			order = -1
		default:
			order = compare(before.row, after.row)
		}
		if order < 0 && !yield(Change{Removed, before.row}, nil) || order > 0 && !yield(Change{Added, after.row}, nil) ||
			order == 0 && !bytes.Equal(before.digest, after.digest) && !yield(Change{Changed, after.row}, nil) {
			return
		}
		if order <= 0 {
			before.advance()
		}
		if order >= 0 {
			after.advance()
		}
	}
}
