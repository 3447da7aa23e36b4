package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/export"
)

func (a *app) newSchema() *cobra.Command {
	var r scanRequest
	var rows int64
	cmd := &cobra.Command{
		Use:   "schema ROOT --snapshot NAME | --table NS:NAME",
		Short: "Sample a table, and propose a schema file to edit",
		Long: `Sample rows from the whole key range and the newest files of a snapshot or table, and print a schema
that fits them, for the --schema of scan, cat and import. The types are guesses from the bytes. The
schema is strict: an export fails on a column that it neither maps nor ignores.`,
		Example: "  hfile schema /hbase --snapshot nightly > orders.schema",
		Args:    wantArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if rows < 1 {
				return usagef("--sample-rows must be at least 1")
			}
			t, s, err := a.openScan(cmd.Context(), args, &r)
			if err != nil {
				return err
			}
			text, err := export.ProposeSchema(cmd.Context(), t, s, rows)
			if err == nil {
				_, err = io.WriteString(a.stdout, text)
			}
			return err
		},
	}
	registerExcept(cmd.Flags(), r.register, "reverse", "limit", "split-size", "versions", "raw")
	cmd.Flags().Int64Var(&rows, "sample-rows", export.DefaultSampleRows, "look at about `N` rows")
	return cmd
}
