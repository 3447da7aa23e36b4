package block

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/internal/pb"
)

// Errors about the key of an encrypted file.
var (
	ErrKeyMissing = errors.New("the file is encrypted, and no master key was given")
	ErrKeyWrong   = errors.New("the master key is not the one that this file was encrypted with")
)

// A MasterKey is an AES key of 16, 24 or 32 bytes. It encrypts each file's own data key.
type MasterKey []byte

// Format keeps the key out of logs and messages.
func (MasterKey) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "(master key)") }

// Validate reports whether the key has a length that AES accepts.
func (k MasterKey) Validate() error {
	if n := len(k); n != 16 && n != 24 && n != 32 {
		return fmt.Errorf("an AES master key has 16, 24 or 32 bytes, not %d", n)
	}
	return nil
}

// keyHashes are the digests that can check a data key, by their Java names.
var keyHashes = map[string]func() hash.Hash{
	"MD5": md5.New, "SHA": sha1.New, "SHA1": sha1.New, "SHA-1": sha1.New,
	"SHA-224": sha256.New224, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New,
	"SHA-512/224": sha512.New512_224, "SHA-512/256": sha512.New512_256,
	"SHA3-256": func() hash.Hash { return sha3.New256() },
	"SHA3-384": func() hash.Hash { return sha3.New384() },
	"SHA3-512": func() hash.Hash { return sha3.New512() },
}

func keyDigest(name string, key []byte) ([]byte, error) {
	newHash := keyHashes[strings.ToUpper(name)]
	if newHash == nil {
		return nil, Unsupported(fmt.Sprintf("the key digest %+q is not supported", name))
	}
	h := newHash()
	h.Write(key)
	return h.Sum(nil), nil
}

// A Cipher encrypts the blocks of one file with AES-CTR. It is safe for concurrent use.
type Cipher struct {
	aes     cipher.Block
	wrapped []byte
	keyHash string
}

// cipherPrefixSize is that of what precedes the ciphertext: a length byte and the IV.
const cipherPrefixSize = 1 + aes.BlockSize

// NewCipher draws a data key for a new file. keyHash is the Java name of the digest by which a
// reader recognizes the right master key. It defaults to MD5, and must be the cluster's setting.
func NewCipher(master MasterKey, keyHash string) (*Cipher, error) {
	if err := master.Validate(); err != nil {
		return nil, err
	}
	keyHash = cmp.Or(keyHash, pb.Default_WrappedKey_HashAlgorithm)
	key, iv := make([]byte, 16), make([]byte, aes.BlockSize)
	rand.Read(key)
	rand.Read(iv)
	digest, err := keyDigest(keyHash, key)
	if err != nil {
		return nil, err
	}
	return OpenCipher(master, pb.AppendDelimited(nil, &pb.WrappedKey{
		Algorithm: proto.String("AES"), Length: proto.Uint32(uint32(len(key))),
		Data: master.crypt(iv, key), Iv: iv, Hash: digest, HashAlgorithm: &keyHash,
	}))
}

// crypt encrypts or decrypts a data key. The master key must be valid.
func (k MasterKey) crypt(iv, key []byte) []byte {
	b, _ := aes.NewCipher(k)
	out := make([]byte, len(key))
	cipher.NewCTR(b, iv).XORKeyStream(out, key)
	return out
}

// OpenCipher unwraps the data key that a trailer holds.
func OpenCipher(master MasterKey, wrapped []byte) (*Cipher, error) {
	var w pb.WrappedKey
	if _, err := pb.UnmarshalDelimited(wrapped, &w); err != nil {
		return nil, fmt.Errorf("the wrapped data key is malformed: %w", err)
	}
	switch {
	case !strings.EqualFold(w.GetAlgorithm(), "AES"):
		return nil, Unsupported(fmt.Sprintf("the cipher %+q is not supported, only AES", w.GetAlgorithm()))
	case len(w.GetIv()) != aes.BlockSize || len(w.GetData()) != int(w.GetLength()):
		return nil, errors.New("the wrapped data key is malformed: its lengths disagree")
	case len(master) == 0:
		return nil, ErrKeyMissing
	case master.Validate() != nil:
		return nil, fmt.Errorf("%w: %w", ErrKeyWrong, master.Validate())
	}
	key := master.crypt(w.GetIv(), w.GetData())
	digest, err := keyDigest(w.GetHashAlgorithm(), key)
	if err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare(digest, w.GetHash()) == 0 {
		return nil, ErrKeyWrong
	}
	b, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("the wrapped data key is malformed: %w", err)
	}
	return &Cipher{aes: b, wrapped: wrapped, keyHash: w.GetHashAlgorithm()}, nil
}

// WrappedKey returns the data key, encrypted with the master key, as a trailer holds it.
func (c *Cipher) WrappedKey() []byte { return c.wrapped }

// KeyHash returns the name of the digest in the wrapped key.
func (c *Cipher) KeyHash() string { return c.keyHash }

// encrypt works in place on plain text that follows cipherPrefixSize zeros, and returns the length
// of the stored form.
func (c *Cipher) encrypt(stored []byte) int {
	iv, text := stored[1:cipherPrefixSize], stored[cipherPrefixSize:]
	if len(text) == 0 {
		return 1 // an IV length of 0, and nothing more
	}
	stored[0] = aes.BlockSize
	rand.Read(iv)
	cipher.NewCTR(c.aes, iv).XORKeyStream(text, text)
	return len(stored)
}

// Decrypt appends the plain text of a stored payload.
func (c *Cipher) Decrypt(dst, stored []byte) ([]byte, error) {
	if len(stored) == 1 && stored[0] == 0 {
		return dst, nil
	}
	if len(stored) < cipherPrefixSize || stored[0] != aes.BlockSize {
		return dst, errors.New("it does not start with a 16-byte IV")
	}
	iv, text := stored[1:cipherPrefixSize], stored[cipherPrefixSize:]
	dst = slices.Grow(dst, len(text))[:len(dst)+len(text)]
	cipher.NewCTR(c.aes, iv).XORKeyStream(dst[len(dst)-len(text):], text)
	return dst, nil
}
