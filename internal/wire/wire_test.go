package wire

import (
	"encoding/hex"
	"math"
	"testing"
)

func TestVLongAsHadoopWritesIt(t *testing.T) {
	for v, want := range map[int64]string{
		0: "00", 127: "7f", 128: "8f80", 255: "8fff", 256: "8e0100", 65536: "8d010000", 1 << 32: "8b0100000000",
		math.MaxInt64: "887fffffffffffffff", -1: "ff", -112: "90", -113: "8770", -257: "860100",
	} {
		b := AppendVLong(nil, v)
		back, n := VLong(b)
		if hex.EncodeToString(b) != want || back != v || n != len(b) || VLongLen(v) != len(b) {
			t.Errorf("%d: got %x, and back %d in %d bytes; want %s", v, b, back, n, want)
		}
		if _, n := VLong(b[:len(b)-1]); n != 0 {
			t.Errorf("%d: a cut number was accepted", v)
		}
	}
}
