package schema

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/internal/coding"
	"github.com/gohfile/go-hfile/internal/lines"
	"github.com/gohfile/go-hfile/kv"
)

const maxLineLen = 256 << 10

// Parse reads a schema file, and calls it name in errors. Each line is one of
//
//	key NAME TYPE [OPTION...]
//	column NAME FAMILY:QUALIFIER TYPE [OPTION...]
//	timestamp NAME
//	salt [BUCKETS]
//	phoenix [QUALIFIER_BYTES]
//	strict
//	ignore FAMILY[:QUALIFIER]
//
// and a word that starts with # starts a comment.
func Parse(r io.Reader, name string) (*Schema, error) {
	s := new(parser)
	for in := lines.NewReader(r, name, maxLineLen); ; {
		line, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for part := range strings.SplitSeq(string(line), "\r") { // or a comment would hide the lines after a lone CR
			if err := s.addLine(part); err != nil {
				return nil, in.Locate(err)
			}
		}
	}
	if s.sizeAssumed && !s.hasNumbered && len(s.Columns) > 0 { // such a table has another empty cell
		s.QualifierBytes = 0
	}
	if err := s.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &s.Schema, nil
}

type parser struct {
	Schema
	sizeAssumed bool // the line "phoenix" has no number
	hasNumbered bool
}

func splitWords(line string) []string {
	words := strings.Fields(line)
	if i := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); i >= 0 {
		words = words[:i]
	}
	return strings.Fields(spacedNumbers.ReplaceAllStringFunc(strings.Join(words, " "), func(numbers string) string {
		return strings.ReplaceAll(numbers, " ", "")
	}))
}

// spacedNumbers are those of a type, as in "decimal (10, 2)".
var spacedNumbers = regexp.MustCompile(` ?\( ?\d+ ?(, ?\d+ ?)?\)`)

func (s *parser) addLine(line string) (err error) {
	words := splitWords(line)
	if len(words) == 0 {
		return nil
	}
	switch keyword, rest := strings.ToLower(words[0]), words[1:]; {
	case len(s.Key)+len(s.Columns) > MaxFields || len(s.Ignored) > MaxFields:
		return errTooManyFields
	case keyword == "key" && len(rest) >= 2:
		f, err := parseField(rest[0], rest[1], rest[2:])
		s.Key = append(s.Key, f)
		return err
	case keyword == "column" && len(rest) >= 3:
		f, err := parseField(rest[0], rest[2], rest[3:])
		if err == nil {
			f.Family, f.Qualifier, err = s.parsePlace(rest[1])
		}
		s.Columns = append(s.Columns, f)
		return err
	case keyword == "timestamp" && len(rest) == 1 && s.Timestamp == "":
		s.Timestamp, err = unescape(rest[0])
	case keyword == "salt" && len(rest) <= 1 && s.Salt == 0:
		s.Salt, err = optionalNumber(rest, UnknownSalt, 1, 256)
	case keyword == "phoenix" && len(rest) <= 1 && !s.Phoenix && len(s.Columns) == 0:
		s.Phoenix, s.sizeAssumed = true, len(rest) == 0
		s.QualifierBytes, err = optionalNumber(rest, 2, 0, 4)
	case keyword == "strict" && len(rest) == 0:
		s.Strict = true
	case keyword == "ignore" && len(rest) == 1:
		return s.addIgnored(rest[0])
	default:
		return fmt.Errorf(`cannot read %s: want "key NAME TYPE", "column NAME FAMILY:QUALIFIER TYPE" or "ignore FAMILY[:QUALIFIER]", `+
			`or once "strict", "timestamp NAME", "salt BUCKETS" or, before the columns, "phoenix"`, kv.Quote([]byte(line)))
	}
	return err
}

func (s *parser) addIgnored(word string) (err error) {
	ignored := Ignored{WholeFamily: !strings.Contains(word, ":")}
	if ignored.WholeFamily {
		ignored.Family, err = unescape(word)
	} else {
		ignored.Family, ignored.Qualifier, err = s.parsePlace(word)
	}
	s.Ignored = append(s.Ignored, ignored)
	return err
}

func unescape(word string) (string, error) {
	b, err := kv.Unescape(word)
	return string(b), err
}

func optionalNumber(words []string, absent, least, most int) (int, error) {
	if len(words) == 0 {
		return absent, nil
	}
	n, err := strconv.Atoi(words[0])
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%+q is not a number from %d to %d", words[0], least, most)
	}
	return n, nil
}

func parseField(name, typeName string, options []string) (f Field, err error) {
	if f.Name, err = unescape(name); err == nil {
		f.Type, err = ParseType(typeName)
	}
	for i := 0; i < len(options) && err == nil; i++ {
		switch key, value, _ := strings.Cut(options[i], "="); {
		case strings.EqualFold(options[i], "desc"):
			f.Descending = true
		case strings.EqualFold(key, "until") && value != "":
			f.Until, err = kv.Unescape(value)
		case strings.EqualFold(key, "dates"):
			f.Dates, err = datesNames.Parse(value)
		default:
			err = fmt.Errorf("unknown option %+q: want desc, until=BYTES or dates=ORDER", options[i])
		}
	}
	return f, err
}

func (s *parser) parsePlace(word string) (family, qualifier string, err error) {
	family, qualifier, ok := strings.Cut(word, ":")
	if family, err = unescape(family); err != nil || !ok || family == "" {
		return "", "", errors.Join(fmt.Errorf("%+q is not FAMILY:QUALIFIER", word), err)
	}
	digits, numbered := strings.CutPrefix(qualifier, "#")
	if !numbered {
		qualifier, err = unescape(qualifier)
		return family, qualifier, err
	}
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !s.Phoenix {
		return "", "", fmt.Errorf(`%+q is no numbered column after a "phoenix" line; write a plain # as \x23`, word)
	}
	s.hasNumbered = true
	qualifier, err = coding.NumberedQualifier(number, s.QualifierBytes)
	return family, qualifier, err
}
