package ingest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/recordio/csv"
	"github.com/gohfile/go-hfile/internal/recordio/jsonl"
	"github.com/gohfile/go-hfile/kv"
)

// typedLines returns what adds lines with these fields, for a schema or for cells. header is nil if they have none.
func (im *importer) typedLines(source *source, names []string, header *csv.Record) (lineAdder, error) {
	s, o := im.shape, im.options
	names = source.appendPartitionNames(names)
	places, err := im.bindShape(names)
	if err != nil {
		return nil, err
	}
	source.layout = newFileLayout(source, len(names), header, func(i int) bool { return places[i] < 0 })
	allowShort := o.AllowShort && source.Format == Delimited
	emptyIsNull := o.Null == nil || source.Format == CellsText
	return func(c *chunk, r *csv.Record) error {
		if len(r.Fields) > len(places) || len(r.Fields) < len(places) && !allowShort {
			return countError{len(r.Fields), len(places), len(r.Fields[len(r.Fields)-1]) == 0}
		}
		if source.layout.isHeaderLine(r) {
			return errRepeatedHeader
		}
		values := c.nulls(len(s.names))
		for i, field := range r.Fields {
			if o.TrimSpaces {
				field = trimSpaces(field)
			}
			switch place := places[i]; {
			case place == unnamedPlace && len(field) > 0:
				return unnamedError(i, field)
			case place < 0 || len(field) == 0 && (field == nil || emptyIsNull && !r.IsQuoted(i)):
			default:
				values[place] = record.Value{Kind: record.Literal, Bytes: field}
			}
		}
		return s.add(&c.encoder, values)
	}, nil
}

// bindShape returns the place in the importer's shape of each field in a header.
func (im *importer) bindShape(header []string) ([]int, error) {
	im.noteNames(header...)
	places, err := im.shape.bind(header, im.options)
	if len(im.inputs) == 1 { // otherwise another input may have the names
		err = cmp.Or(im.checkNamesMatched(), err)
	}
	return places, err
}

func (e *encoder) nulls(n int) []record.Value {
	e.values = slices.Grow(e.values[:0], n)[:n]
	clear(e.values)
	return e.values
}

// wholeLines splits no line into fields.
var wholeLines = Dialect{Separator: '\n'}

// A jsonParser belongs to one chunk.
type jsonParser struct {
	scanner jsonl.Scanner
	shape   *shape
	members []member // of the line before, since most lines have the same
	filled  []bool
	others  []kv.Cell // of members that a textShape does not know
}

type member struct {
	name  []byte
	place int
}

// otherPlace is that of a member which becomes a cell by itself.
const otherPlace = -3

// jsonLines returns what adds the lines of a source that starts with this text.
func (im *importer) jsonLines(source *source, text []byte) (_ lineAdder, err error) {
	s := im.shape
	if im.fixed != nil {
		return nil, errors.New("the members of JSON objects have no positions; pick them by name")
	} else if s == nil {
		if s, err = im.headers.textShape(im.options.Names.ofJSON(text, source.partitions)); err != nil {
			return nil, err
		}
	}
	partitionPlaces := make([]int, len(source.partitions))
	for i, p := range source.partitions {
		if partitionPlaces[i], err = im.placeMember(s, p.name); err != nil {
			return nil, err
		}
	}
	return func(c *chunk, r *csv.Record) error {
		p := &c.json
		if p.shape != s {
			*p = jsonParser{shape: s, filled: make([]bool, len(s.names))}
		}
		if err := im.parseJSON(c, r.Fields[0]); err != nil {
			return err
		}
		for i, place := range partitionPlaces {
			if place >= 0 && !p.filled[place] {
				c.values[place] = source.partitions[i].toValue()
			}
		}
		if err := s.add(&c.encoder, c.values); err != nil {
			return err
		}
		return c.addOthers(p.others)
	}, nil
}

// ofJSON makes up a header from the first lines. They are added whole, which is faster than cell by cell.
func (n *Names) ofJSON(text []byte, partitions []partition) (header []string) {
	const enough = 256
	var lines csv.Scanner
	var scanner jsonl.Scanner
	known := map[string]bool{"": true}
	add := func(name string) {
		if !known[n.normal(name)] {
			header, known[n.normal(name)] = append(header, name), true
		}
	}
	lines.Reset(csv.Dialect(wholeLines), text)
	for r := lines.Next(); r != nil && len(header) < enough; r = lines.Next() {
		_ = scanner.Scan(r.Fields[0], func(name []byte, _ record.Value) error { // a bad line is reported in its turn
			add(string(name))
			return nil
		})
	}
	for _, p := range partitions {
		add(p.name)
	}
	for _, name := range append([]string{n.TTL}, n.Ignored...) {
		add(name)
	}
	return header
}

func (im *importer) parseJSON(c *chunk, line []byte) error {
	p, i := &c.json, 0
	values := c.nulls(len(p.filled))
	clear(p.filled)
	p.others = p.others[:0]
	return p.scanner.Scan(line, func(name []byte, v record.Value) error {
		if i == len(p.members) || !bytes.Equal(p.members[i].name, name) {
			place, err := im.placeMember(p.shape, string(name))
			if err != nil {
				return err
			}
			if i == len(p.members) {
				p.members = append(p.members, member{})
			}
			p.members[i] = member{append(p.members[i].name[:0], name...), place}
		}
		place := p.members[i].place
		switch i++; {
		case place == otherPlace:
			return im.keepOther(p, string(name), &v)
		case place >= 0 && p.filled[place]:
			return fmt.Errorf("the object has %s twice", kv.Quote(name))
		case place >= 0:
			values[place], p.filled[place] = v, true
		}
		return nil
	})
}

func (im *importer) placeMember(s *shape, name string) (int, error) {
	im.noteNames(name)
	if err := im.checkLetterCase(name); err != nil {
		return 0, err
	}
	if _, known := s.places[s.fold(name)]; !known && im.shape == nil {
		return otherPlace, nil
	}
	return s.place(name, im.options)
}

// keepOther checks all that could keep the member's cell out, so that a bad line adds nothing.
func (im *importer) keepOther(p *jsonParser, name string, v *record.Value) error {
	names := &im.options.Names
	column, err := names.column(names.normal(name))
	if im.options.TrimSpaces && v.Kind == record.Literal {
		v.Bytes = trimSpaces(v.Bytes)
	}
	if err != nil || v.Kind == record.Null || im.options.SkipEmpty && v.Kind == record.Literal && len(v.Bytes) == 0 {
		return err
	}
	cell := kv.Cell{Key: kv.Key{Family: []byte(column.Family), Qualifier: []byte(column.Qualifier), Type: kv.Put}, Value: v.AppendText(nil)}
	p.others = append(p.others, cell)
	return im.headers.table.CheckFamily(column.Family)
}

// addOthers adds cells to the row that was added last.
func (e *encoder) addOthers(cells []kv.Cell) (err error) {
	for i := 0; i < len(cells) && err == nil; i++ {
		c := &cells[i]
		if c.Row, c.Timestamp = e.row.Key, e.row.Timestamp; e.row.TTL > 0 {
			c.Tags, err = c.Tags.Append(kv.TagTTL, binary.BigEndian.AppendUint64(nil, uint64(e.row.TTL)))
		}
		err = cmp.Or(err, e.batch.AddCell(c))
	}
	return err
}
