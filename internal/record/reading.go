package record

import (
	"fmt"
	"math"
)

// A batch is full at either of these.
const (
	BatchRecords = 4096
	BatchBytes   = 1 << 20
)

// SecondsPerDay turns a date into a Time.
const SecondsPerDay = 24 * 60 * 60

// Full reports whether the batch is large enough to hand on.
func (b *Batch) Full() bool { return b.Len >= BatchRecords || b.dataSize() >= BatchBytes }

func (b *Batch) dataSize() (size int) {
	for i := range b.Vectors {
		size += len(b.Vectors[i].Data) + 8*b.Len
	}
	return size
}

// Check reports whether the batch is whole, and small enough for its offsets.
func (b *Batch) Check() error {
	for i := range b.Vectors {
		if v := &b.Vectors[i]; v.Len() != b.Len {
			return fmt.Errorf("a column has %d values for %d records", v.Len(), b.Len)
		} else if len(v.Data) >= math.MaxInt32 {
			return fmt.Errorf("%d neighbouring values of one column exceed the limit of 2 GiB", b.Len)
		}
	}
	return nil
}

// ResetTo is like Reset, for the fields that have these indexes.
func (b *Batch) ResetTo(fields []Field, indexes []int) {
	chosen := make([]Field, len(indexes))
	for i, index := range indexes {
		chosen[i] = fields[index]
	}
	b.Reset(chosen)
}

// AppendUnscaled appends a Decimal from a big-endian integer and a scale, with the help of scratch. It
// panics for one beyond MaxDigits, and so needs a Guard.
func (v *Vector) AppendUnscaled(scratch *Number, bigEndian []byte, scale int) {
	if !scratch.SetBytes(bigEndian, scale) {
		panic(fmt.Sprintf("a decimal exceeds the limit of %d digits", MaxDigits))
	}
	v.Data = scratch.AppendText(v.Data)
	v.EndBytes()
}

// Guard is deferred around the libraries for Arrow and Parquet, which panic on some damaged input. It
// turns that into an error.
func Guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}
