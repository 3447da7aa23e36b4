package tempfile

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestEncryptedFileRoundTripsAtAnyOffset(t *testing.T) {
	f, err := CreateEncrypted(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer f.Discard()
	random := rand.New(rand.NewPCG(1, 2))
	content := bytes.Repeat([]byte("plaintext"), 100_000)
	for offset := 0; offset < len(content); {
		end := min(len(content), offset+1+random.IntN(400_000))
		if _, err := f.WriteAt(content[offset:end], int64(offset)); err != nil {
			t.Fatal(err)
		}
		offset = end
	}
	for range 100 {
		offset := random.IntN(len(content) - 100)
		got := make([]byte, random.IntN(100))
		if _, err := f.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, content[offset:][:len(got)]) {
			t.Fatalf("offset %d: got %q, %v", offset, got, err)
		}
	}
	stored := make([]byte, len(content))
	if _, err := f.file.ReadAt(stored, 0); err != nil || bytes.Contains(stored, []byte("plaintext")) {
		t.Errorf("the stored bytes contain plaintext, or cannot be read: %v", err)
	}
}
