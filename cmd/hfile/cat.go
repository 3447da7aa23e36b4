package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
)

type catOptions struct {
	start, stop []byte
	reverse     bool
	export      exportFlags
}

func (a *app) newCat() *cobra.Command {
	var o catOptions
	cmd := &cobra.Command{
		Use:   "cat FILE...",
		Short: "Print the cells that files store",
		Long: `Print the cells that files store, delete markers and old versions included, one file after
another. A line has row, family, qualifier, timestamp, type and value, separated by tabs.
Rows in flags take the same \xHH escapes. Other formats are as for scan.`,
		Example: "  hfile cat FILE --start user100 --stop user200",
		Args:    wantArgs(1, -1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return a.cat(cmd.Context(), paths, &o) },
	}
	flags := cmd.Flags()
	rowFlag(flags, &o.start, "start", "begin at this `ROW`")
	rowFlag(flags, &o.stop, "stop", "end before this `ROW`")
	flags.BoolVar(&o.reverse, "reverse", false, "print the last cell first; as in a reversed Scan, --start is then the highest row")
	o.export.register(flags, "write to `FILE`, not to stdout")
	return cmd
}

func (a *app) cat(ctx context.Context, paths []string, o *catOptions) error {
	if err := a.declareInputs(ctx, paths); err != nil {
		return err
	}
	if err := a.resolveExport(ctx, &o.export); err != nil {
		return err
	}
	if !o.export.toStdout() {
		var stop func()
		ctx, stop = interruptible(ctx)
		defer stop()
	}
	return o.export.advise(a.withOutput(ctx, &o.export, func(w io.Writer) error {
		out, err := export.NewWriter(w, o.export.Options)
		if err != nil {
			return err
		}
		for i := 0; i < len(paths) && err == nil; i++ {
			err = a.withFile(ctx, paths[i], nil, func(r *hfile.Reader) error {
				return export.AddFile(ctx, out, r, a.catRows(r.Order(), o), o.reverse, o.export.Options)
			})
		}
		if err != nil && o.export.Format != export.Cells { // closing would make it look complete
			return err
		}
		return cmp.Or(err, out.Close())
	}))
}

func (a *app) catRows(order kv.Order, o *catOptions) scan.Rows {
	s := scan.Scan{Start: o.start, Stop: o.stop, Reverse: o.reverse}
	// Backwards, a start below the stop can only mean the forward range, from its other end.
	if len(o.start) > 0 && len(o.stop) > 0 && order.CompareRows(o.start, o.stop) < 0 {
		s.Reverse = false
	}
	a.noteEmptyRange(&s, order, nil)
	return s.Rows(order)
}
