package ingest

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/arrow"
	"github.com/gohfile/go-hfile/internal/typed"
)

// KeyFields returns the places in a header of the fields that make the row key, in the key's order.
func KeyFields(header []string, o Options) (key []int, err error) {
	if len(o.Names.RowKey) > 0 {
		names := make([]string, len(header))
		for i, name := range header {
			names[i] = o.Names.normal(name)
		}
		_, key, err = o.Names.fields(names)
		return key, err
	}
	parts := 1
	if o.Schema != nil {
		parts = len(o.Schema.Key)
	}
	for _, f := range typed.Shape(o.Schema, false)[:parts] {
		place := slices.IndexFunc(header, func(name string) bool { return foldName(name) == foldName(f.Name) })
		if key = append(key, place); place < 0 {
			return nil, fmt.Errorf("the input has no field %s for the row key", quote(f.Name))
		}
	}
	return key, nil
}

// RowKeys reads an Arrow stream of just the KeyFields, and lends the row keys that Import would make of them
// to use. It hands on all keys of one batch before it waits for the next.
func RowKeys(stream io.Reader, o Options, use func(keys [][]byte) error) error {
	r, err := arrow.NewReader(stream)
	if err != nil {
		return err
	}
	if o.Schema != nil {
		o.Schema = applyDates(o.Schema, o.Dates)
	}
	m := mapping{options: &o, keyLengths: new(keyLengths)}
	for i, f := range r.Fields() {
		if m.key = append(m.key, i); f.Unreadable != "" {
			return fmt.Errorf("the column %s cannot be imported: %s", quote(f.Name), f.Unreadable)
		}
	}
	if o.Schema != nil && len(m.key) != len(o.Schema.Key) {
		return fmt.Errorf("the key has %d parts, but the input has %d fields", len(o.Schema.Key), len(m.key))
	}
	var batch record.Batch
	var e encoder
	for {
		if err := r.Read(&batch, m.key); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		keys, err := e.rowKeys(&m, &batch)
		if err == nil {
			err = use(keys)
		}
		if err != nil {
			return err
		}
	}
}

func (e *encoder) rowKeys(m *mapping, batch *record.Batch) (keys [][]byte, err error) {
	keys, e.key = make([][]byte, batch.Len), e.key[:0]
	values, nulls := make([]record.Value, len(m.key)), make([]record.NullCursor, len(m.key))
	for f := range nulls {
		nulls[f] = batch.Vectors[f].Nulls
	}
	for i := range keys {
		e.reset()
		for f := range values {
			if values[f] = (record.Value{}); !nulls[f].IsNull(i) {
				values[f] = batch.Vectors[f].Value(i)
			}
		}
		start := len(e.key)
		if s := m.options.Schema; s != nil {
			e.key, err = e.codec.EncodeKey(e.key, s, values)
		} else {
			for f := range values {
				e.fields = append(e.fields, e.text(&values[f]))
			}
			e.key, err = m.appendKey(e.key, e.fields)
		}
		if err != nil {
			return nil, err
		} else if len(e.key) <= start {
			return nil, errors.New("the row key is empty")
		}
		keys[i] = e.key[start:]
	}
	return keys, nil
}
