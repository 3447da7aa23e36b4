package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/table"
)

func (a *app) newLs() *cobra.Command {
	var asJSON bool
	source := sourceFlags{ignoreWALs: true, silenced: []scan.NoticeKind{scan.IgnoredWALs}} // no rows are read, so none can be missed
	cmd := &cobra.Command{
		Use:   "ls ROOT",
		Short: "List the tables and snapshots of a root directory",
		Long: `List the tables and snapshots of a root directory, with their regions, families and sizes.

No HFile is opened. So a size counts a reference as half of its file, and includes files that a
compaction has replaced but HBase has not yet archived. It includes MOB files only for a snapshot.
What cannot be scanned is marked as broken, with the reason on stderr and exit status 1.`,
		Example: "  hfile ls /hbase",
		Args:    wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.access.keyFile != "" || a.access.dictionaryFile != "" {
				return usagef("--key-file and --zstd-dictionary have no effect, since ls opens no HFile")
			}
			return a.list(cmd.Context(), args[0], &source, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object on each line")
	source.registerLimit(cmd.Flags())
	return cmd
}

// A listing describes a table or a snapshot. One that is broken has only a kind, a name and an error.
type listing struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	*listedLayout
	Error string `json:"error,omitempty"`
}

type listedLayout struct {
	Table     string         `json:"table"`
	Taken     time.Time      `json:"taken,omitzero"`
	SkipFlush bool           `json:"skip_flush,omitempty"`
	Regions   int            `json:"regions"`
	Files     int            `json:"files"`
	Bytes     int64          `json:"bytes"`
	Families  []listedFamily `json:"families"`
}

type listedFamily struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

func (a *app) list(ctx context.Context, dir string, source *sourceFlags, asJSON bool) error {
	root, err := a.openRoot(ctx, dir, source)
	if err != nil {
		return err
	}
	var listings []listing
	var status error
	for _, kind := range []struct {
		name string
		list func(context.Context) ([]string, error)
		read func(context.Context, string) (*table.Table, error)
	}{{"table", root.Tables, root.Table}, {"snapshot", root.Snapshots, root.Snapshot}} {
		names, err := kind.list(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			l := listing{Kind: kind.name, Name: name}
			t, err := kind.read(ctx, name)
			if err == nil {
				l.listedLayout, err = listLayout(ctx, t)
			}
			if err != nil {
				l.Error, status = err.Error(), exitStatus(exitFailure)
				a.notef("%v", source.advise(err))
			}
			listings = append(listings, l)
		}
	}
	format := formatListings
	if asJSON {
		format = marshalListings
	}
	var out bytes.Buffer
	if err := format(&out, listings); err != nil {
		return err
	}
	if _, err := out.WriteTo(a.stdout); err != nil {
		return err
	}
	return status
}

func listLayout(ctx context.Context, t *table.Table) (*listedLayout, error) {
	if err := errors.Join(t.CheckFiles(ctx, t.Regions), t.CheckMOBFiles(ctx)); err != nil {
		return nil, err
	}
	l := &listedLayout{Table: t.Name, Taken: t.Taken.UTC(), SkipFlush: t.SkipFlush, Regions: len(t.Regions)}
	for i, family := range t.Families {
		f := listedFamily{Name: kv.Escape([]byte(family.Name))}
		for _, r := range t.Regions {
			f.Files, f.Bytes = f.Files+len(r.Stores[i].Files), f.Bytes+r.Stores[i].Size()
		}
		for _, mob := range t.MOBFiles {
			if mob.Target.Family == family.Name {
				f.Files, f.Bytes = f.Files+1, f.Bytes+mob.Size
			}
		}
		l.Families, l.Files, l.Bytes = append(l.Families, f), l.Files+f.Files, l.Bytes+f.Bytes
	}
	return l, nil
}

func marshalListings(out *bytes.Buffer, listings []listing) (err error) {
	for _, l := range listings {
		err = errors.Join(err, json.NewEncoder(out).Encode(l))
	}
	return err
}

func formatListings(out *bytes.Buffer, listings []listing) error {
	lines := []string{"KIND\tNAME\tTABLE\tTAKEN\tREGIONS\tFILES\tSIZE\tFAMILIES\n"}
	for _, l := range listings {
		lines = append(lines, l.Kind+"\t"+l.Name+"\t"+l.columns()+"\n")
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := w.Write([]byte(strings.Join(lines, "")))
	return errors.Join(err, w.Flush())
}

func (l *listedLayout) columns() string {
	if l == nil {
		return "-\t-\t-\t-\t-\t(broken)"
	}
	origin := "-\t-"
	if !l.Taken.IsZero() {
		origin = l.Table + "\t" + l.Taken.Format(time.RFC3339)
	}
	var families []string
	for _, f := range l.Families {
		families = append(families, f.Name)
	}
	columns := fmt.Sprintf("%s\t%d\t%d\t%s\t%s", origin, l.Regions, l.Files, roundedSize(l.Bytes), strings.Join(families, ","))
	if l.SkipFlush {
		columns += " (SKIPFLUSH: lacks unflushed writes)"
	}
	return columns
}

func roundedSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%dB", bytes)
	}
	size, units := float64(bytes)/1024, "KMGTPE"
	for ; size >= 1024; size /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f%ciB", size, units[0])
}
