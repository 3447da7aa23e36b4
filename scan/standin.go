package scan

import (
	"bytes"

	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

// showStandIn shows the filter the scan's start row in a region that lacks it, where HBase does. With named columns, a file
// whose Bloom filter rules out family markers in the start row is not sought there, and offers a stand-in
// cell of that row. Only WHILE remembers a key that it has seen.
func (p *Plan) showStandIn(s *pass, region *Region) {
	start, first := p.scan.Start, s.nextRow()
	if !p.traits.HasWhile || region.IsGet || p.scan.ExcludeStart || first == nil || bytes.Equal(first.Row, start) {
		return
	}
	for family, f := range p.families {
		for i := 0; f != nil && f.qualifiers != nil && i < len(region.Files[family]); i++ {
			file := region.Files[family][i]
			relevance, err := p.Relevance(family, file, region.Rows)
			if s.fail(err); relevance != Needed {
				continue
			}
			sought, err := f.isSoughtAt(file.Reader, start)
			if s.fail(err); !sought {
				s.filter.RejectsRow(&kv.Cell{Key: kv.FirstOnRow(start)})
				s.filter.Reset()
				return
			}
		}
	}
}

func (f *familyPlan) isSoughtAt(r *hfile.Reader, row []byte) (bool, error) {
	switch {
	case string(r.Info()[hfile.InfoBloomType]) == bloom.RowCol.String():
		return r.MayContainColumn(row, nil)
	case len(f.qualifiers[0]) == 0:
		return true, nil
	}
	return r.MayContainFamilyDelete(row)
}
