package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/render"
)

func (a *app) newSalvage() *cobra.Command {
	var o rewriteOptions
	cmd := &cobra.Command{
		Use:   "salvage FILE -o FILE",
		Short: "Save every cell of a damaged file that still proves good",
		Long: `Write a valid new file with the cells of every data block that still proves good. The index is not
needed, nor is the trailer unless the file is encrypted. The ranges of keys that were lost are printed,
and make the exit status 1. The input is never changed.`,
		Example: "  hfile salvage DAMAGED -o SAVED  # exits with 1 if cells were lost",
		Args:    wantArgs(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.salvage(cmd.Context(), args[0], &o) },
	}
	o.output.register(cmd.Flags(), "write to `FILE`")
	o.layout.register(cmd.Flags())
	o.layout.registerDecrypt(cmd.Flags())
	return cmd
}

func (a *app) salvage(ctx context.Context, path string, o *rewriteOptions) error {
	if err := o.output.require(); err != nil {
		return err
	}
	in, access, err := a.openUnchecked(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	ctx, stop := interruptible(ctx)
	defer stop()
	salvager, err := hfile.NewSalvager(ctx, in, in.Size(), access)
	if err != nil {
		return err
	}
	settings := salvager.Options()
	destination, err := a.planFile(ctx, &settings, &o.layout, &o.output, true)
	if err != nil {
		return err
	}
	out, err := destination.CreateFile(ctx, o.output.force)
	if err != nil {
		return err
	}
	defer out.Abort()
	add, stopBar := a.showBytes(in.Size())
	result, err := salvager.Salvage(ctx, out, settings, add)
	if stopBar(); err != nil {
		return err
	}
	if err := out.Commit(); err != nil {
		return err
	}
	if _, err := io.WriteString(a.stdout, describeSalvage(&result, o.output.path)); err != nil || result.Complete() {
		return err
	}
	return exitStatus(exitFailure)
}

func describeSalvage(s *hfile.Salvage, output string) string {
	var text strings.Builder
	for _, gap := range s.Gaps {
		from, to := "from the start of the file", "to the end of the file"
		if gap.After != nil {
			from = "after " + gap.After.String()
		}
		if gap.Before != nil {
			to = "and before " + gap.Before.String()
		}
		fmt.Fprintf(&text, "lost: any cells %s %s (offsets %d to %d: %v)\n", from, to, gap.From, gap.To, gap.Cause)
	}
	for _, what := range s.LostMetadata {
		fmt.Fprintf(&text, "lost: %s\n", what)
	}
	if len(s.Gaps) > 0 {
		text.WriteString("warning: deletes among the lost cells may uncover older cells, in this file or in others of its store\n")
	}
	if s.Unguarded > 0 {
		fmt.Fprintf(&text, "warning: %s had no checksums, and could be checked only by decoding\n", render.Plural(s.Unguarded, "block"))
	}
	fmt.Fprintf(&text, "saved %s from %s to %s", render.Plural(s.Cells, "cell"), render.Plural(s.Blocks, "block"), output)
	if s.Complete() {
		text.WriteString("; nothing was lost")
	}
	return text.String() + "\n"
}
