package ruby

import "testing"

func TestString(t *testing.T) {
	for name, want := range map[string]string{
		"f": `'f'`, `#{x}"`: `'#{x}"'`, `a'}; drop 't`: `"a'}; drop 't"`, `#{x}\`: `"\x23{x}\x5C"`, "é#{`\"\n": `"\xC3\xA9\x23{` + "`" + `\x22\x0A"`,
	} {
		if got := String(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
