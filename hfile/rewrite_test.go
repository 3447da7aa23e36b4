package hfile_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/internal/wire"
	"github.com/gohfile/go-hfile/kv"
)

func rewrite(t *testing.T, inputs ...*hfile.Reader) *hfile.Reader {
	t.Helper()
	o, err := hfile.RewriteOptions(inputs...)
	ht.Must(t, err)
	var file bytes.Buffer
	ht.Must(t, hfile.Rewrite(&file, o, inputs...))
	return ht.Open(t, file.Bytes(), hfile.ReaderOptions{MasterKey: ht.MasterKey})
}

func TestRewriteKeepsWhatHBaseWrote(t *testing.T) {
	for _, m := range ht.Matrix(t, hbaseFiles) {
		t.Run(m.Name(), func(t *testing.T) {
			original, want := ht.ReadFile(t, m.Path()), m.WriterOptions(t)
			r := ht.Open(t, original, m.ReaderOptions(t))
			o, err := hfile.RewriteOptions(r)
			ht.Must(t, err)
			if o.Compression != want.Compression || o.Codec.ZstdFramed != want.Codec.ZstdFramed || o.KeyHash != want.KeyHash ||
				!bytes.Equal(o.MasterKey, want.MasterKey) || !bytes.Equal(o.Codec.ZstdDictionary, want.Codec.ZstdDictionary) {
				t.Errorf("got %+v, want %+v", o, want)
			}
			if want.Compression != block.NoCompression || want.MasterKey != nil || want.EncodedBlockRatio > 0 {
				return
			}
			// These belong to the cluster, not to the file.
			o.CreateTime, o.IndexBlockSize, o.Bloom.ChunkSize = ht.CreateTime, want.IndexBlockSize, want.Bloom.ChunkSize
			var file bytes.Buffer
			ht.Must(t, hfile.Rewrite(&file, o, r))
			ht.WantBytes(t, file.Bytes(), original)
		})
	}
}

func TestMergeAgainstAStableSort(t *testing.T) {
	for seed := range 60 {
		random := ht.Random(seed)
		pool := ht.RandomCells(random, 150, true)
		var inputs []*hfile.Reader
		var want []kv.Cell
		for rank := 1 + random.IntN(7); rank > 0; rank-- { // the winner first
			var cells []kv.Cell
			for keeping, i := false, 0; i < len(pool); i++ {
				if keeping = keeping != (random.IntN(8) == 0); keeping {
					c := pool[i]
					c.Value, c.SequenceID = fmt.Append(nil, rank, i), random.Int64N(2)*100
					cells = append(cells, c)
				}
			}
			ht.Sort(cells)
			o := ht.RandomOptions(random, true)
			o.SequenceID = int64(100 + rank)
			inputs = append(inputs, ht.Open(t, ht.Write(t, cells, o), hfile.ReaderOptions{MasterKey: ht.MasterKey}))
			want = append(want, cells...)
		}
		random.Shuffle(len(inputs), func(i, j int) { inputs[i], inputs[j] = inputs[j], inputs[i] })
		got, err := ht.Read(rewrite(t, inputs...))
		ht.Must(t, err)
		ht.Sort(want)
		ht.WantCells(t, got, want)
	}
}

// duplicate returns a file with one cell, whose key all such files share.
func duplicate(t *testing.T, name, value string, cellSequenceID int64, o hfile.WriterOptions) *hfile.Reader {
	cell := put("r", "q", 1)
	cell.Value, cell.SequenceID = []byte(value), cellSequenceID
	return ht.Open(t, ht.Write(t, []kv.Cell{cell}, o), hfile.ReaderOptions{Path: "dir/" + name, MasterKey: ht.MasterKey})
}

func TestTheSameDuplicateWinsAsInHBase(t *testing.T) {
	type options = hfile.WriterOptions
	loadedAt := func(ms int64) options {
		return options{Origin: hfile.BulkLoad, Info: hfile.FileInfo{hfile.InfoBulkLoadTime: wire.Int64(ms)}}
	}
	keepsIDs := loadedAt(1)
	keepsIDs.Info[hfile.InfoKeepCellSequenceIDs] = wire.Bool(true)
	for rule, c := range map[string]struct {
		winner, loser *hfile.Reader
		sequenceID    int64
	}{
		"cell's id":    {duplicate(t, "a", "won", 5, options{SequenceID: 6}), duplicate(t, "b", "los", 4, options{SequenceID: 9}), 9},
		"file's id":    {duplicate(t, "a", "won", 0, options{SequenceID: 9}), duplicate(t, "b", "los", 0, options{SequenceID: 6}), 9},
		"id in a name": {duplicate(t, "a_SeqId_8_", "won", 0, loadedAt(1)), duplicate(t, "b", "los", 7, options{SequenceID: 20}), 20},
		"later put":    {duplicate(t, "a", "won", 9, options{}), duplicate(t, "b_SeqId_8_", "los", 50, loadedAt(1)), 9},
		"ids kept":     {duplicate(t, "a", "won", 3, options{}), duplicate(t, "b_SeqId_8_", "los", 2, keepsIDs), 9},
		"not loaded":   {duplicate(t, "a", "won", 0, options{}), duplicate(t, "b", "los", 3, loadedAt(1)), 0},
		"smaller file": {duplicate(t, "a", "won", 0, options{}), duplicate(t, "b", "lost", 0, options{}), 0},
		"later load":   {duplicate(t, "a_SeqId_4_", "won", 0, loadedAt(2)), duplicate(t, "b_SeqId_4_", "los", 0, loadedAt(1)), 4},
		"later name":   {duplicate(t, "b", "won", 0, options{}), duplicate(t, "a", "los", 0, options{}), 0},
	} {
		for _, merged := range []*hfile.Reader{rewrite(t, c.winner, c.loser), rewrite(t, c.loser, c.winner)} {
			cells, err := ht.Read(merged)
			ht.Must(t, err)
			if s := merged.Standing(); len(cells) != 2 || string(cells[0].Value) != "won" || s.SequenceID != c.sequenceID || s.StampsCells {
				t.Errorf("%s: got %s in a file of standing %+v", rule, ht.FormatCells(cells), s)
			}
		}
	}
}

func TestMergeKeepsWhatAnyInputNeeds(t *testing.T) {
	older := duplicate(t, "a", "", 0, hfile.WriterOptions{
		SequenceID: 1, MajorCompacted: true, MasterKey: ht.MasterKey, Tags: true,
		Info: hfile.FileInfo{
			"same": {1}, "differs": {1}, hfile.InfoHistorical: wire.Bool(true),
			hfile.InfoMOBFiles: []byte("t/m1,m2//u/m3"), hfile.InfoCompactionEvent: []byte("PBUF\x0A\x01x"),
		},
	})
	newer := duplicate(t, "b", "", 0, hfile.WriterOptions{
		SequenceID: 2, MajorCompacted: true, Compression: block.LZ4,
		Info: hfile.FileInfo{"same": {1}, "differs": {2}, hfile.InfoMOBFiles: []byte("t/m0,m2"), hfile.InfoCompactionEvent: []byte("PBUF\x0A\x01y")},
	})
	merged := rewrite(t, older, newer)
	info := merged.Info()
	replaced, err := info.ReplacedFiles()
	ht.Must(t, err)
	if merged.Trailer().WrappedKey == nil || merged.Trailer().Compression != block.LZ4 || !merged.Layout().Tags ||
		info.Bool(hfile.InfoMajorCompacted) || info.Bool(hfile.InfoHistorical) || !info.Has("same") || info.Has("differs") ||
		string(info[hfile.InfoMOBFiles]) != "t/m0,m1,m2//u/m3" || !slices.Equal(replaced, []string{"x", "y"}) {
		t.Errorf("got %+v, %+v and %q", merged.Trailer(), merged.Layout(), info)
	}
	if !rewrite(t, older).Info().Bool(hfile.InfoMajorCompacted) {
		t.Error("a lone input is no longer major-compacted")
	}
}

func TestRewriteOfADamagedInputIsNeverCompleted(t *testing.T) {
	file := ht.Write(t, largeCells(), hfile.WriterOptions{})
	file[len(file)/2] ^= 1
	inputs := []*hfile.Reader{ht.Open(t, file, hfile.ReaderOptions{Path: "bad"}), duplicate(t, "good", "", 0, hfile.WriterOptions{})}
	var out bytes.Buffer
	ht.WantError(t, hfile.Rewrite(&out, hfile.WriterOptions{}, inputs...), "bad: damaged at offset")
	_, err := readAll(out.Bytes(), hfile.ReaderOptions{})
	ht.WantError(t, err, "no trailer")
}
