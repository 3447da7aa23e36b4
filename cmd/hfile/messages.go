package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/storage/resolve"
)

// hints name the flag that answers an error of the library.
var hints = []struct {
	cause  error
	advice string
}{
	{block.ErrKeyMissing, "give it with --key-file"},
	{block.ErrDictionary, "give it with --zstd-dictionary"},
	{scan.ErrVisibility, "--ignore-visibility reads every cell, whatever its labels"},
	{bulkload.ErrForeignFile, "choose another directory, or remove this one yourself"},
	{bulkload.ErrWouldDecrypt, "--decrypt allows that"},
	{bulkload.ErrWouldDropDeletedCells, "--drop-deleted-cells keeps only the live ones"},
	{fs.ErrExist, "--force replaces it"},
}

func hint(err error) string {
	for _, h := range hints {
		if errors.Is(err, h.cause) {
			return "; " + h.advice
		}
	}
	return ""
}

// noticeHints name the flag that answers a notice of the library.
var noticeHints = map[scan.NoticeKind]string{
	scan.ExpiredCells:    "; --now TIME judges TTLs by an earlier time",
	scan.EscapedFormulas: "; --csv-formulas verbatim writes them unchanged",
	scan.SkippedFiles:    "; name them to import them",
}

// notify prints a notice. It serves all subcommands.
func (a *app) notify(notice scan.Notice) { a.notef("%s%s", notice.Message, noticeHints[notice.Kind]) }

// warn prints a warning of package bulkload.
func (a *app) warn(message string) {
	if message == bulkload.ZstdFormWarning {
		message += "; choose with --zstd plain or --zstd framed"
	}
	a.notef("warning: %s", message)
}

// notef writes a line for the user, apart from the data.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, "hfile:", resolve.Redact(fmt.Sprintf(format, args...))) // there is nowhere else to report to
}
