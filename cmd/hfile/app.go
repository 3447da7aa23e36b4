package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gohfile/go-hfile/storage"
	"github.com/gohfile/go-hfile/storage/resolve"
)

// The exit statuses.
const (
	exitOK         = 0
	exitFailure    = 1
	exitUsage      = 2
	exitTrouble    = 2   // any failure of diff, for which 1 means a difference
	exitClosedPipe = 141 // as shells report a program that SIGPIPE has ended
)

// An app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	threads int
	access  accessFlags
	guard   storage.Guard // knows all that the run reads and writes

	resolver  resolve.Resolver
	wrapStore func(storage.Store) storage.Store // for tests to inject faults
}

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An exitStatus ends the program without a message, since the verb has said all there is.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "hfile",
		Short: "HBase's files without HBase",
		Long:  overview,
		Example: `  hfile ls /hbase
  hfile scan /hbase --snapshot nightly -o orders.parquet
  hfile import events.csv -o out --row-key id --family d`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.IntVar(&a.threads, "threads", 0, "use at most `N` cores (default: all)")
	a.access.register(flags)
	addVerbs(root, "Snapshots and tables", a.newLs(), a.newScan(), a.newSchema(), a.newSplits())
	addVerbs(root, "Files", a.newCat(), a.newWrite(), a.newSalvage(), a.newPrint())
	addVerbs(root, "Either of those", a.newCount(), a.newGet(), a.newDiff(), a.newInspect(), a.newVerify(), a.newTune(), a.newRewrite())
	addVerbs(root, "Bulk loading", a.newImport())
	root.AddCommand(a.newSpark())
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addHelp(root)
	addCompletion(root)
	return root
}

// run is the whole program, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return (&app{stdin: stdin, stdout: stdout, stderr: stderr}).run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) int {
	defer a.closeStores()
	defer context.AfterFunc(ctx, a.closeStores)() // ends reads that are stalled, since files outlive the context
	root := a.newRoot()
	registerFlagChoices(root, args)
	if isPrinterCommandLine(root, args) {
		args = append([]string{printVerb}, args...)
	}
	root.SetArgs(append([]string{}, args...))
	parsed := false // until then, every error is about the command line
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), a.limitThreads()); err != nil {
			return err
		}
		parsed = true
		return a.loadAccess()
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if isClosedStdout(err) {
		return exitClosedPipe
	}
	a.notef("%v%s", err, hint(err))
	if isUsageError(err) || !parsed {
		_, _ = fmt.Fprintf(a.stderr, "Run \"%s --help\" for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	if cmd.Name() == "diff" {
		return exitTrouble
	}
	return exitFailure
}

func isUsageError(err error) bool {
	_, isUsage := errors.AsType[usageError](err)
	return isUsage || errors.Is(err, storage.ErrUnsafeOutput) || errors.Is(err, resolve.ErrInvalidURL)
}

func (a *app) limitThreads() error {
	if a.threads < 0 {
		return fmt.Errorf("--threads must not be negative, but is %d", a.threads)
	}
	if a.threads > 0 && a.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(a.threads)
	}
	return nil
}

// interruptible turns Ctrl-C into a cancelled context, for verbs that have something to clean up or
// to report. If the verb is stuck, say on its input, the process ends soon after all the same.
func interruptible(ctx context.Context) (_ context.Context, stop func()) {
	const grace = 2 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	signals, stopped := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-stopped:
			return
		case <-signals:
			cancel(errors.New("interrupted"))
		}
		select {
		case <-stopped:
		case <-time.After(grace):
			os.Exit(exitFailure)
		}
	}()
	return ctx, func() {
		close(stopped)
		cancel(nil)
	}
}

// wantArgs checks the number of arguments; most is negative for no limit.
func wantArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usagef("got %d arguments, but the form is: hfile %s", len(args), cmd.Use)
		}
		return nil
	}
}
