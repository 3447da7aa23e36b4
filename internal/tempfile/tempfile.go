// Package tempfile creates scratch files that only the creating process can read.
package tempfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"os"
	"slices"
	"sync"
)

// A File is a temporary file. It is unlinked at once where the system allows it, so that a killed process
// leaves nothing behind. ReadAt and WriteAt are safe for concurrent use.
type File struct {
	file     *os.File
	unlinked bool
	cipher   cipher.Block // nil for plaintext
}

// Create creates a plaintext file in dir, or in the system's temporary directory if dir is empty.
func Create(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, "_hfile-temp-")
	if err != nil {
		return nil, err
	}
	unlinked := os.Remove(file.Name()) == nil
	return &File{file: file, unlinked: unlinked}, nil
}

// CreateEncrypted is like Create, but encrypts the content with AES-CTR under a random key that exists
// only in memory. Each offset must be written at most once, since it determines the key stream.
func CreateEncrypted(dir string) (*File, error) {
	var key [16]byte
	_, _ = rand.Read(key[:]) // never fails
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	f, err := Create(dir)
	if err != nil {
		return nil, err
	}
	f.cipher = block
	return f, nil
}

var ciphertextBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(b []byte, offset int64) (written int, err error) {
	if f.cipher == nil {
		return f.file.WriteAt(b, offset)
	}
	ciphertext := ciphertextBuffers.Get().(*[256 << 10]byte)
	defer ciphertextBuffers.Put(ciphertext)
	stream := f.newKeyStream(offset)
	for plaintext := range slices.Chunk(b, len(ciphertext)) {
		stream.XORKeyStream(ciphertext[:], plaintext)
		n, err := f.file.WriteAt(ciphertext[:len(plaintext)], offset+int64(written))
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(b []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(b, offset)
	if f.cipher != nil {
		f.newKeyStream(offset).XORKeyStream(b[:n], b[:n])
	}
	return n, err
}

// newKeyStream returns the key stream, positioned at offset.
func (f *File) newKeyStream(offset int64) cipher.Stream {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset)/aes.BlockSize)
	stream := cipher.NewCTR(f.cipher, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:uint64(offset)%aes.BlockSize])
	return stream
}

// Discard closes and removes the file. Errors are ignored, since the content is no longer needed.
func (f *File) Discard() {
	_ = f.file.Close()
	if !f.unlinked {
		_ = os.Remove(f.file.Name())
	}
}
