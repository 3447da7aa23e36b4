package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestVersion(t *testing.T) {
	defer func(old string) { version = old }(version)
	version = "1.2.3"
	if got := succeed(t, "--version"); !regexp.MustCompile(`^hfile version 1\.2\.3 \(go1.+, \w+/\w+\)\n$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}

func TestUnknownTopics(t *testing.T) {
	for _, args := range [][]string{{"help", "dog"}, {"completion", "dog"}, {"completion"}} {
		wantText(t, runWith(t, "", args...).want(exitUsage).stdout, "")
	}
}

func TestRootInPlaceOfFile(t *testing.T) {
	for _, verb := range []string{"count", "inspect", "tune", "verify"} {
		runWith(t, "", verb, "../../testdata/tables/root").want(exitUsage, "root directory", "--snapshot")
	}
}

// eachFlag leaves out the verb that has HBase's flags.
func eachFlag(visit func(verb string, f *pflag.Flag)) {
	for _, verb := range new(app).newRoot().Commands() {
		if verb.Name() != printVerb {
			verb.Flags().VisitAll(func(f *pflag.Flag) { visit(verb.Name(), f) })
		}
	}
}

func TestFlagsAreAlikeInAllVerbs(t *testing.T) {
	forms := map[string]string{}
	eachFlag(func(verb string, f *pflag.Flag) {
		value, _ := pflag.UnquoteUsage(f)
		switch {
		case value != strings.ToUpper(value):
			t.Errorf("%s --%s does not name its value", verb, f.Name)
		case f.Name == "output":
			value = "PATH"
		case verb == "import" && (f.Name == "columns" || f.Name == "family"): // of the input, as in ImportTsv
			return
		}
		form := f.Shorthand + " " + value
		if other, seen := forms[f.Name]; seen && other != form {
			t.Errorf("--%s is %q in %s, but %q elsewhere", f.Name, form, verb, other)
		}
		forms[f.Name] = form
	})
}

func complete(t *testing.T, words ...string) (matches []string) {
	for line := range strings.Lines(succeed(t, append([]string{"__completeNoDesc"}, words...)...)) {
		if !strings.HasPrefix(line, ":") {
			matches = append(matches, strings.TrimSpace(line))
		}
	}
	return matches
}

func TestCompletion(t *testing.T) {
	for typed, want := range map[string]string{
		"sc": "scan schema", "scan --snap": "--snapshot", "scan --format ": "cells jsonl csv arrow parquet", "import --format t": "tsv",
		"write --compression z": "zstd", "write --compression=S": "SNAPPY", "rewrite --bloom ROW": "ROW ROWCOL ROWPREFIX_FIXED_LENGTH",
		"tune --codecs gz,l": "gz,lz4", "import --split-algorithm He": "HexStringSplit", "cat ": "", "help sa": "salvage",
	} {
		wantText(t, strings.Join(complete(t, strings.Split(typed, " ")...), " "), want)
	}
	for _, shell := range []string{"bash", "fish", "powershell", "zsh"} {
		if !strings.Contains(succeed(t, "completion", shell), "__complete") {
			t.Errorf("the script for %s does not call the program", shell)
		}
	}
}

// The values that the help of a flag lists are those that are completed, and the flag takes each.
func TestCompletedValues(t *testing.T) {
	listed := regexp.MustCompile("^[^;]*`\\w+`[^:]*: (\\w+)(?: \\(.*?\\))?(?:,| for )")
	eachFlag(func(verb string, f *pflag.Flag) {
		values := complete(t, verb, "--"+f.Name+"=")
		if m := listed.FindStringSubmatch(f.Usage); m != nil && strings.Contains(f.Usage, " or ") && f.Name != "timestamp-column" && !slices.Contains(values, m[1]) {
			t.Errorf("%s --%s does not complete %s", verb, f.Name, m[1])
		}
		for _, value := range values {
			if err := f.Value.Set(value); err != nil || !strings.Contains(f.Usage, value) && f.Name != "codecs" && f.Name != "key-hash" {
				t.Errorf("%s --%s %s: got %v, and the help %q", verb, f.Name, value, err, f.Usage)
			}
		}
	})
}
