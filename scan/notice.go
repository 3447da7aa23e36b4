package scan

import (
	"fmt"
	"strings"
)

// A Notice tells the user about data that a successful job left out or changed.
type Notice struct {
	Kind    NoticeKind
	Message string
}

// NoticeKind is the subject of a Notice.
type NoticeKind uint8

// The kinds of Notice.
const (
	// ExpiredCells were hidden by a TTL.
	ExpiredCells NoticeKind = iota
	// SkipFlushSnapshot means that the source is a snapshot which was taken without a flush.
	SkipFlushSnapshot
	// IgnoredWALs means that the source is a table whose write-ahead logs were not read.
	IgnoredWALs
	// BadValues did not fit their types, and were exported as null.
	BadValues
	// EscapedFormulas are CSV values that were escaped so that no spreadsheet runs them.
	EscapedFormulas
	// AbsentColumns are in the schema, but in no exported row.
	AbsentColumns
	// SkippedRows have none of the schema's columns, and so gave no record.
	SkippedRows
	// SkippedFiles lie in an input directory under hidden names, and were not imported.
	SkippedFiles
)

// A NotifyFunc receives notices. It may be nil.
type NotifyFunc func(Notice)

// Sendf formats a Notice, and passes it to the function unless that is nil.
func (notify NotifyFunc) Sendf(kind NoticeKind, format string, args ...any) {
	if notify != nil {
		notify(Notice{Kind: kind, Message: fmt.Sprintf(format, args...)})
	}
}

// SendExpired reports what TTLs hid in source, if anything: cellCount cells that were read, and fileCellCount
// cells in fileCount files that had expired as a whole.
func (notify NotifyFunc) SendExpired(source string, cellCount, fileCount, fileCellCount int64) {
	var hidden []string
	if cellCount > 0 {
		hidden = append(hidden, fmt.Sprintf("%d cells", cellCount))
	}
	if fileCount > 0 {
		hidden = append(hidden, fmt.Sprintf("%d cells in %d files that were not read", fileCellCount, fileCount))
	}
	if hidden != nil {
		notify.Sendf(ExpiredCells, "TTLs hid %s in %s", strings.Join(hidden, ", and "), source)
	}
}
