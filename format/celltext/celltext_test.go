package celltext_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gohfile/go-hfile/format/celltext"
	"github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

const clean = "r\\x00\tf\tq\t5\tPut\t v \t7\t8:01ff,5:\ns\tf\t\t-1\tDeleteFamily\t\n"

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := []kv.Cell{
		{
			Key:   kv.Key{Row: []byte("r\x00"), Family: []byte("f"), Qualifier: []byte("q"), Timestamp: 5, Type: kv.Put},
			Value: []byte(" v "), SequenceID: 7, Tags: kv.Tags("\x00\x03\x08\x01\xff\x00\x01\x05"),
		},
		{Key: kv.Key{Row: []byte("s"), Family: []byte("f"), Timestamp: -1, Type: kv.DeleteFamily}},
	}
	for _, text := range []string{
		clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSuffix(clean, "\n"),
		strings.ReplaceAll(clean, "\n", "\n\n\t\t\t\t\t\n  \n"), strings.NewReplacer("Put", "PUT", "ff", "FF").Replace(clean),
	} {
		hfiletest.WantCells(t, hfiletest.ParseCells(t, []byte(text)), want)
	}
}

func TestBadLines(t *testing.T) {
	for line, cause := range map[string]string{
		"r,f,q,5,Put,v": "this one has 1", "r\tf\tq\t5\tPut": "this one has 5", "r\tf\tq\t5\tPut\ta\tb": "this one has 7",
		"r\tf\tq\t5\tPut\tv\rs\tf\tq\t5\tPut\tv":         "lone CR",
		"row\tfamily\tqualifier\ttimestamp\ttype\tvalue": "header",
		"r\tf\tq\t1.7E12\tPut\tv":                        `timestamp "1.7E12"`, "r\tf\tq\t\tPut\tv": `timestamp ""`,
		"r\tf\tq\t5\tMaximum\tv": `type "Maximum"`, "r\tf\tq\\x4\t5\tPut\tv": "in the qualifier",
		"r\tf\tq\t5\tPut\tv\tx\t": `sequence id "x"`, "r\tf\tq\t5\tPut\tv\t1\t256:00": `tag "256:00"`,
		"r\tf\tq\t5\tPut\tv\t1\t1:" + strings.Repeat("00", kv.MaxTagsLen): "limit is 32767",
	} {
		in := celltext.NewReader(strings.NewReader(clean+line), "in.tsv")
		var err error
		for err == nil {
			_, err = in.Read()
		}
		hfiletest.WantError(t, err, "in.tsv:3: ", cause)
	}
}

func TestFailedReadYieldsNoPartOfALine(t *testing.T) {
	broken := errors.New("broken")
	in := celltext.NewReader(io.MultiReader(strings.NewReader("r\tf\tq\t5\tPut\thalf a val"), iotest.ErrReader(broken)), "in")
	if c, err := in.Read(); !errors.Is(err, broken) {
		t.Errorf("got %v, %v", c, err)
	}
}

func Example() {
	c, err := celltext.NewReader(strings.NewReader("row\tf\tq\t5\tput\tcafé\n"), "input").Read()
	if err != nil {
		fmt.Println(err)
		return
	}
	out := celltext.NewWriter(os.Stdout, false)
	if err := errors.Join(out.Write(c), out.Flush()); err != nil {
		fmt.Println(err)
	}
	// Output: row	f	q	5	Put	caf\xC3\xA9
}
