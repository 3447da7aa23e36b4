package kv

import (
	"encoding/binary"
	"fmt"
	"iter"
)

// TagType says what a tag means. Numbers from 64 up are free for applications.
type TagType uint8

// HBase's own tag types.
const (
	TagACL              TagType = 1
	TagVisibility       TagType = 2
	TagVisibilityFormat TagType = 4
	TagMOBReference     TagType = 5 // the cell's value points into a MOB file
	TagMOBTable         TagType = 6 // the table that wrote that MOB file
	TagVisibilityText   TagType = 7
	TagTTL              TagType = 8 // milliseconds, as 8 big-endian bytes
)

// Tags holds the tags of one cell as they are stored: each is a 2-byte length, a type and a value.
type Tags []byte

// Append adds a tag. It fails if the tags would grow past MaxTagsLen.
func (t Tags) Append(typ TagType, value []byte) (Tags, error) {
	if total := len(t) + 3 + len(value); total > MaxTagsLen {
		return t, fmt.Errorf("the tags of one cell take %d bytes; the limit is %d", total, MaxTagsLen)
	}
	t = binary.BigEndian.AppendUint16(t, uint16(1+len(value)))
	return append(append(t, byte(typ)), value...), nil
}

// Cut returns the first tag, as its type followed by its value, and the tags after it. The tag is
// empty if there is none, or if it is malformed.
func (t Tags) Cut() (tag []byte, rest Tags) {
	if len(t) >= 3 {
		if end := 2 + int(binary.BigEndian.Uint16(t)); end > 2 && end <= len(t) {
			return t[2:end:end], t[end:]
		}
	}
	return nil, t
}

// All yields the type and value of each tag.
func (t Tags) All() iter.Seq2[TagType, []byte] {
	return func(yield func(TagType, []byte) bool) {
		for tag, rest := t.Cut(); tag != nil && yield(TagType(tag[0]), tag[1:]); {
			tag, rest = rest.Cut()
		}
	}
}

// Find returns the value of the first tag of a type.
func (t Tags) Find(typ TagType) (value []byte, ok bool) {
	for tag, rest := t.Cut(); tag != nil; tag, rest = rest.Cut() {
		if TagType(tag[0]) == typ {
			return tag[1:], true
		}
	}
	return nil, false
}

// Valid reports whether t consists of whole tags.
func (t Tags) Valid() bool {
	for len(t) > 0 {
		var tag []byte
		if tag, t = t.Cut(); tag == nil {
			return false
		}
	}
	return true
}
