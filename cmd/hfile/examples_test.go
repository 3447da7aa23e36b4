package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

// The examples in the help, and the blocks marked sh in the pages, are run in a shell that is written in Go,
// each in a new copy of the files of exampleWorld. Every command must succeed, unless its comment says
// "exits with N". A block marked "text output" is what the block before it prints, with ... for any text.
//
// A command is not run, and only has its flags parsed, if it names a remote URL, if it calls one of
// otherTools, or if its comment starts with "needs".
var (
	otherTools = []string{"duckdb", "go", "goreleaser", "grep", "hbase", "kinit", "pip", "python"}
	remoteURL  = regexp.MustCompile(`(?i)\b(hdfs|s3a?|https?)://`)
	needsMore  = regexp.MustCompile(`# needs `)
	exitsWith  = regexp.MustCompile(`#.*exits with (\d+)`)
)

func TestHelpExamples(t *testing.T) {
	w, root := newExampleWorld(t), new(app).newRoot()
	for _, verb := range append(root.Commands(), root) {
		name := strings.Fields(verb.CommandPath())[1:]
		if help := succeed(t, append(name, "--help")...); verb.Example == "" && !verb.Hidden || !strings.Contains(help, verb.Example) {
			t.Errorf("the help of %s has no example", verb.CommandPath())
		}
		for line := range strings.Lines(verb.Example) {
			t.Run(verb.Name(), func(t *testing.T) { w.runScript(t, line) })
		}
	}
}

func TestCommandsInPages(t *testing.T) {
	w := newExampleWorld(t)
	for _, p := range readPages(t) {
		for i, b := range p.blocks {
			if b.kind != "sh" {
				if regexp.MustCompile(`(?m)^(\$ )?hfile [-a-z]`).MatchString(b.text) {
					t.Errorf("%s:%d: a block with commands must be marked sh", p.name, b.line)
				}
				continue
			}
			t.Run(fmt.Sprint(p.name, ":", b.line), func(t *testing.T) {
				got := w.runScript(t, b.text)
				if i+1 == len(p.blocks) || p.blocks[i+1].kind != "text output" {
					return
				}
				want := p.blocks[i+1].text
				if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `$`).MatchString(got) {
					t.Errorf("got\n%s\nbut the page shows\n%s", got, want)
				}
			})
		}
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// runScript returns stdout and stderr together.
func (w *exampleWorld) runScript(t *testing.T, script string) string {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "example")
	ht.Must(t, err)
	w.enter(t)
	var out lockedBuffer
	shell, err := interp.New(interp.StdIO(nil, &out, &out), interp.Params("-o", "pipefail"), interp.Env(expand.ListEnviron()),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return w.execute }))
	ht.Must(t, err)
	lines := strings.Split(script, "\n")
	for _, statement := range parsed.Stmts {
		text := strings.Join(lines[statement.Pos().Line()-1:statement.End().Line()], "\n")
		calls := callsIn(statement)
		if remoteURL.MatchString(text) || needsMore.MatchString(text) || slices.ContainsFunc(calls, isOtherTool) {
			for _, args := range calls {
				if args, ok := ownArguments(args); ok {
					ht.Must(t, parseOnly(args))
				}
			}
			continue
		}
		err, want := shell.Run(t.Context(), statement), "<nil>"
		if m := exitsWith.FindStringSubmatch(text); m != nil {
			want = "exit status " + m[1]
		}
		if fmt.Sprint(err) != want {
			t.Fatalf("%s\ngot %v, want %s, after\n%s", text, err, want, &out.text)
		}
	}
	return out.text.String()
}

// callsIn returns the words of each call, without running any.
func callsIn(statement *syntax.Stmt) (calls [][]string) {
	for node := range syntax.Preorder(statement) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				text, _ := expand.Literal(nil, word) // the output of a command counts as nothing
				words = append(words, text)
			}
			calls = append(calls, words)
		}
	}
	return calls
}

func ownArguments(call []string) (args []string, ok bool) {
	for _, program := range [][]string{{"hfile"}, {"go", "run", "./cmd/hfile"}} {
		if len(call) >= len(program) && slices.Equal(call[:len(program)], program) {
			return call[len(program):], true
		}
	}
	return nil, false
}

func isOtherTool(call []string) bool {
	_, own := ownArguments(call)
	return !own && slices.Contains(otherTools, call[0])
}

func parseOnly(args []string) error {
	root := new(app).newRoot()
	if isPrinterCommandLine(root, args) {
		var o printerOptions
		return o.parse(o.newFlags(), args)
	}
	verb, args, err := root.Find(args)
	if err != nil {
		return err
	}
	return cmp.Or(verb.ParseFlags(args), verb.ValidateArgs(verb.Flags().Args()))
}

// execute stands in for all programs, so that the shell starts none.
func (w *exampleWorld) execute(ctx context.Context, call []string) error {
	shell := interp.HandlerCtx(ctx)
	if slices.Equal(call, []string{"cat"}) {
		_, err := io.Copy(shell.Stdout, shell.Stdin)
		return err
	}
	args, own := ownArguments(call)
	if !own || slices.ContainsFunc(args, remoteURL.MatchString) {
		return errors.New(`this cannot run here, so it wants a comment that starts with "needs"`)
	}
	for i, arg := range args {
		if arg == "/hbase" || arg == "/backup" {
			args[i] = w.root
		} else if strings.HasPrefix(arg, "testdata/") {
			args[i] = filepath.Join(repository, arg)
		}
	}
	if slices.Contains(args, "tune") {
		args = append(args, "--budget=1s")
	}
	if status := run(ctx, args, cmp.Or[io.Reader](shell.Stdin, strings.NewReader("")), shell.Stdout, shell.Stderr); status != exitOK {
		return interp.ExitStatus(status)
	}
	return nil
}

func (w *exampleWorld) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	ht.Must(t, os.CopyFS(".", os.DirFS(w.files)))
}
