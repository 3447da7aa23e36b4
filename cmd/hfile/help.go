package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const overview = `HBase's files without HBase: scan snapshots, make bulk-load files, and read, write and check HFiles.

A FILE, DIR or ROOT is a local path, or an hdfs://, s3:// or s3a:// URL. Data goes to stdout, and
messages to stderr. The exit status is 0 for success, 1 for a failure or for damage, and 2 for bad usage;
diff exits with 1 for a difference, and with 2 for any failure.`

// version is set by the linker in a release.
var version string

// describeVersion falls back on what the go command has recorded of the module or the commit.
func describeVersion() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, info.Main.Version)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(name, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// addVerbs lists some verbs under a title.
func addVerbs(root *cobra.Command, title string, verbs ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, verb := range verbs {
		verb.GroupID = title
	}
	root.AddCommand(verbs...)
}

// addHelp adds --version and the verb "help", which in cobra's own form succeeds for an unknown verb.
func addHelp(root *cobra.Command) {
	root.Version = describeVersion()
	root.Flags().Bool("version", false, "print the version") // without cobra's -v, which is a flag of hbase hfile
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  hfile help scan"
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}
}
