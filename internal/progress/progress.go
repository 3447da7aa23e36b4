// Package progress draws a progress bar on a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// A Status is a snapshot of some work.
type Status struct {
	Done, Total int64  // in any unit; without a total there is no bar, only the text
	Text        string // such as "1200 rows"
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Show polls status from another goroutine and draws it on w, if that is a terminal. Quick work shows
// nothing. stop erases the bar, and must be called once.
func Show(w io.Writer, status func() Status) (stop func()) {
	if !IsTerminal(w) {
		return func() {}
	}
	ticker := time.NewTicker(250 * time.Millisecond)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for start, width := time.Now(), 0; ; {
			select {
			case <-ticker.C:
				text := Line(status(), time.Since(start))
				width = max(width, len(text))
				_, _ = fmt.Fprintf(w, "\r%-*s", width, text) // a bar that cannot be drawn is no failure
			case <-stopping:
				_, _ = fmt.Fprintf(w, "\r%*s\r", width, "")
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopping)
		<-stopped
	}
}

// Line returns the text that shows a status.
func Line(s Status, elapsed time.Duration) string {
	const width = 20
	if s.Total <= 0 || s.Done <= 0 {
		return fmt.Sprintf("%s, %v", s.Text, elapsed.Round(time.Second))
	}
	share := min(1, float64(s.Done)/float64(s.Total))
	left := time.Duration(float64(elapsed) * (1 - share) / share).Round(time.Second)
	return fmt.Sprintf("[%-*s] %3d%%  %s, %v left", width, strings.Repeat("#", int(share*width)), int(100*share), s.Text, left)
}
