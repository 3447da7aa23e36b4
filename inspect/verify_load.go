package inspect

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"github.com/gohfile/go-hfile/bulkload/splits"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/table"
)

// DefaultMaxFiles is the default of hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily.
const DefaultMaxFiles = 32

// LoadOptions describes the table that a directory is meant for.
type LoadOptions struct {
	Reader hfile.ReaderOptions
	Verify hfile.VerifyOptions
	// Boundaries are the start rows of all regions but the first. With nil the regions are unknown, and
	// only files that overlap count against the limit; an empty slice is a table of one region.
	Boundaries [][]byte
	// Families are the table's. With none, any will do.
	Families []string
	// MaxFiles limits the files of one region and family. The default is DefaultMaxFiles.
	MaxFiles int
}

// The loader takes any text after the dot for a reference's parent.
var referenceName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^[0-9a-f]+(_SeqId_[0-9]+_|_del)?\..`)
})

func quote(name string) string { return kv.Quote([]byte(name)) }

// A loadChecker verifies one directory.
type loadChecker struct {
	LoadOptions
	source storage.Source
	report Report
}

// VerifyLoad checks a directory of FAMILY/FILE as `hbase completebulkload` would need it: each file
// as VerifyFile does, and all that the loader would refuse, split, or pass over in silence.
func VerifyLoad(ctx context.Context, source storage.Source, o LoadOptions) (*Report, error) {
	if err := splits.Validate(o.Boundaries); err != nil {
		return nil, err
	}
	entries, err := source.List(ctx, ".")
	if err != nil {
		return nil, err
	}
	c := &loadChecker{LoadOptions: o, source: source}
	for _, e := range entries {
		if e.IsDir {
			c.checkDir(ctx, e.Name)
		} else if e.Size > 0 && c.isHFile(ctx, e.Name) {
			c.addf(e.Name, "the loader passes over a file that is not in a family's directory; to verify the file alone, name it")
		}
	}
	if c.report.Cells == 0 && len(c.report.Problems) == 0 {
		c.addf(".", "there is nothing to load: no FAMILY/FILE with cells")
	}
	return &c.report, context.Cause(ctx)
}

// locate keeps a name's control characters away from the terminal.
func (c *loadChecker) locate(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strings.TrimSuffix(c.source.Locate("."), "/") + "/" + escape(name)
	}
	return c.source.Locate(name)
}

func (c *loadChecker) addf(name, format string, args ...any) {
	c.report.addf(c.locate(name), format, args...)
}

func (c *loadChecker) isHFile(ctx context.Context, name string) bool {
	f, err := c.source.Open(ctx, name)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = hfile.NewReader(f, f.Size(), c.Reader)
	return err == nil
}

// isChecksumFile tells the files that Hadoop's local file system keeps, and hides from the loader.
func isChecksumFile(e storage.Entry) bool {
	return !e.IsDir && strings.HasPrefix(e.Name, ".") && strings.HasSuffix(e.Name, ".crc")
}

func isLegalFamily(name string) bool {
	return name[0] != '.' && name != "recovered.edits" &&
		!strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c == 0x7F || c == ':' || c == '\\' })
}

func (c *loadChecker) checkDir(ctx context.Context, family string) {
	entries, err := c.source.List(ctx, family)
	c.report.AddError(err)
	if entries = slices.DeleteFunc(entries, isChecksumFile); len(entries) == 0 {
		return
	}
	if !isLegalFamily(family) {
		c.addf(family, "the loader passes over this directory and all in it, since no family can have its name")
		return
	}
	filesBefore := c.report.Files
	var ranges []rowRange
	for _, e := range entries {
		name := path.Join(family, e.Name)
		switch {
		case ctx.Err() != nil:
		case e.IsDir:
			c.addf(name, "the loader passes over a directory within a family")
		case strings.HasPrefix(e.Name, "_"):
			c.addf(name, "the loader passes over a name that starts with _")
		case referenceName().MatchString(e.Name) || table.IsPointerName(e.Name):
			c.addf(name, "the loader passes over this name, which it takes for a reference or a link")
		default:
			if rows, ok := c.checkFile(ctx, name, family); ok {
				ranges = append(ranges, rows)
			}
		}
	}
	if c.report.Files > filesBefore && len(c.Families) > 0 && !slices.Contains(c.Families, family) {
		c.addf(family, "the table has no family %s, so the load would fail", quote(family))
	}
	c.checkFileLimit(family, ranges)
}

// A rowRange includes both its ends.
type rowRange struct{ first, last []byte }

func (c *loadChecker) checkFile(ctx context.Context, name, family string) (rows rowRange, ok bool) {
	f, err := c.source.Open(ctx, name)
	if err != nil {
		c.report.AddError(err)
		return rows, false
	}
	defer f.Close()
	o := c.Reader
	o.Path = c.locate(name)
	v, err := hfile.Verify(ctx, f, f.Size(), o, c.Verify)
	c.report.addVerdict(&v, err)
	c.report.checkFamily(o.Path, &v, family)
	if v.Cells == 0 {
		return rows, false
	}
	rows = rowRange{v.First.Row, v.Last.Row}
	if region := c.regionOf(rows.first); region < c.regionOf(rows.last) {
		c.addf(name, "its rows %s to %s cross the region boundary %s, so the loader would have to rewrite it",
			kv.Quote(rows.first), kv.Quote(rows.last), kv.Quote(c.Boundaries[region]))
	}
	return rows, true
}

func (c *loadChecker) regionOf(row []byte) int {
	return sort.Search(len(c.Boundaries), func(i int) bool { return bytes.Compare(c.Boundaries[i], row) > 0 })
}

// checkFileLimit sweeps over the files' ranges, each widened to whole regions if those are known.
func (c *loadChecker) checkFileLimit(family string, ranges []rowRange) {
	limit := cmp.Or(c.MaxFiles, DefaultMaxFiles)
	startOfRegion := func(row []byte) []byte {
		if c.Boundaries == nil {
			return row
		} else if region := c.regionOf(row); region > 0 {
			return c.Boundaries[region-1]
		}
		return nil
	}
	var firsts, lasts [][]byte
	for _, r := range ranges {
		firsts, lasts = append(firsts, startOfRegion(r.first)), append(lasts, startOfRegion(r.last))
	}
	slices.SortFunc(firsts, bytes.Compare)
	slices.SortFunc(lasts, bytes.Compare)
	ended := 0
	for i, row := range firsts {
		for ended < len(lasts) && bytes.Compare(lasts[ended], row) < 0 {
			ended++
		}
		if count := i + 1 - ended; count > limit && (i+1 == len(firsts) || !bytes.Equal(firsts[i+1], row)) {
			c.addf(family, "the region of row %s would get %d files, and the loader refuses more than %d", kv.Quote(row), count, limit)
		}
	}
}
