package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/table"
)

func (a *app) newCount() *cobra.Command {
	var r scanRequest
	cmd := &cobra.Command{
		Use:     "count FILE | ROOT --snapshot NAME | ROOT --table NS:NAME",
		Short:   "Decode every cell, and print the number of rows and of cells",
		Long:    "Print the number of rows, a tab, and the number of cells that a file stores or that a scan returns.",
		Example: "  hfile count FILE\n  hfile count /hbase --snapshot nightly --prefix user1",
		Args:    wantArgs(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.count(cmd.Context(), args, &r) },
	}
	r.register(cmd.Flags())
	r.registerMetrics(cmd.Flags())
	return cmd
}

func (a *app) count(ctx context.Context, args []string, r *scanRequest) error {
	if !r.namesSource() && len(args) == 1 {
		if err := r.requireFile(); err != nil {
			return err
		}
		return a.withFile(ctx, args[0], nil, a.countFile)
	}
	var rows, cells int64
	err := a.withScanner(ctx, args, r, func(scanner *table.Scanner) (err error) {
		rows, cells, err = scanner.Count()
		return err
	})
	if err != nil {
		return err
	}
	return a.printCount(rows, cells)
}

func (a *app) countFile(r *hfile.Reader) error {
	var rows, cells int64
	var row []byte
	it := r.NewIterator(hfile.IterOptions{})
	for ; it.Next(); cells++ {
		if c := it.Cell(); string(c.Row) != string(row) || cells == 0 {
			row, rows = append(row[:0], c.Row...), rows+1
		}
	}
	if err := it.Close(); err != nil {
		return err
	}
	return a.printCount(rows, cells)
}

func (a *app) printCount(rows, cells int64) error {
	_, err := fmt.Fprintf(a.stdout, "%d\t%d\n", rows, cells)
	return err
}
