package hfile

import (
	"cmp"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A Standing is what decides between equal keys in different files of one store.
type Standing struct {
	// SequenceID is the file's own, or -1 if it has none.
	SequenceID int64
	// StampsCells says that every cell counts as having the file's sequence id, as in a file that
	// was bulk-loaded.
	StampsCells bool

	Size         int64
	BulkLoadTime int64 // the highest int64 if there is none
	Name         string
}

var loadedName = regexp.MustCompile(`_SeqId_(\d+)_`)

// Standing returns the file's standing under the last element of its path. The name matters, since
// a bulk load records its sequence id only there, as _SeqId_N_.
func (r *Reader) Standing() Standing { return r.StandingAs(path.Base(filepath.ToSlash(r.path))) }

// StandingAs returns the standing that the file has in a store that knows it by that name.
func (r *Reader) StandingAs(name string) Standing {
	s := Standing{SequenceID: -1, Size: r.size, BulkLoadTime: math.MaxInt64, Name: name}
	if id, ok := r.info.Int(InfoSequenceID); ok {
		s.SequenceID = id
	}
	if loadTime, ok := r.info.Int(InfoBulkLoadTime); ok {
		s.BulkLoadTime, s.StampsCells = loadTime, true
	}
	if match := loadedName.FindStringSubmatch(name); match != nil {
		if id, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			s.SequenceID, s.StampsCells = id, true
		}
	}
	if s.StampsCells && r.info.Bool(InfoKeepCellSequenceIDs) {
		s.SequenceID, s.StampsCells = s.SequenceID+1, false
	}
	return s
}

// Compare is positive if s wins over other, where two cells have the same key and sequence id.
func (s Standing) Compare(other Standing) int {
	return cmp.Or(
		cmp.Compare(s.SequenceID, other.SequenceID),
		cmp.Compare(other.Size, s.Size),
		cmp.Compare(s.BulkLoadTime, other.BulkLoadTime),
		strings.Compare(s.Name, other.Name),
	)
}
