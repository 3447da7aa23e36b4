package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage"
)

type writeOptions struct {
	output outputFlags
	layout layoutFlags
	file   hfile.WriterOptions
	sort   bool
}

func (a *app) newWrite() *cobra.Command {
	var o writeOptions
	cmd := &cobra.Command{
		Use:   "write CELLS -o FILE",
		Short: "Turn cells text into an HFile",
		Long: `Turn cells text, as cat prints it, into an HFile. CELLS may be - for stdin. The cells must be of
one family, and sorted unless --sort is given. The defaults are HBase's: no compression, no
encoding, 64 KiB blocks and a ROW Bloom filter.`,
		Example: "  hfile write cells.tsv -o NEW --compression zstd --encoding fast_diff",
		Args:    wantArgs(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.write(cmd.Context(), args[0], &o) },
	}
	flags := cmd.Flags()
	o.output.register(flags, "write to `FILE`")
	o.layout.register(flags)
	flags.Int64Var(&o.file.SequenceID, "sequence-id", 0, "record the sequence id `N` (default: the highest of the cells)")
	flags.BoolVar(&o.file.MajorCompacted, "major-compacted", false, "mark the file as the result of a major compaction")
	flags.BoolVar(&o.sort, "sort", false, "sort the cells first, in memory; of equal ones, the last wins")
	setting(&o.layout, flags, "order", "the `ORDER` of rows: default, or meta for hbase:meta", parseOrder,
		func(o *hfile.WriterOptions) *kv.Order { return &o.Order })
	choices(flags, "order", "default", "meta")
	return cmd
}

func parseOrder(name string) (kv.Order, error) {
	for _, order := range []kv.Order{kv.DefaultOrder, kv.MetaOrder} {
		if strings.EqualFold(name, order.String()) {
			return order, nil
		}
	}
	return 0, errors.New("want default or meta")
}

func (a *app) write(ctx context.Context, path string, o *writeOptions) error {
	if err := o.output.require(); err != nil {
		return err
	}
	destination, err := a.planFile(ctx, &o.file, &o.layout, &o.output, false)
	if err != nil {
		return err
	}
	input, name, err := a.openInput(ctx, path)
	if err != nil {
		return err
	}
	defer input.Close()
	ctx, stop := interruptible(ctx)
	defer stop()
	out := &fileOutput{destination: destination, replace: o.output.force, options: o.file}
	defer out.abort()
	if err := out.start(ctx); err != nil {
		return err
	}
	add := func(c *kv.Cell) error { return out.append(ctx, c) }
	if o.sort {
		err = sortCells(celltext.NewReader(input, name), o.file.Order, add)
	} else if err = eachCell(celltext.NewReader(input, name), add); errors.Is(err, hfile.ErrOutOfOrder) {
		err = errors.Join(err, errors.New("--sort takes cells in any order"))
	}
	if err != nil {
		return err
	}
	return out.commit()
}

func eachCell(in *celltext.Reader, visit func(*kv.Cell) error) error {
	for {
		c, err := in.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(c); err != nil {
			return in.Locate(err)
		}
	}
}

func sortCells(in *celltext.Reader, order kv.Order, visit func(*kv.Cell) error) error {
	sorter := hfile.NewSorter(order)
	if err := eachCell(in, sorter.Add); err != nil {
		return err
	}
	for c := range sorter.All() {
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

// A fileOutput is a new HFile that has a field for tags only if some cell needs one, as in a flush.
// A stream does not tell that in advance, so the first tag makes it start over.
type fileOutput struct {
	destination storage.Path
	replace     bool
	options     hfile.WriterOptions
	file        draft
	size        int64
	writer      *hfile.Writer
}

func (f *fileOutput) start(ctx context.Context) error {
	file, err := f.destination.CreateFile(ctx, f.replace)
	if err != nil {
		return err
	}
	if f.file, err = newDraft(file); err != nil {
		return err
	}
	f.size = 0
	f.writer, err = hfile.NewWriter(f, f.options)
	return err
}

func (f *fileOutput) Write(b []byte) (int, error) {
	f.size += int64(len(b))
	return f.file.Write(b)
}

func (f *fileOutput) append(ctx context.Context, c *kv.Cell) error {
	if len(c.Tags) > 0 && !f.options.Tags {
		if err := f.restartWithTags(ctx); err != nil {
			return err
		}
	}
	return f.writer.Append(c)
}

func (f *fileOutput) restartWithTags(ctx context.Context) error {
	old := *f
	defer old.abort()
	if err := old.writer.Close(); err != nil {
		return err
	}
	r, err := hfile.NewReader(old.file, f.size, hfile.ReaderOptions{Path: f.destination.String(), MasterKey: f.options.MasterKey, Codec: f.options.Codec})
	if err != nil {
		return err
	}
	f.options.Tags = true
	if err := f.start(ctx); err != nil {
		return err
	}
	it := r.NewIterator(hfile.IterOptions{})
	for it.Next() && err == nil {
		err = f.writer.Append(it.Cell())
	}
	return errors.Join(err, it.Close())
}

func (f *fileOutput) commit() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	return f.file.Commit()
}

func (f *fileOutput) abort() {
	if f.writer != nil {
		f.writer.Abandon()
	}
	if f.file != nil {
		_ = f.file.Abort() // the failure that led here matters more
	}
}
