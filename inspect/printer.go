package inspect

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// A Printer writes what `hbase hfile` does, in its line formats. Its fields are that tool's flags.
// Call Print for each file, and then Finish.
type Printer struct {
	Out, Warnings io.Writer

	Verbose      bool   // -v
	Keys, Values bool   // -e, -p
	Row          []byte // -w
	Meta         bool   // -m
	Index        bool   // -b
	Headers      bool   // -h
	Stats        bool   // -s
	Details      bool   // -d
	CheckRows    bool   // -k
	CheckFamily  bool   // -a
	// MOBExists, if it is set, turns on -i. It is asked once about each MOB file.
	MOBExists func(table, family, name string) (bool, error)

	out      *bufio.Writer
	cells    int64
	mobFiles map[mobFile]bool
}

const printBufferSize = 64 << 10

func (p *Printer) printf(format string, args ...any) {
	if p.out == nil {
		p.out = bufio.NewWriterSize(p.Out, printBufferSize)
	}
	_, _ = fmt.Fprintf(p.out, format, args...) // an error sticks, and Flush returns it
}

func (p *Printer) warnf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Warnings, format+"\n", args...) // there is nowhere else to report to
}

// Print writes all that is asked for about one file. Unlike HBase, it fails at a wrong checksum.
func (p *Printer) Print(r *hfile.Reader) error {
	p.printf("")
	var stats printerStats
	var err error
	if p.Verbose || p.Keys || p.Values || p.CheckRows || p.CheckFamily || p.Stats || p.Details || p.MOBExists != nil {
		err = p.printCells(r, &stats)
	}
	if p.Meta && err == nil {
		err = p.printMeta(r)
	}
	if p.Index && err == nil {
		p.printIndex(r)
	}
	if p.Headers && err == nil {
		err = p.printHeaders(r)
	}
	if (p.Stats || p.Details) && err == nil {
		p.printStats(&stats)
	}
	return cmp.Or(err, p.out.Flush())
}

// Announce writes the line that -v puts before a file, even before one that then does not open.
func (p *Printer) Announce(path string) error {
	if !p.Verbose {
		return nil
	}
	p.printf("Scanning -> %s\n", path)
	return p.out.Flush()
}

// Finish writes the count of the cells in all files, if any were to be shown.
func (p *Printer) Finish() error {
	if !p.Verbose && !p.Keys && !p.Values {
		return nil
	}
	p.printf("Scanned kv count -> %d\n", p.cells)
	return p.out.Flush()
}

func (p *Printer) printCells(r *hfile.Reader, stats *printerStats) error {
	it := r.NewIterator(hfile.IterOptions{Start: p.Row, Stop: p.Row, IncludeStop: true})
	defer it.Close()
	lines := cellLines{values: p.Values}
	prints, counts := p.Keys || p.Values, p.Stats || p.Details
	checks := cellChecks{Printer: p, path: r.Path()}
	checking := p.CheckRows || p.CheckFamily || p.MOBExists != nil
	buf := make([]byte, 0, 2*printBufferSize)
	var err error
	for err == nil && it.Next() {
		c := it.Cell()
		p.cells++
		if prints {
			if buf = lines.append(buf, c); len(buf) >= printBufferSize {
				_, err = p.out.Write(buf)
				buf = buf[:0]
			}
		}
		if counts {
			stats.add(c)
		}
		if checking && err == nil {
			err = checks.check(c, r.Order())
		}
	}
	_, _ = p.out.Write(buf) // an error sticks
	return cmp.Or(err, it.Err())
}

// cellLines makes the lines of -e and -p. It remembers the text of the parts that usually repeat.
type cellLines struct {
	values bool

	last               kv.Cell // without qualifier, value and tags
	head, middle, tail []byte  // before the qualifier, and before and after the value's length
}

func (l *cellLines) append(dst []byte, c *kv.Cell) []byte {
	last, first := &l.last, l.head == nil
	if first || string(c.Row) != string(last.Row) || string(c.Family) != string(last.Family) {
		last.Row, last.Family = append(last.Row[:0], c.Row...), append(last.Family[:0], c.Family...)
		l.head = appendRowAndFamily(append(l.head[:0], "K: "...), &c.Key)
	}
	if first || c.Timestamp != last.Timestamp || c.Type != last.Type {
		last.Timestamp, last.Type = c.Timestamp, c.Type
		l.middle = append(appendTimeAndType(l.middle[:0], &c.Key), "/vlen="...)
	}
	if first || c.SequenceID != last.SequenceID {
		last.SequenceID = c.SequenceID
		if l.tail = strconv.AppendInt(append(l.tail[:0], "/seqid="...), c.SequenceID, 10); l.values {
			l.tail = append(l.tail, " V: "...)
		}
	}
	dst = append(kv.AppendEscaped(append(dst, l.head...), c.Qualifier), l.middle...)
	switch n := len(c.Value); {
	case n < 10:
		dst = append(dst, '0'+byte(n))
	case n < 100:
		dst = append(dst, '0'+byte(n/10), '0'+byte(n%10))
	default:
		dst = strconv.AppendInt(dst, int64(n), 10)
	}
	if dst = append(dst, l.tail...); l.values {
		if dst = kv.AppendEscaped(dst, c.Value); len(c.Tags) > 0 {
			dst = appendTags(dst, c.Tags)
		}
	}
	return append(dst, '\n')
}

func appendTags(dst []byte, tags kv.Tags) []byte {
	for i := int64(0); len(tags) > 0; i++ {
		var tag []byte
		if tag, tags = tags.Cut(); tag == nil {
			break
		}
		dst = append(strconv.AppendInt(append(dst, " T["...), i, 10), "]: [Tag type : "...)
		dst = append(strconv.AppendInt(dst, int64(int8(tag[0])), 10), ", value : "...)
		dst = append(kv.AppendEscaped(dst, tag[1:]), ']')
	}
	return dst
}

func appendRowAndFamily(dst []byte, k *kv.Key) []byte {
	if dst = append(kv.AppendEscaped(dst, k.Row), '/'); len(k.Family) > 0 {
		dst = append(kv.AppendEscaped(dst, k.Family), ':')
	}
	return dst
}

func appendTimeAndType(dst []byte, k *kv.Key) []byte {
	switch dst = append(dst, '/'); k.Timestamp {
	case kv.LatestTimestamp:
		dst = append(dst, "LATEST_TIMESTAMP"...)
	case math.MinInt64:
		dst = append(dst, "OLDEST_TIMESTAMP"...)
	default:
		dst = strconv.AppendInt(dst, k.Timestamp, 10)
	}
	return append(append(dst, '/'), k.Type.String()...)
}

// hbaseKey returns a whole key as HBase shows it.
func hbaseKey(k kv.Key) string {
	return string(appendTimeAndType(kv.AppendEscaped(appendRowAndFamily(nil, &k), k.Qualifier), &k))
}

// cellChecks gives the warnings of -k, -a and -i for one file.
type cellChecks struct {
	*Printer
	path string

	started      bool
	last         kv.Cell // without its value
	lastValueLen int
}

func hbaseCell(c *kv.Cell, valueLen int) string {
	return fmt.Sprintf("%s/vlen=%d/seqid=%d", hbaseKey(c.Key), valueLen, c.SequenceID)
}

func (k *cellChecks) check(c *kv.Cell, order kv.Order) error {
	if k.CheckRows && k.started && order.CompareRows(k.last.Row, c.Row) > 0 {
		k.warnOfPair("previous row is greater then current row", c) // sic
	}
	if k.CheckFamily && !strings.Contains(k.path, string(c.Family)) {
		k.warnf("WARNING, filename does not match kv family,\n\tfilename -> %s\n\tkeyvalue -> %s", k.path, hbaseCell(c, len(c.Value)))
	}
	if k.CheckFamily && k.started && string(k.last.Family) != string(c.Family) {
		k.warnOfPair("previous kv has different family compared to current key", c)
	}
	k.last.Set(&c.Key)
	k.last.SequenceID, k.lastValueLen, k.started = c.SequenceID, len(c.Value), true
	if k.MOBExists == nil || len(c.Tags) == 0 {
		return nil
	}
	return k.checkMOB(c)
}

func (k *cellChecks) warnOfPair(what string, c *kv.Cell) {
	k.warnf("WARNING, %s\n\tfilename -> %s\n\tprevious -> %s\n\tcurrent  -> %s",
		what, k.path, hbaseCell(&k.last, k.lastValueLen), hbaseCell(c, len(c.Value)))
}

// A mobFile is where a MOB pointer leads.
type mobFile struct{ table, family, name string }

// mobLengthSize is that of the value's real length, which a pointer has before the file's name.
const mobLengthSize = 4

func (k *cellChecks) checkMOB(c *kv.Cell) (err error) {
	if _, isPointer := c.Tags.Find(kv.TagMOBReference); !isPointer {
		return nil
	}
	table, ok := c.Tags.Find(kv.TagMOBTable)
	if !ok || len(c.Value) <= mobLengthSize {
		k.warnf("ERROR, wrong %s format in mob reference cell %s", map[bool]string{false: "tag", true: "value"}[ok], hbaseCell(c, len(c.Value)))
		return nil
	}
	file := mobFile{string(table), string(c.Family), string(c.Value[mobLengthSize:])}
	exists, known := k.mobFiles[file]
	if !known {
		if exists, err = k.MOBExists(file.table, file.family, file.name); err != nil {
			return err
		}
		if k.mobFiles == nil {
			k.mobFiles = map[mobFile]bool{}
		}
		k.mobFiles[file] = exists
	}
	if !exists {
		k.warnf("ERROR, the mob file [%s] is missing referenced by cell %s", kv.Escape([]byte(file.name)), hbaseCell(c, len(c.Value)))
	}
	return nil
}
