package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gohfile/go-hfile/inspect"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func runSpark(t *testing.T, step string, r sparkRequest, records string) result {
	r.Parent = os.Getppid()
	line, err := json.Marshal(r)
	ht.Must(t, err)
	return runWith(t, string(line)+"\n"+records, "spark", step)
}

func askSpark[Answer any](t *testing.T, step string, r sparkRequest, records string) (answer Answer) {
	t.Helper()
	ht.Must(t, json.Unmarshal([]byte(runSpark(t, step, r, records).want(exitOK).stdout), &answer))
	return answer
}

func TestSparkTasksShareOneStateAndClock(t *testing.T) {
	root := t.TempDir()
	ht.Must(t, os.CopyFS(root, os.DirFS("../../testdata/tables/root")))
	before := time.Now().UnixMilli()
	plan := askSpark[readPlan](t, "plan", sparkRequest{Options: sparkOptions{"path": root, "table": "plain", "ignorewals": "true"}}, "")
	if now, _ := strconv.ParseInt(plan.Options["now"], 10, 64); now < before || now > time.Now().UnixMilli() {
		t.Errorf("the tasks get the options %v", plan.Options)
	}
	task := sparkRequest{Options: plan.Options, Source: plan.Source, Splits: plan.Partitions[0]}
	runSpark(t, "read", task, "").want(exitOK)

	files, err := filepath.Glob(filepath.Join(root, "data/default/plain", task.Splits[0].Region, "a/*"))
	ht.Must(t, err)
	ht.Must(t, os.Remove(files[0]))
	wantText(t, runSpark(t, "read", task, "").want(exitFailure, "has changed since the query was planned").stdout, "")
}

func TestSparkOptions(t *testing.T) {
	for says, options := range map[string]sparkOptions{
		`unknown option "output"`:        {"output": "x"},
		"split-size is given in two":     {"splitsize": "1", "split_size": "2"},
		"use the DataFrame's limit()":    {"limit": "5"},
		"hbase.mapreduce.scan.row.strat": {"hbase.mapreduce.scan.row.strat": "a"},
		"give one path":                  {"path": ""},
		`type "intt"`:                    {"fields": "key id intt"},
	} {
		if _, given := options["path"]; !given {
			options["path"] = "../../testdata/tables/root"
		}
		options["snapshot"] = "plain-snap"
		runSpark(t, "describe", sparkRequest{Options: options}, "").want(exitFailure, says)
	}
}

// arrowOf returns cells text as an Arrow stream.
func arrowOf(t *testing.T, cells string) string {
	file := filepath.Join(t.TempDir(), "file")
	runWith(t, cells, "write", "-", "-o", file).want(exitOK)
	return succeed(t, "cat", file, "--format", "arrow")
}

func TestSparkCommitMergesWhatTheLoaderWouldRefuse(t *testing.T) {
	ht.SkipIfShort(t)
	out := filepath.Join(t.TempDir(), "out")
	options := sparkOptions{"path": out, "boundaries": "m", "compression": "gz"}
	plan := askSpark[writePlan](t, "begin", sparkRequest{Options: options, Header: []string{"row"}}, arrowOf(t, ""))
	job := sparkRequest{Options: plan.Options, Job: plan.Job}
	var low, high strings.Builder
	var files []attemptFile
	for task := range inspect.DefaultMaxFiles + 1 {
		cells := fmt.Sprintf("a%02d\tf\tq\t1\tPut\tv\n", task)
		if low.WriteString(cells); task < 2 {
			cells += "z" + cells
			high.WriteString(cells[len(cells)/2:])
		}
		files = append(files, askSpark[[]attemptFile](t, "write", job, arrowOf(t, cells))...)
	}
	job.Files = files
	runSpark(t, "commit", job, "").want(exitOK)

	wantFiles(t, filepath.Dir(out), 1)
	wantFiles(t, filepath.Join(out, "f"), 1+2)
	succeed(t, "verify", out, "--splits", tempFile(t, "m\n"))
	names, err := filepath.Glob(filepath.Join(out, "f/*"))
	ht.Must(t, err)
	merged := filepath.Join(t.TempDir(), "merged")
	succeed(t, append([]string{"rewrite", "-o", merged}, names...)...)
	wantText(t, succeed(t, "cat", merged), low.String()+high.String())
}

func TestSparkCommitNeedsEveryFile(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	records := arrowOf(t, "a\tf\tq\t1\tPut\tv\n")
	plan := askSpark[writePlan](t, "begin", sparkRequest{Options: sparkOptions{"path": out}, Header: []string{"row"}}, arrowOf(t, ""))
	job := sparkRequest{Options: plan.Options, Job: plan.Job}
	runSpark(t, "write", job, records[:len(records)-8]).want(exitFailure, "no end mark")
	job.Files = askSpark[[]attemptFile](t, "write", job, records)
	ht.Must(t, os.RemoveAll(filepath.Join(out, "..", job.Job, job.Files[0].Attempt)))
	runSpark(t, "commit", job, "").want(exitFailure)
	runSpark(t, "abort", job, "").want(exitOK)
	wantFiles(t, filepath.Dir(out), 0)
}
