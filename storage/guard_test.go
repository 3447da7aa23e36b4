package storage_test

import (
	"errors"
	"testing"

	"github.com/gohfile/go-hfile/storage"
)

func TestGuardComparesURLs(t *testing.T) {
	for _, c := range []struct {
		input, output string
		overlaps      bool
	}{
		{"s3://b/out/x", "S3A://b/out/", true}, {"s3://b/out.rejects", "s3://b/out", false}, {"s3://b/out", "s3://c/out", false}, {"s3://b", "s3://b/out", true},
		{"hdfs://n/a//b/../out", "hdfs://n:8020/a/out", true}, {"hdfs:///a", "hdfs://n/a/out", true}, {"hdfs://m/a", "hdfs://n/a", false}, {"s3://b/out", "/out", false},
	} {
		var inputFirst, outputFirst storage.Guard
		for _, err := range []error{
			errors.Join(inputFirst.AddInputs(c.input), inputFirst.AddOutput(c.output)),
			errors.Join(outputFirst.AddOutput(c.output), outputFirst.AddInputs(c.input)),
		} {
			if errors.Is(err, storage.ErrUnsafeOutput) != c.overlaps {
				t.Errorf("%s and %s: got %v", c.input, c.output, err)
			}
		}
	}
	if storage.SameLocation("hdfs:///a", "hdfs://n/a") || !storage.SameLocation("s3://b/a/", "s3a://b/a") {
		t.Error("SameLocation must hold only for what is known to be the same")
	}
}
