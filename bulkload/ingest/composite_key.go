package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gohfile/go-hfile/kv"
)

var defaultKeySeparator = []byte("|")

var errKeysCouldMerge = errors.New("without a key separator, different records could get the same row key")

// appendKey joins the fields that are parts of the row key. The result is empty if they all are.
func (m *mapping) appendKey(key []byte, fields [][]byte) ([]byte, error) {
	separator := m.options.KeySeparator
	if separator == nil {
		separator = defaultKeySeparator
	}
	keyStart, partLength := len(key), 0
	for i, fieldIndex := range m.key {
		part, start := fields[fieldIndex], len(key)
		if part == nil {
			return nil, fmt.Errorf("part %d of the row key has no value", i+1)
		}
		key = append(key, part...)
		partLength += len(part)
		if len(separator) == 0 {
			if err := m.keyLengths.add(i, len(m.key), len(part)); err != nil {
				return nil, err
			}
		} else if i < len(m.key)-1 {
			key = append(key, separator...)
			if bytes.Index(key[start:], separator) < len(part) {
				return nil, fmt.Errorf("%s holds the key separator %s, so different records could get the same row key", kv.Quote(part), kv.Quote(separator))
			}
		}
	}
	if partLength == 0 {
		return key[:keyStart], nil
	}
	return key, nil
}

// keyLengths makes sure that keys without a separator can be taken apart again, which holds while at most one of
// their parts varies in length. It is safe for concurrent use.
type keyLengths struct {
	once sync.Once
	// Both hold a number plus one, so that 0 means none so far.
	firstLengths []atomic.Int64
	varyingPart  atomic.Int64
}

func (k *keyLengths) add(partIndex, partCount, length int) error {
	k.once.Do(func() { k.firstLengths = make([]atomic.Int64, partCount) })
	if setOrCompare(&k.firstLengths[partIndex], int64(length)+1) || setOrCompare(&k.varyingPart, int64(partIndex)+1) {
		return nil
	}
	other := int(k.varyingPart.Load())
	return fmt.Errorf("parts %d and %d of the row key both vary in length: %w", min(other, partIndex+1), max(other, partIndex+1), errKeysCouldMerge)
}

// setOrCompare stores value in a slot that is still 0, and reports whether the slot now holds value.
func setOrCompare(slot *atomic.Int64, value int64) bool {
	if slot.Load() == 0 {
		slot.CompareAndSwap(0, value)
	}
	return slot.Load() == value
}
