package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/storage/resolve"
	"github.com/gohfile/go-hfile/table"
)

// A sparkRequest is the first line of input, in JSON, to each step that the package in spark/ runs. Records
// follow it as an Arrow stream. The two ship together, so the protocol can change freely.
type sparkRequest struct {
	// Parent is the process without which the step has no purpose.
	Parent int
	// Options are the user's, or what the planning step has made of them.
	Options sparkOptions

	Fields     []sparkField
	Conditions []typed.Condition
	Source     string // its digest
	Splits     []table.Split

	Header  []string
	TempDir string
	Job     string
	Files   []attemptFile
}

// A sparkStep returns what is to be printed as JSON, or nil.
type sparkStep func(*app, context.Context, *sparkRequest) (any, error)

func (a *app) newSpark() *cobra.Command {
	steps := map[string]sparkStep{
		"describe": (*app).sparkDescribe, "plan": (*app).sparkPlan, "read": (*app).sparkRead,
		"prepare": (*app).sparkPrepare, "sample": (*app).sparkSample, "route": (*app).sparkRoute,
		"begin": (*app).sparkBegin, "write": (*app).sparkWrite, "commit": (*app).sparkCommit, "abort": (*app).sparkAbort,
	}
	return &cobra.Command{
		Use:       "spark STEP",
		Short:     "Run a step for the Spark data source",
		Hidden:    true,
		ValidArgs: slices.Collect(maps.Keys(steps)),
		Args:      cobra.MatchAll(wantArgs(1, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.runSparkStep(cmd.Context(), steps[args[0]])
			if usage, ok := errors.AsType[usageError](err); ok { // this verb's help would not help
				return usage.error
			}
			return err
		},
	}
}

func (a *app) runSparkStep(ctx context.Context, step sparkStep) error {
	in := bufio.NewReader(a.stdin)
	line, err := in.ReadBytes('\n')
	var request sparkRequest
	if err == nil {
		err = json.Unmarshal(line, &request)
	}
	if err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	a.stdin = in
	ctx, stop := interruptible(ctx)
	defer stop()
	go watchParent(ctx, request.Parent)
	response, err := step(a, ctx, &request)
	if err != nil || response == nil {
		return err
	}
	return json.NewEncoder(a.stdout).Encode(response)
}

// watchParent interrupts this process once it is an orphan, since Spark ends a task by killing its Python.
func watchParent(ctx context.Context, parent int) {
	for os.Getppid() == parent {
		select {
		case <-ctx.Done():
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Signal(os.Interrupt) // without it, the closed pipes still end the step
	}
}

// sparkOptions are flags without their dashes. Spark folds the letter case of their names, so "splitSize",
// "split_size" and "split-size" are one.
type sparkOptions map[string]string

func optionKey(name string) string {
	if strings.HasPrefix(name, "hbase.") {
		return name
	}
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

// apply sets the flags, apart from those that are withheld, and leaves the options under the flags' names.
func (o sparkOptions) apply(flags *pflag.FlagSet, withheld ...string) error {
	names := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(withheld, f.Name) {
			names[optionKey(f.Name)] = f.Name
		}
	})
	given := maps.Clone(o)
	clear(o)
	for _, spelling := range slices.Sorted(maps.Keys(given)) {
		name, known := names[optionKey(spelling)]
		flag, value := name, given[spelling]
		if strings.HasPrefix(spelling, "hbase.mapreduce.scan") && flags.Lookup("define") != nil {
			name, known, flag, value = spelling, true, "define", spelling+"="+value
		}
		if _, twice := o[name]; twice {
			return fmt.Errorf("the option %s is given in two spellings", name)
		} else if !known {
			return fmt.Errorf("unknown option %+q: want one of %s", spelling, strings.Join(slices.Sorted(maps.Values(names)), ", "))
		}
		if err := flags.Set(flag, value); err != nil {
			return err
		}
		o[name] = given[spelling]
	}
	if o["path"] == "" {
		return errors.New("give one path, to load() or to save()")
	}
	return nil
}

// newSparkFlags defines those that reading and writing share, apart from the schema's file.
func (a *app) newSparkFlags(path *string, schema *schemaFlags) *pflag.FlagSet {
	flags := pflag.NewFlagSet("spark", pflag.ContinueOnError)
	a.access.register(flags)
	flags.StringVar(path, "path", "", "")
	flags.Func("fields", "", func(text string) error {
		schema.lines = []string{text}
		return nil
	})
	return flags
}

// makePortable turns what only the driver can resolve into options that mean the same on any executor.
func (a *app) makePortable(ctx context.Context, o sparkOptions) error {
	for _, name := range []string{"path", "splits-from"} {
		if o[name] != "" {
			o[name] = resolve.AbsoluteURL(o[name])
		}
	}
	if o["schema"] == "" {
		return nil
	}
	file, _, err := a.openInput(ctx, o["schema"])
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	o["fields"] = string(text)
	delete(o, "schema")
	return err
}
