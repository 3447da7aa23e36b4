package decompress_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/gohfile/go-hfile/internal/decompress"
	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

func readAll(content []byte, name string) ([]byte, error) {
	r, err := decompress.NewReader(iotest.HalfReader(bytes.NewReader(content)), name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Hadoop wrote the files. That of bzip2 has a randomised block.
func TestHadoopCodecs(t *testing.T) {
	expected := bytes.Repeat([]byte("p1\tamber\np2\tbirch\np3\tcedar\n"), 25_000)
	for _, name := range []string{"lines.snappy", "lines.lz4", "lines.deflate", "lines.bz2"} {
		content := ht.ReadFile(t, "../../testdata/records/"+name)
		got, err := readAll(bytes.Repeat(content, 2), name) // as "hadoop fs -getmerge" joins them
		ht.Must(t, err)
		ht.WantBytes(t, got, bytes.Repeat(expected, 2))
		for _, length := range []int{5, 20, len(content) / 3, len(content) - 1} {
			if _, err := readAll(content[:length], name); err == nil && (length > 5 || name != "lines.bz2") {
				t.Errorf("%s: its first %d bytes give no error", name, length)
			}
		}
	}
}

func TestStreamFormats(t *testing.T) {
	for name, newWriter := range map[string]func(io.Writer) io.WriteCloser{
		"x.lz4":     func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) },
		"x.snappy":  func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) },
		"x.DEFLATE": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	} {
		var content bytes.Buffer
		w := newWriter(&content)
		_, err := io.WriteString(w, "text\n")
		ht.Must(t, errors.Join(err, w.Close()))
		got, err := readAll(bytes.Repeat(content.Bytes(), 2), name)
		ht.Must(t, err)
		ht.WantBytes(t, got, []byte("text\ntext\n"))
		if _, err := readAll(content.Bytes()[:content.Len()-6], name); err == nil {
			t.Errorf("%s: a truncated file gives no error", name)
		}
		if _, err := readAll([]byte("plain text, misnamed\n"), name); err == nil {
			t.Errorf("%s: plain text gives no error", name)
		}
	}
}
