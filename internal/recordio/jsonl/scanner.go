package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gohfile/go-hfile/internal/record"
)

// A Scanner takes lines apart. The zero Scanner is ready to use.
type Scanner struct {
	decoder jsontext.Decoder
	line    bytes.Buffer
	scratch []byte
}

// Scan hands each member of the object on a line to visit. Names and values last until the next Scan. A
// string is a Literal, a number a Decimal, and an array or an object is its JSON as Text. It is up to visit
// to refuse a name that comes twice.
func (s *Scanner) Scan(line []byte, visit func(name []byte, v record.Value) error) error {
	s.line, s.scratch = *bytes.NewBuffer(line), s.scratch[:0]
	d := &s.decoder
	d.Reset(&s.line, jsontext.AllowDuplicateNames(true))
	if start, err := d.ReadToken(); err != nil {
		return malformed(err)
	} else if start.Kind() != '{' {
		return errors.New("the line is not a JSON object; JSON Lines has one object on each line, and no array around them")
	}
	for d.PeekKind() != '}' {
		name, err := s.read(line)
		if err != nil {
			return err
		}
		value, err := s.read(line)
		if err == nil {
			err = visit(name.Bytes, value)
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return malformed(err)
	}
	if len(bytes.TrimSpace(line[d.InputOffset():])) > 0 {
		return errors.New("something follows the JSON object on this line")
	}
	return nil
}

func (s *Scanner) read(line []byte) (record.Value, error) {
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return record.Value{}, malformed(err)
	}
	end := int(s.decoder.InputOffset())
	text := line[end-len(raw) : end] // since raw is spoilt by the next read
	switch text[0] {
	case 'n':
		return record.Value{}, nil
	case 't', 'f':
		return record.BoolValue(text[0] == 't'), nil
	case '{', '[':
		return record.Value{Kind: record.Text, Bytes: text}, nil
	case '"':
		if bytes.IndexByte(text, '\\') < 0 {
			return record.Value{Kind: record.Literal, Bytes: text[1 : len(text)-1]}, nil
		}
		start := len(s.scratch)
		s.scratch, err = jsontext.AppendUnquote(s.scratch, text)
		return record.Value{Kind: record.Literal, Bytes: s.scratch[start:]}, err
	}
	return record.Value{Kind: record.Decimal, Bytes: text}, nil
}

func malformed(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the JSON object does not end on this line; JSON Lines has one whole object on each")
	}
	return fmt.Errorf("the line is not valid JSON: %w", err)
}
