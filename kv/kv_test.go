package kv_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gohfile/go-hfile/internal/testutil/hfiletest"
	"github.com/gohfile/go-hfile/kv"
)

func TestEscapeTreatsEveryByteAtEveryPlace(t *testing.T) {
	for length := 1; length <= 18; length++ {
		for at := range length {
			for c := range 256 {
				b := bytes.Repeat([]byte{'~'}, length)
				b[at] = byte(c)
				want := string(b)
				if c < 0x20 || c > 0x7E || c == '\\' {
					want = fmt.Sprintf(`%s\x%02X%s`, b[:at], c, b[at+1:])
				}
				back, err := kv.Unescape(want)
				if got := kv.Escape(b); got != want || err != nil || !bytes.Equal(back, b) {
					t.Fatalf("%q: got %q and back %q, %v; want %q", b, got, back, err, want)
				}
			}
		}
	}
}

func TestUnescapeAsPeopleType(t *testing.T) {
	for text, want := range map[string]string{`\xab\xAB`: "\xab\xab", `C:\temp\`: `C:\temp\`, "é": "é", `\\x41`: `\A`} {
		if got, err := kv.Unescape(text); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
	}
	for _, text := range []string{`\x`, `a\x4`, `\xZZ`, `\x4Z`} {
		_, err := kv.Unescape(text)
		hfiletest.WantError(t, err, "two hex digits")
	}
}

func wantAscending[T any](t *testing.T, items []T, compare func(a, b T) int) {
	t.Helper()
	for i, a := range items {
		for j, b := range items {
			if got := cmp.Compare(compare(a, b), 0); got != cmp.Compare(i, j) {
				t.Errorf("comparing %v with %v gives %d", a, b, got)
			}
		}
	}
}

func TestKeyOrder(t *testing.T) {
	key := func(row, family, qualifier string, timestamp int64, typ kv.Type) kv.Key {
		return kv.Key{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: typ}
	}
	wantAscending(t, []kv.Key{
		kv.FirstOnRow([]byte("a")),
		key("a", "", "", kv.LatestTimestamp, kv.DeleteFamily),
		key("a", "f", "z", 1, kv.Put),
		kv.FirstOnColumn([]byte("a"), []byte("fa"), nil),
		key("a", "fa", "", 5, kv.DeleteFamily),
		key("a", "fa", "", 5, kv.Put),
		key("a", "fa", "", 4, kv.DeleteFamily),
		key("a", "fa", "", -1, kv.Put),
		key("a", "fa", "\x7F", 9, kv.Put),
		key("a", "fa", "\x80", 9, kv.Put),
		kv.LastOnRow([]byte("a")),
		key("a\x00", "", "", 9, kv.Put),
		key("b", "", "", 9, kv.Put),
		key("\xFF", "", "", 9, kv.Put),
	}, func(a, b kv.Key) int { return kv.DefaultOrder.Compare(&a, &b) })
}

func TestRegionNameOrders(t *testing.T) {
	for order, rows := range map[kv.Order][]string{
		kv.MetaOrder: {"t", "t,,1", "t,,2", "t,\x00,1", "t,+,1", "t,,,1", "t,a,9", "t,a,b,1", "t+,,1"},
		kv.RootOrder: {".META.,,1", ".META.,t,,5,1", ".META.,t,,5,2", ".META.,t,+,5,1", ".META.,t+,,5,1"},
	} {
		wantAscending(t, rows, func(a, b string) int { return order.CompareRows([]byte(a), []byte(b)) })
	}
}

func TestAbbreviationsAgreeWithBytes(t *testing.T) {
	random := hfiletest.Random(1)
	for range 10_000 {
		a, b := hfiletest.RandomBytes(random, random.IntN(11)), hfiletest.RandomBytes(random, random.IntN(11))
		if c := cmp.Compare(kv.Abbreviate(a), kv.Abbreviate(b)); c != 0 && c != bytes.Compare(a, b) {
			t.Fatalf("%q against %q: %d", a, b, c)
		}
	}
}

func TestTags(t *testing.T) {
	tags, _ := kv.Tags(nil).Append(kv.TagMOBReference, nil)
	tags, _ = tags.Append(kv.TagMOBTable, []byte("t"))
	if string(tags) != "\x00\x01\x05\x00\x02\x06t" {
		t.Fatalf("got %q", tags)
	}
	var types []kv.TagType
	for typ := range tags.All() {
		types = append(types, typ)
	}
	if value, ok := tags.Find(kv.TagMOBTable); !ok || string(value) != "t" || !slices.Equal(types, []kv.TagType{5, 6}) {
		t.Errorf("got %q, %v and the types %v", value, ok, types)
	}
	if tags[:len(tags)-1].Valid() || (kv.Tags{0, 0, 0}).Valid() || !tags.Valid() {
		t.Error("Valid is wrong")
	}
	_, err := tags.Append(1, make([]byte, kv.MaxTagsLen-len(tags)-2))
	hfiletest.WantError(t, err, "32768", "32767")
}

func TestMessagesCutLongKeys(t *testing.T) {
	text := kv.Key{Row: []byte("a\x1B" + strings.Repeat("-", 5000) + "z"), Type: kv.Put}.String()
	if len(text) > 250 || !strings.HasPrefix(text, `a\x1B-`) || !strings.HasSuffix(text, "-z/:/0/Put") {
		t.Errorf("got %q", text)
	}
}

func ExampleEscape() {
	fmt.Println(kv.Escape([]byte("row\x00\xff")))
	// Output: row\x00\xFF
}
