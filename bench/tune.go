package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/internal/testutil/oracle"
	"github.com/gohfile/go-hfile/tune"
)

// tunedFormats are those that HBase is timed on, to compare its ranking with tune's.
func tunedFormats() (formats []string) {
	for _, codec := range []string{"NONE", "SNAPPY", "LZ4", "ZSTD", "GZ"} {
		for _, encoding := range []string{"NONE", "FAST_DIFF", "ROW_INDEX_V1"} {
			formats = append(formats, codec+":"+encoding)
		}
	}
	return formats
}

// tune holds the command's predictions against full rewrites, and its rankings against HBase's.
func (b *bench) tune() error {
	var results, agreements [][]string
	for _, s := range []shape{eventFiles, docFiles} {
		// HBase's files and results are kept apart from those of the files suite, which has other formats.
		own := *b
		own.dir, s.formats = b.path("tune"), tunedFormats()
		if err := os.MkdirAll(own.dir, 0o777); err != nil {
			return err
		}
		hbase, err := own.peerFiles(s)
		if err != nil {
			return err
		}
		source, start := own.hbaseFile(s.name+"-SNAPPY-FAST_DIFF"), time.Now()
		out, err := oracle.Output(b.hfile("tune", "--json", source))
		seconds := time.Since(start).Seconds()
		var report tune.Report
		if err == nil {
			err = json.Unmarshal([]byte(out), &report)
		}
		if err != nil {
			return err
		}
		f := report.Families[0]
		rewrites, worst, err := b.worstPrediction(source, f.Trials)
		if err != nil {
			return err
		}
		results = append(results, []string{
			s.name, fmt.Sprint(len(f.Trials)), figure(seconds), b.verdict(seconds <= 20, "20 s"),
			fmt.Sprint(rewrites), fmt.Sprintf("%+.1f%%", 100*worst), b.verdict(math.Abs(worst) <= 0.05, "5%"),
		})
		agreements = append(agreements, own.agreement(s.name, f.Trials, hbase))
	}
	printHeader("`tune` on the SNAPPY, FAST_DIFF file", "Data", "Settings tried", "Seconds", "Target", "Full rewrites", "Worst predicted size", "Target")
	for _, row := range results {
		printRow(row...)
	}
	printHeader("Rank correlation of `tune` with HBase's measurements, with blocks of 64 KiB", "Data", "Settings", "Size", "Write", "Scan", "Look-up, uncached")
	for _, row := range agreements {
		printRow(row...)
	}
	return nil
}

// worstPrediction rewrites the file under every third setting, and returns the largest relative error.
func (b *bench) worstPrediction(source string, trials []*tune.Trial) (rewrites int, worst float64, _ error) {
	path := b.path("tuned.hfile")
	defer os.Remove(path)
	for i := 0; i < len(trials); i, rewrites = i+3, rewrites+1 {
		t := trials[i]
		if _, err := oracle.Output(b.hfile("rewrite", source, "-o", path, "--force",
			"--compression", t.Compression, "--encoding", t.Encoding, "--block-size", fmt.Sprint(t.BlockSize))); err != nil {
			return 0, 0, err
		}
		written, err := os.Stat(path)
		if err != nil {
			return 0, 0, err
		}
		if miss := float64(t.Size)/float64(written.Size()) - 1; math.Abs(miss) > math.Abs(worst) {
			worst = miss
		}
	}
	return rewrites, worst, nil
}

func (b *bench) agreement(data string, trials []*tune.Trial, hbase map[string]timing) []string {
	var ours, theirs [4][]float64
	for _, t := range trials {
		name := strings.Join([]string{data, t.Compression, t.Encoding}, "-")
		file, err := os.Stat(b.hbaseFile(name))
		if err != nil || t.BlockSize != 64<<10 {
			continue
		}
		speed := func(work string) float64 { return float64(hbase[work+"/"+name].items) / hbase[work+"/"+name].seconds }
		for i, pair := range [4][2]float64{
			{float64(t.Size), float64(file.Size())}, {t.Write, speed("write")}, {t.Scan, speed("scan")}, {t.LookUps, speed("seek-uncached")},
		} {
			ours[i], theirs[i] = append(ours[i], pair[0]), append(theirs[i], pair[1])
		}
	}
	row := []string{data, fmt.Sprint(len(ours[0]))}
	for i := range ours {
		row = append(row, fmt.Sprintf("%.2f", spearman(ours[i], theirs[i])))
	}
	return row
}

// spearman is 1 if two lists without ties rank alike, 0 if their ranks are unrelated, and -1 if they are opposite.
func spearman(a, b []float64) float64 {
	sortedA, sortedB, n := slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)), float64(len(a))
	var squares float64
	for i := range a {
		d := float64(slices.Index(sortedA, a[i]) - slices.Index(sortedB, b[i]))
		squares += d * d
	}
	return 1 - 6*squares/(n*(n*n-1))
}
