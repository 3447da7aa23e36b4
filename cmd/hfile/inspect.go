package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/internal/render"
	"github.com/gohfile/go-hfile/storage/resolve"
	"github.com/gohfile/go-hfile/table"
)

// reportFlags choose the forms of a report.
type reportFlags struct {
	json bool
	html outputFlags
}

func (f *reportFlags) register(flags *pflag.FlagSet, jsonUsage, htmlUsage string) {
	flags.BoolVar(&f.json, "json", false, jsonUsage)
	flags.StringVar(&f.html.path, "html", "", htmlUsage)
	flags.BoolVar(&f.html.force, "force", false, "replace the page if it exists")
}

// withPage claims the page's name before the work that returns its writer.
func (a *app) withPage(ctx context.Context, f *reportFlags, inputs []string, work func(context.Context) (writeHTML func(io.Writer) error, _ error)) error {
	if f.html.path == "" {
		if f.html.force {
			return usagef("--force needs --html")
		}
		_, err := work(ctx)
		return err
	}
	if err := a.declareInputs(ctx, inputs); err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	out, err := a.createFile(ctx, f.html.path, plaintextOutput, f.html.force)
	if err != nil {
		return err
	}
	defer out.Abort()
	writeHTML, err := work(ctx)
	if err != nil {
		return err
	}
	if err := writeHTML(out); err != nil {
		return err
	}
	return out.Commit()
}

func (f *reportFlags) print(w io.Writer, report interface{ WriteText(io.Writer) error }) error {
	if f.json {
		return json.NewEncoder(w).Encode(report)
	}
	return report.WriteText(w)
}

// showBytes draws a bar for work that reports the bytes it has read.
func (a *app) showBytes(total int64) (add func(int64), stop func()) {
	var done atomic.Int64
	return func(n int64) { done.Add(n) }, progress.Show(a.stderr, func() progress.Status {
		return progress.Status{Done: done.Load(), Total: total, Text: render.Bytes(done.Load())}
	})
}

func tableSize(t *table.Table) (size int64) {
	for _, region := range t.Regions {
		for _, store := range region.Stores {
			size += store.Size()
		}
	}
	return size
}

// splitAtRoot cuts the path of a store file into HBase's root directory and the name within that.
func splitAtRoot(path string) (root, name string, ok bool) {
	const depth = 6                                        // data/NAMESPACE/TABLE/REGION/FAMILY/NAME
	parts := strings.Split(resolve.AbsoluteURL(path), "/") // scheme, nothing, authority, names
	at := len(parts) - depth
	if at < 3 || parts[at] != "data" {
		return "", "", false
	}
	if at > 3 && slices.Contains([]string{"archive", "mobdir", ".tmp"}, parts[at-1]) {
		at--
	}
	return strings.Join(parts[:at], "/") + "/", strings.Join(parts[at:], "/"), true
}

// isPointer reports whether a path is that of a link or a reference in a root directory.
func isPointer(path string) bool {
	_, _, inRoot := splitAtRoot(path)
	return inRoot && table.IsPointerName(filepath.Base(path))
}

// withStoreFile is like withFile, but follows a link or a reference.
func (a *app) withStoreFile(ctx context.Context, path string, use func(*table.OpenFile) error) error {
	if !isPointer(path) {
		err := a.withFile(ctx, path, nil, func(r *hfile.Reader) error { return use(&table.OpenFile{Reader: r}) })
		if errors.Is(err, hfile.ErrNotHFile) && table.IsPointerName(filepath.Base(path)) {
			err = fmt.Errorf("%w; it is named like a link or a reference, which can be followed only from its place in a root directory", err)
		}
		return err
	}
	dir, name, _ := splitAtRoot(path)
	root, err := a.openRoot(ctx, dir, new(sourceFlags))
	if err != nil {
		return err
	}
	f, err := root.OpenStoreFile(ctx, name)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

type inspectOptions struct {
	source        sourceFlags
	report        reportFlags
	blocks, stats bool
}

// wanted adds what the page needs.
func (o *inspectOptions) wanted() inspect.Options {
	return inspect.Options{Blocks: o.blocks || o.report.html.path != "", Stats: o.stats || o.report.html.path != ""}
}

func (a *app) newInspect() *cobra.Command {
	var o inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect FILE... | ROOT --snapshot NAME | ROOT --table NS:NAME",
		Short: "Show what files or a table hold, and how they are laid out",
		Long: `Show a file's trailer, file info, keys, index and Bloom filters, or a table's families and regions and
the skew between them. FILE may be a link or a reference in a root directory. Only --blocks, --stats
and --html read all the data.`,
		Example: "  hfile inspect FILE --stats\n  hfile inspect /hbase --snapshot nightly --html nightly.html",
		Args:    wantArgs(1, -1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return a.inspect(cmd.Context(), paths, &o) },
	}
	flags := cmd.Flags()
	o.source.register(flags)
	o.report.register(flags, "print a line of JSON for each file, or for the table", "also write a page with pictures of blocks, distributions and regions to `FILE`")
	flags.BoolVar(&o.blocks, "blocks", false, "account for every byte")
	flags.BoolVar(&o.stats, "stats", false, "count the cells, and show their sizes and the largest rows")
	return cmd
}

func (a *app) inspect(ctx context.Context, paths []string, o *inspectOptions) error {
	if err := o.source.check(); err != nil {
		return err
	}
	if o.source.given() && len(paths) > 1 {
		return usagef("give one root directory, not %d", len(paths))
	}
	var damage []string
	err := a.withPage(ctx, &o.report, paths, func(ctx context.Context) (func(io.Writer) error, error) {
		if o.source.given() {
			d, err := a.inspectTable(ctx, paths[0], o)
			if err == nil {
				damage = d.Damage
			}
			return d.WriteHTML, err
		}
		files, err := a.inspectFiles(ctx, paths, o)
		for _, f := range files {
			damage = append(damage, f.Damage...)
		}
		return func(w io.Writer) error { return inspect.WriteHTML(w, files...) }, err
	})
	if err == nil && len(damage) > 0 {
		return fmt.Errorf("%s; \"hfile verify\" lists all damage", damage[0])
	}
	return err
}

func (a *app) inspectFiles(ctx context.Context, paths []string, o *inspectOptions) (files []*inspect.File, _ error) {
	for i, path := range paths {
		err := a.withStoreFile(ctx, path, func(f *table.OpenFile) error {
			d, err := inspect.DescribeStoreFile(ctx, f, o.wanted())
			if err != nil {
				return err
			}
			files = append(files, d)
			shown := *d
			if !o.blocks {
				shown.Blocks = nil
			}
			if !o.stats {
				shown.Stats = nil
			}
			if i > 0 && !o.report.json {
				if _, err := fmt.Fprintln(a.stdout); err != nil {
					return err
				}
			}
			return o.report.print(a.stdout, &shown)
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (a *app) inspectTable(ctx context.Context, root string, o *inspectOptions) (*inspect.Table, error) {
	t, err := a.openTable(ctx, root, &o.source)
	if err != nil {
		return nil, err
	}
	wanted := o.wanted()
	add, stop := a.showBytes(tableSize(t))
	wanted.Progress = add
	d, err := inspect.DescribeTable(ctx, t, wanted)
	if stop(); err != nil {
		return nil, err
	}
	shown := *d
	if shown.Families = slices.Clone(d.Families); !o.blocks {
		shown.Blocks = nil
	}
	for i := 0; i < len(shown.Families) && !o.stats; i++ {
		shown.Families[i].Stats = nil
	}
	return d, o.report.print(a.stdout, &shown)
}
