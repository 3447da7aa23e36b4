package progress

import (
	"testing"
	"time"
)

func TestLine(t *testing.T) {
	for want, s := range map[string]Status{
		"[#####               ]  25%  7 rows, 30s left": {1, 4, "7 rows"},
		"[####################] 100%  7 rows, 0s left":  {5, 4, "7 rows"},
		"7 rows, 10s": {1, 0, "7 rows"},
	} {
		if got := Line(s, 10*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
