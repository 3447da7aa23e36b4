package main

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/inspect"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/storage/resolve"
)

const printVerb = "print"

// The exit statuses of `hbase hfile`.
const (
	printerUsage      exitStatus = 1
	printerUnreadable exitStatus = 254
	printerEmptyRow   exitStatus = 255
)

type printerOptions struct {
	inspect.Printer
	files, properties []string
	region, row       string
	checkMOB, help    bool
}

func (o *printerOptions) newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet(printVerb, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringArrayVarP(&o.files, "file", "f", nil, "read this `FILE`; bare paths do too")
	flags.StringVarP(&o.region, "region", "r", "", "read every file of the region of this `NAME`; needs -Dhbase.rootdir")
	flags.BoolVarP(&o.Keys, "printkey", "e", false, "print the keys")
	flags.BoolVarP(&o.Values, "printkv", "p", false, "print the keys and values")
	flags.StringVarP(&o.row, "seekToRow", "w", "", "look at this `ROW` only")
	flags.BoolVarP(&o.Meta, "printmeta", "m", false, "print the trailer, file info and Bloom filters")
	flags.BoolVarP(&o.Index, "printblocks", "b", false, "print the root index")
	flags.BoolVarP(&o.Headers, "printblockheaders", "h", false, "print the headers of the blocks")
	flags.BoolVarP(&o.Stats, "stats", "s", false, "print statistics")
	flags.BoolVarP(&o.Details, "details", "d", false, "print statistics, with counts by range")
	flags.BoolVarP(&o.CheckRows, "checkrow", "k", false, "warn of rows that are out of order")
	flags.BoolVarP(&o.CheckFamily, "checkfamily", "a", false, "warn of families that do not belong")
	flags.BoolVarP(&o.checkMOB, "checkMobIntegrity", "i", false, "warn of MOB pointers that lead to no file")
	flags.BoolVarP(&o.Verbose, "verbose", "v", false, "name each file, and count the cells")
	flags.StringArrayVarP(&o.properties, "define", "D", nil, "set `hbase.rootdir=DIR`; other properties are ignored")
	flags.BoolVar(&o.help, "help", false, "help for "+printVerb)
	return flags
}

// lookUp finds the flag that an argument starts with. As in HBase, a long name may have one dash.
func lookUp(flags *pflag.FlagSet, arg string) (_ *pflag.Flag, long bool) {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if f := flags.Lookup(name); f != nil || name == "" || strings.HasPrefix(arg, "--") {
		return f, f != nil
	}
	return flags.ShorthandLookup(name[:1]), false
}

// isPrinterCommandLine reports whether one of HBase's flags comes before any verb. -h without a file
// asks for help.
func isPrinterCommandLine(root *cobra.Command, args []string) bool {
	flags := new(printerOptions).newFlags()
	var headers, paths bool
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			if verb, _, _ := root.Find(args[i : i+1]); !paths && (verb != root || strings.HasPrefix(arg, cobra.ShellCompRequestCmd)) {
				return false
			}
			paths = true
		} else if arg == "-h" {
			headers = true
		} else if name, _ := strings.CutPrefix(arg, "--"); arg == "-D" || root.PersistentFlags().Lookup(name) != nil {
			i++ // its value
		} else if f, _ := lookUp(flags, arg); f != nil && f.Name != "help" && f.Name != "define" {
			return true
		}
	}
	return headers && paths
}

func (a *app) newPrint() *cobra.Command {
	var o printerOptions
	cmd := &cobra.Command{
		Use:     printVerb + " [FLAG...] FILE...",
		Aliases: []string{"hfile"},
		Short:   `Stand in for "hbase hfile"; the verb may be left out`,
		Long: `Take the flags of "hbase hfile", and answer in its line formats and with its exit statuses: 0 even
after warnings, 1 for bad usage, and 254 at the first file that is missing or cannot be read.`,
		Example:            "  hfile -p -m -f FILE",
		DisableFlagParsing: true, // for HBase's spellings, and its status after a mistake
	}
	flags := o.newFlags()
	cmd.Flags().AddFlagSet(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.AddFlagSet(cmd.InheritedFlags())
		if err := o.parse(flags, args); o.help {
			return cmd.Help()
		} else if err = cmp.Or(err, a.limitThreads()); err != nil {
			a.notef("%v\nRun \"hfile %s --help\" for usage.", err, printVerb)
			return printerUsage
		}
		if flags.Changed("seekToRow") && len(o.Row) == 0 {
			_, _ = fmt.Fprintln(a.stderr, "Invalid row is specified.")
			return printerEmptyRow
		}
		if err := a.loadAccess(); err != nil {
			return err
		}
		return a.print(cmd.Context(), &o)
	}
	return cmd
}

func (o *printerOptions) parse(flags *pflag.FlagSet, args []string) (err error) {
	args = slices.Clone(args)
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		f, long := lookUp(flags, args[i])
		takesNext := f != nil && f.NoOptDefVal == "" && (long && !strings.Contains(args[i], "=") || len(args[i]) == 2)
		if long {
			args[i] = "--" + strings.TrimLeft(args[i], "-")
		}
		if takesNext {
			i++
		}
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	switch {
	case o.region != "" && len(o.files) > 0:
		return errors.New("give -f or -r, not both")
	case o.region != "" && o.rootDir() == "":
		return errors.New("-r needs the root directory: add -Dhbase.rootdir=DIR")
	case o.region == "" && len(o.files)+flags.NArg() == 0:
		return errors.New("name a file with -f")
	}
	o.files = append(o.files, flags.Args()...)
	o.Row, err = kv.Unescape(o.row)
	return err
}

func (o *printerOptions) rootDir() (dir string) {
	for _, property := range o.properties {
		if value, ok := strings.CutPrefix(property, "hbase.rootdir="); ok {
			dir = value
		}
	}
	return dir
}

func (a *app) print(ctx context.Context, o *printerOptions) error {
	o.Out, o.Warnings = a.stdout, a.stderr
	if o.region != "" {
		files, err := a.regionFiles(ctx, o)
		if err != nil {
			a.notef("%v", err)
			return printerUsage
		}
		o.files = append(files, o.files...)
	}
	if o.checkMOB {
		if err := o.verbosef("checkMobIntegrity is enabled"); err != nil {
			return err
		}
	}
	for _, path := range o.files {
		err := cmp.Or(o.Announce(resolve.Redact(path)), a.printFile(ctx, o, path))
		if err != nil && a.isMissing(ctx, path) {
			_, _ = fmt.Fprintf(a.stderr, "ERROR, file doesnt exist: %s\n", resolve.Redact(path)) // sic
			return printerUnreadable
		} else if isClosedStdout(err) {
			return err
		} else if err != nil {
			a.notef("%v%s", err, hint(err))
			return printerUnreadable
		}
	}
	return o.Finish()
}

func (a *app) isMissing(ctx context.Context, path string) bool {
	_, err := a.stat(ctx, path)
	return errors.Is(err, fs.ErrNotExist)
}

func (o *printerOptions) verbosef(format string, args ...any) (err error) {
	if o.Verbose {
		_, err = fmt.Fprintf(o.Out, format+"\n", args...)
	}
	return err
}

func (a *app) printFile(ctx context.Context, o *printerOptions, path string) error {
	if o.checkMOB {
		dir, _, _ := splitAtRoot(path)
		root, err := a.openRoot(ctx, cmp.Or(o.rootDir(), dir, "."), new(sourceFlags))
		if err != nil {
			return err
		}
		o.MOBExists = func(table, family, name string) (bool, error) { return root.HasMOBFile(ctx, table, family, name) }
	}
	return a.withFile(ctx, path, nil, o.Print)
}

// regionFiles lists the files in the families of a region, whose name is "TABLE,START,ID.ENCODED.".
func (a *app) regionFiles(ctx context.Context, o *printerOptions) (files []string, _ error) {
	table, rest, _ := strings.Cut(o.region, ",")
	if !strings.Contains(rest, ",") {
		return nil, fmt.Errorf("%s is not the name of a region: want TABLE,START,ID.ENCODED. as HBase shows it", kv.Quote([]byte(o.region)))
	}
	const encodedLen, firstMetaRegion = 2 * md5.Size, "1588230740"
	encoded := fmt.Sprintf("%x", md5.Sum([]byte(o.region)))
	if end := len(rest) - 1; end > encodedLen && rest[end] == '.' && rest[end-encodedLen-1] == '.' {
		encoded = rest[end-encodedLen : end]
	} else if o.region == "hbase:meta,,1" {
		encoded = firstMetaRegion
	}
	if !strings.Contains(table, ":") {
		table = "default:" + table
	}
	root, err := a.locate(ctx, o.rootDir())
	if err != nil {
		return nil, err
	}
	dir := root.Join("data", strings.Replace(table, ":", "/", 1), encoded)
	if err := o.verbosef("region dir -> %s", dir); err != nil {
		return nil, err
	}
	families, err := dir.List(ctx)
	for _, family := range families {
		if !family.IsDir || strings.HasPrefix(family.Name, ".") || family.Name == "recovered.edits" {
			continue
		}
		entries, listErr := dir.Join(family.Name).List(ctx)
		err = cmp.Or(err, listErr)
		for _, e := range entries {
			if !e.IsDir && !strings.HasPrefix(e.Name, ".") {
				files = append(files, dir.Join(family.Name, e.Name).String())
			}
		}
	}
	err = cmp.Or(err, o.verbosef("Number of region files found -> %d", len(files)))
	for i, path := range files {
		err = cmp.Or(err, o.verbosef("Found file[%d] -> %s", i+1, path))
	}
	return files, err
}
