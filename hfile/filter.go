package hfile

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/internal/keytable"
	"github.com/gohfile/go-hfile/kv"
)

// A filter is a Bloom filter whose chunks are read when they are needed.
type filter struct {
	kind      bloom.Type
	prefixLen int
	header    bloom.Header
	chunks    []extent
	firstKeys keytable.Table
}

func (r *Reader) loadGeneralFilter(payload []byte) (err error) {
	kind, unknown := bloom.ParseType(string(r.info[InfoBloomType]))
	prefixLen, _ := r.info.Int(InfoBloomPrefixLen)
	if unknown == nil && kind != bloom.None && (kind != bloom.RowPrefix || prefixLen > 0) {
		r.filter, err = r.parseFilter(payload, kind, int(prefixLen))
	}
	return err
}

func (r *Reader) loadDeleteFilter(payload []byte) (err error) {
	r.deleteFilter, err = r.parseFilter(payload, bloom.Row, 0)
	return err
}

// parseFilter returns nil for a filter of an unknown kind. Look-ups are right without it.
func (r *Reader) parseFilter(payload []byte, kind bloom.Type, prefixLen int) (*filter, error) {
	header, rest, err := bloom.ParseHeader(payload)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &filter{kind: kind, prefixLen: prefixLen, header: header}
	rest, err = r.parseRootEntries(rest, header.Chunks, false, func(at extent, bloomKey []byte) error {
		k, ok := f.tableKey(bloomKey)
		if !ok {
			return fmt.Errorf("chunk %d of the Bloom filter has a malformed first key", len(f.chunks))
		}
		f.chunks = append(f.chunks, at)
		f.firstKeys.Append(&k)
		return nil
	})
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("the Bloom filter has more than its %d chunks", header.Chunks)
	}
	f.firstKeys.Finish()
	return f, err
}

// tableKey turns a Bloom key into a cell key that sorts as it does.
func (f *filter) tableKey(bloomKey []byte) (k kv.Key, ok bool) {
	if f.kind == bloom.RowCol {
		ok = k.ParseFlat(bloomKey)
		return k, ok
	}
	return kv.FirstOnRow(bloomKey), len(bloomKey) <= kv.MaxRowLen
}

// probe reports false only if the filter rules the column out.
func (r *Reader) probe(f *filter, row, qualifier []byte) (bool, error) {
	// Chunks are found in byte order, so HBase's filters mislead in a file of any other order.
	if f == nil || r.order != kv.DefaultOrder || len(f.chunks) == 0 || len(row) > kv.MaxRowLen {
		return true, nil
	}
	bloomKey := f.kind.AppendKey(make([]byte, 0, 128), row, qualifier, f.prefixLen)
	k, _ := f.tableKey(bloomKey)
	i := f.firstKeys.Rank(&k, true) - 1
	if i < 0 {
		return false, nil
	}
	at := f.chunks[i]
	if hit := r.metaCache.get(r.id, at.offset); hit != nil && hit.chunk != nil {
		return f.header.MayContain(hit.chunk, bloomKey), nil
	}
	chunk, err := r.readBlock(at, block.BloomChunk, new(blockBuffers))
	if err != nil {
		return false, err
	}
	r.metaCache.put(r.id, at.offset, &cacheEntry{chunk: chunk}, len(chunk))
	return f.header.MayContain(chunk, bloomKey), nil
}

// MayContainRow reports false if the Bloom filter proves that the file has no cell of the row.
func (r *Reader) MayContainRow(row []byte) (bool, error) {
	if r.filter != nil && r.filter.kind == bloom.RowCol {
		return true, nil
	}
	return r.probe(r.filter, row, nil)
}

// MayContainColumn reports false if the Bloom filter proves that the file has no cell of the
// column. The row's family delete markers, which mask the column too, have the empty qualifier.
func (r *Reader) MayContainColumn(row, qualifier []byte) (bool, error) {
	return r.probe(r.filter, row, qualifier)
}

// MayContainFamilyDelete reports false if the file is known to have no DeleteFamily or
// DeleteFamilyVersion marker in the row.
func (r *Reader) MayContainFamilyDelete(row []byte) (bool, error) {
	if count, ok := r.info.Int(InfoFamilyDeletes); ok && count == 0 {
		return false, nil
	}
	if r.deleteFilter == nil {
		return r.MayContainColumn(row, nil)
	}
	return r.probe(r.deleteFilter, row, nil)
}
