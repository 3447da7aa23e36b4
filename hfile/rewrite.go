package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/wire"
)

// RewriteOptions returns the options with which Rewrite keeps what its inputs have.
//
// The layout is that of the newest input with cells. Tags, sequence ids and encryption are on if any
// input has them. The result has the inputs' highest sequence id, and is major-compacted only if it
// comes from one file that was. Other file info is kept where all inputs agree on it, and their lists
// of replaced files and of MOB files are joined.
func RewriteOptions(inputs ...*Reader) (o WriterOptions, err error) {
	if len(inputs) == 0 {
		return o, errors.New("there is no file to rewrite")
	}
	inputs = slices.SortedStableFunc(slices.Values(inputs), func(a, b *Reader) int { return b.Standing().Compare(a.Standing()) })
	model := inputs[max(0, slices.IndexFunc(inputs, func(r *Reader) bool { return r.trailer.Cells > 0 }))]
	if o, err = model.Settings(); err != nil {
		return o, err
	}
	o.Origin, o.MajorCompacted = rewriteOrigin(inputs), len(inputs) == 1 && model.info.Bool(InfoMajorCompacted)
	for _, r := range inputs {
		if r.order != model.order {
			return o, fmt.Errorf("%s has the %v ordering, but %s has the %v one", r.path, r.order, model.path, model.order)
		}
		o.Tags = o.Tags || r.layout.Tags
		standing := rewriteStanding(r, inputs)
		o.OmitSequenceIDs = o.OmitSequenceIDs && !r.layout.SequenceIDs && !standing.StampsCells
		if o.SequenceID = max(o.SequenceID, standing.SequenceID); standing.SequenceID > 0 && !standing.StampsCells {
			highest, _ := r.info.Int(InfoMaxCellSequenceID)
			o.SequenceID = max(o.SequenceID, highest)
		}
		if c := r.unpacker.Cipher; c != nil && o.MasterKey == nil {
			o.MasterKey, o.KeyHash = r.options.MasterKey, c.KeyHash()
		}
	}
	if o.Info, err = joinInfo(inputs, o.Origin); err != nil {
		return o, err
	}
	o.MetaBlocks, err = joinMetaBlocks(inputs)
	return o, err
}

// rewriteOrigin keeps files that await a bulk load, and bare ones, what they are. Any other result is
// an ordinary store file, whose cells carry their own sequence ids.
func rewriteOrigin(inputs []*Reader) Origin {
	all := func(is func(r *Reader) bool) bool {
		return !slices.ContainsFunc(inputs, func(r *Reader) bool { return !is(r) })
	}
	switch {
	case all(func(r *Reader) bool {
		return r.info.Has(InfoBulkLoadTime) && (len(inputs) == 1 || r.Standing().SequenceID < 0)
	}):
		return BulkLoad
	case all(func(r *Reader) bool { return !r.info.Has(InfoFamilyDeletes) && r.Standing().SequenceID < 0 }):
		return Bare
	}
	return Flushed
}

// rewriteStanding leaves the cells of a lone file that has not been loaded yet as they are.
func rewriteStanding(r *Reader, inputs []*Reader) Standing {
	s := r.Standing()
	s.StampsCells = s.StampsCells && (len(inputs) > 1 || s.SequenceID >= 0)
	return s
}

func joinInfo(inputs []*Reader, origin Origin) (FileInfo, error) {
	info := maps.Clone(inputs[0].info)
	maps.DeleteFunc(info, func(key string, value []byte) bool {
		return isComputedInfo(key) ||
			slices.ContainsFunc(inputs, func(r *Reader) bool { return !r.info.Has(key) || !bytes.Equal(r.info[key], value) })
	})
	if origin != BulkLoad {
		delete(info, InfoBulkLoadTime)
	}
	if len(inputs) == 1 {
		return info, nil
	}
	// Without these lists, HBase would serve replaced files again, and delete MOB files that are in use.
	var replaced []string
	var mobCells int64
	mobFiles := map[string][]string{}
	for _, r := range inputs {
		names, err := r.info.ReplacedFiles()
		if err != nil {
			return nil, r.errorAt(r.trailer.FileInfoOffset, err)
		}
		replaced = append(replaced, names...)
		if count, ok := r.info.Int(InfoMOBCells); ok {
			mobCells += count
			info[InfoMOBCells] = wire.Int64(mobCells)
		}
		for group := range strings.SplitSeq(string(r.info[InfoMOBFiles]), "//") {
			if table, files, ok := strings.Cut(group, "/"); ok {
				mobFiles[table] = append(mobFiles[table], strings.Split(files, ",")...)
			}
		}
	}
	if len(replaced) > 0 {
		info[InfoCompactionEvent] = compactionEvent(sortedSet(replaced))
	}
	var groups []string
	for _, table := range slices.Sorted(maps.Keys(mobFiles)) {
		groups = append(groups, table+"/"+strings.Join(sortedSet(mobFiles[table]), ","))
		info[InfoMOBFiles] = []byte(strings.Join(groups, "//"))
	}
	return info, nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func joinMetaBlocks(inputs []*Reader) (map[string][]byte, error) {
	blocks := map[string][]byte{}
	for _, r := range inputs {
		for _, name := range r.MetaBlockNames() {
			content, err := r.MetaBlock(name)
			if err != nil {
				return nil, err
			}
			if other, ok := blocks[name]; ok && !bytes.Equal(content, other) {
				return nil, fmt.Errorf("%s: its meta block %+q differs from that of another input, and one file cannot keep both", r.path, name)
			}
			blocks[name] = content
		}
	}
	return blocks, nil
}

// Rewrite merges files of one family into one, as a Merger orders them. It keeps every cell, delete
// markers and duplicates too, so a scan of the result equals a scan of the inputs. Start from
// RewriteOptions to keep their settings as well.
func Rewrite(dst io.Writer, o WriterOptions, inputs ...*Reader) error {
	w, err := NewWriter(dst, o)
	if err != nil {
		return err
	}
	defer w.Abandon()
	merging, read := make([]MergeInput, len(inputs)), IterOptions{Threads: o.Threads}
	if len(inputs) > 2 { // so that memory does not grow with the files times the cores
		read.Threads = 1
	}
	for i, r := range inputs {
		merging[i] = MergeInput{r.NewIterator(read), rewriteStanding(r, inputs)}
	}
	m := NewMerger(merging)
	defer m.Close()
	for run := m.NextRun(); len(run) > 0; run = m.NextRun() {
		for i := range run {
			run[i].SequenceID = max(run[i].SequenceID, 0) // -1 is the stamp of a file that awaits its load
			if err := w.Append(&run[i]); err != nil {
				return err
			}
		}
	}
	if err := m.Err(); err != nil {
		return err
	}
	return w.Close()
}
