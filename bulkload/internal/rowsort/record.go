// Package rowsort sorts records by key, stably, on all cores and within a memory limit.
//
// Records lie back to back in slabs, and only small entries that point at them are sorted. When
// memory is full, they go in order to a temporary file, as a run. The result is read by ranges of
// keys, each on its own goroutine, which merges that part of all runs.
package rowsort

import "encoding/binary"

// A Record is size:u32 keyLen:u16 key body, possibly followed by other records.
type Record []byte

const headerLen = 6

// Begin appends the start of a record. The caller appends the key and the body, and calls Seal.
func Begin(dst []byte, keyLen int) []byte {
	return append(dst, 0, 0, 0, 0, byte(keyLen), byte(keyLen>>8))
}

// Seal makes all of r one record.
func (r Record) Seal() { binary.LittleEndian.PutUint32(r, uint32(len(r))) }

func (r Record) size() int { return int(binary.LittleEndian.Uint32(r)) }

func (r Record) keyEnd() int { return headerLen + int(binary.LittleEndian.Uint16(r[4:])) }

// Key returns the bytes by which the record sorts.
func (r Record) Key() []byte { return r[headerLen:r.keyEnd()] }

// Body returns the rest of the record.
func (r Record) Body() []byte { return r[r.keyEnd():r.size()] }
