package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/lines"
	"github.com/gohfile/go-hfile/internal/progress"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// getCacheSize bounds the blocks that are kept for later look-ups.
const getCacheSize = 64 << 20

type getOptions struct {
	scanRequest
	rows     [][]byte
	rowsFrom string
	meta     bool
}

func (a *app) newGet() *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{
		Use:   "get FILE ROW... | ROOT --snapshot NAME ROW... | ROOT --table NS:NAME ROW...",
		Short: "Look rows up",
		Long: `Print the cells of each row, in the order given: those that a file stores, or those that a Get of a
snapshot or table returns. A row that is absent prints nothing.`,
		Example: "  hfile get FILE user100 'binary\\x00row'\n  hfile get /hbase --snapshot nightly --rows-from rows.txt",
		Args:    wantArgs(1, -1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.get(cmd.Context(), args, &o) },
	}
	o.source.register(cmd.Flags())
	o.registerCells(cmd.Flags())
	o.registerMetrics(cmd.Flags())
	cmd.Flags().StringVar(&o.rowsFrom, "rows-from", "", "also look up the rows in `FILE`, one a line; - is stdin")
	metaFlag(cmd.Flags(), &o.meta)
	return cmd
}

func (a *app) get(ctx context.Context, args []string, o *getOptions) error {
	if err := o.parseRows(args[1:]); err != nil {
		return err
	}
	a.access.cache = hfile.NewCache(getCacheSize)
	if !o.namesSource() {
		if err := o.requireFile(); err != nil {
			return err
		}
		return a.withFile(ctx, args[0], a.access.cache, func(r *hfile.Reader) error { return a.getFromFile(ctx, r, o) })
	}
	o.quiet = progress.IsTerminal(a.stdout)
	return a.withScanner(ctx, args[:1], &o.scanRequest, func(scanner *table.Scanner) error {
		if s := scanner.Request(); len(s.Start)+len(s.Stop) > 0 || s.Reverse || s.Limit > 0 {
			return usagef("the Scan has a row range, a direction or a limit, which have no effect on the rows that get names")
		}
		out := celltext.NewWriter(a.stdout, o.meta)
		return cmp.Or(a.eachRow(ctx, o, func(row []byte) error { return scanner.Get(row, out) }), out.Flush())
	})
}

func (o *getOptions) parseRows(args []string) error {
	if len(args) == 0 && o.rowsFrom == "" {
		return usagef("name at least one row, or a file of rows with --rows-from")
	}
	for _, arg := range args {
		row, err := kv.Unescape(arg)
		if err != nil {
			return usagef("in the row %+q, %w", arg, err)
		}
		o.rows = append(o.rows, row)
	}
	return nil
}

func (a *app) getFromFile(ctx context.Context, r *hfile.Reader, o *getOptions) error {
	out := celltext.NewWriter(a.stdout, o.meta)
	err := a.eachRow(ctx, o, func(row []byte) error {
		for c, err := range r.Get(row) {
			if err == nil {
				err = out.Write(c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, out.Flush())
}

// eachRow lends visit the rows of the command line, and then those of --rows-from.
func (a *app) eachRow(ctx context.Context, o *getOptions, visit func(row []byte) error) error {
	for _, row := range o.rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	if o.rowsFrom == "" {
		return nil
	}
	input, name, err := a.openInput(ctx, o.rowsFrom)
	if err != nil {
		return err
	}
	defer input.Close()
	in := lines.NewReader(input, name, 4*(kv.MaxRowLen+2)) // every byte may be escaped
	for row := []byte(nil); ; {
		line, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if row, err = kv.AppendUnescaped(row[:0], line); err != nil {
			return in.Locate(err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}
