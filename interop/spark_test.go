//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/testutil/oracle"
)

// spark/check runs Spark itself, on the local disk. checkSparkSteps plays its part on the other stores.

type sparkRequest = map[string]any

// sparkStep returns the output of a step, and also decodes it into any answer.
func sparkStep(t *testing.T, program, step string, request sparkRequest, records string, answer any) string {
	t.Helper()
	request["parent"] = os.Getpid()
	line, err := json.Marshal(request)
	ht.Must(t, err)
	cmd := exec.CommandContext(t.Context(), program, "spark", step)
	cmd.Stdin = bytes.NewReader(append(append(line, '\n'), records...))
	out, err := oracle.Output(cmd)
	if ht.Must(t, err); answer != nil {
		ht.Must(t, json.Unmarshal([]byte(out), answer))
	}
	return out
}

// checkSparkSteps copies a snapshot to bulk-load files, with each task run twice.
func checkSparkSteps(t *testing.T, r remote, program string) {
	const local = "../testdata/tables/root"
	root, place := r.top.Join("root"), r.top.Join("place")
	ht.Must(t, r.upload(t.Context(), local, root.Name))
	var plan struct {
		Options    map[string]string
		Source     string
		Partitions []any
	}
	sparkStep(t, program, "plan", sparkRequest{"options": map[string]string{"path": root.String(), "snapshot": "plain-snap"}}, "", &plan)
	var partitions []string
	for _, splits := range plan.Partitions {
		partitions = append(partitions, sparkStep(t, program, "read", sparkRequest{"options": plan.Options, "source": plan.Source, "splits": splits}, "", nil))
	}

	options := map[string]string{"path": place.Join("out").String(), "splits-from": root.String(), "snapshot": "plain-snap", "force": "true"}
	for _, end := range []string{"commit", "commit", "abort"} {
		var job sparkRequest
		sparkStep(t, program, "begin", sparkRequest{"options": options, "header": []string{"row"}}, partitions[0], &job)
		var files, own []any
		for _, records := range partitions {
			sparkStep(t, program, "write", job, records, nil)
			sparkStep(t, program, "write", job, records, &own)
			files, own = append(files, own...), nil
		}
		job["files"] = files
		sparkStep(t, program, end, job, "", nil)
	}

	if entries, err := place.List(t.Context()); err != nil || len(entries) != 1 || entries[0].Name != "out" {
		t.Errorf("beside the output: %v, %v", entries, err)
	}
	cat := []string{"cat"}
	for _, family := range []string{"a", "b", "c"} {
		entries, err := place.Join("out", family).List(t.Context())
		ht.Must(t, err)
		for _, entry := range entries {
			cat = append(cat, place.Join("out", family, entry.Name).String())
		}
	}
	sorted := func(text string) []byte { return []byte(strings.Join(slices.Sorted(strings.Lines(text)), "")) }
	ht.WantBytes(t, sorted(output(t, program, cat...)), sorted(output(t, program, "scan", local, "--snapshot", "plain-snap")))
	output(t, program, "verify", place.Join("out").String())
}
