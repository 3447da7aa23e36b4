package inspect

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/parallel"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/table"
)

// A tableChecker verifies the files of a table, each HFile once however many names lead to it.
type tableChecker struct {
	t        *table.Table
	options  hfile.VerifyOptions
	verdicts sync.Map // from a table.Target to a func that returns its *hfile.Verdict
}

// VerifyTable checks a table or a snapshot: that its regions tile, and that every file is there, of
// the recorded size, sound as by VerifyFile, of its family and inside its region. Every MOB pointer
// must lead to its cell.
//
// It takes both results of Root.Table or Root.Snapshot, since a *table.LayoutError is a list of
// problems that leaves the rest to be checked. Any other error it returns.
func VerifyTable(ctx context.Context, t *table.Table, layoutErr error, o hfile.VerifyOptions) (*Report, error) {
	report := new(Report)
	if layout, ok := errors.AsType[*table.LayoutError](layoutErr); ok {
		t = layout.Table
		for _, problem := range layout.Problems {
			report.AddError(problem)
		}
	} else if layoutErr != nil {
		return nil, layoutErr
	}
	c := &tableChecker{t: t, options: o}
	reports := make([]Report, len(t.Regions))
	err := parallel.ForEachIndex(ctx, parallel.ResolveThreads(0), len(t.Regions), func(ctx context.Context, i int) error {
		for family := range t.Regions[i].Stores {
			c.checkStore(ctx, &reports[i], &t.Regions[i], family)
		}
		return nil
	})
	for i := range reports {
		report.Add(&reports[i])
	}
	c.checkListedMOBFiles(ctx, report)
	report.dropRepeats()
	return report, errors.Join(err, context.Cause(ctx))
}

// verifyOnce adds the file's problems to the report of the first that asks.
func (c *tableChecker) verifyOnce(ctx context.Context, report *Report, f *table.OpenFile) *hfile.Verdict {
	verify, _ := c.verdicts.LoadOrStore(f.Target, sync.OnceValue(func() *hfile.Verdict {
		v, err := f.Reader.Verify(ctx, c.options)
		report.addVerdict(&v, err)
		report.checkFamily(f.Reader.Path(), &v, f.Target.Family)
		return &v
	}))
	return verify.(func() *hfile.Verdict)()
}

func (c *tableChecker) checkStore(ctx context.Context, report *Report, region *table.Region, family int) {
	var files []*table.OpenFile
	for _, file := range region.Stores[family].Files {
		f, err := c.t.OpenFile(ctx, region, family, file)
		if report.AddError(err); err == nil {
			files = append(files, f)
			c.checkRows(report, region, f, c.verifyOnce(ctx, report, f))
		}
	}
	// The MOB files of a compaction's inputs may be gone. Verifying has reported a failure here.
	if live, _, err := table.DropReplaced(files); err == nil && c.t.Families[family].MOB {
		for _, f := range live {
			c.checkPointers(ctx, report, region, f)
		}
	}
	report.AddError(table.CloseFiles(files))
}

// checkRows sees that a file gives its region no row from outside it.
func (c *tableChecker) checkRows(report *Report, region *table.Region, f *table.OpenFile, v *hfile.Verdict) {
	if v.Cells == 0 || len(v.Problems) > 0 && f.Half != table.Whole {
		return
	}
	first, last := v.First.Row, v.Last.Row
	if f.Half != table.Whole {
		it := f.Reader.NewIterator(f.RowsIn(&table.Region{}))
		defer it.Close()
		if !it.First() {
			return
		}
		if first = it.Cell().Clone().Row; !it.Last() {
			return
		}
		last = it.Cell().Row
	}
	order := c.t.Order
	if len(region.Start) > 0 && order.CompareRows(first, region.Start) < 0 || len(region.End) > 0 && order.CompareRows(last, region.End) >= 0 {
		report.addf(f.Reader.Path(), "as %s it has the rows %s to %s, but its region %s goes from %s up to %s",
			f.Name, kv.Quote(first), kv.Quote(last), region.EncodedName, kv.Quote(region.Start), kv.Quote(region.End))
	}
}

// maxOpenMOBFiles bounds the descriptors that following one file's pointers takes.
const maxOpenMOBFiles = 32

// A mobTarget is a MOB file that pointers lead to.
type mobTarget struct {
	file *table.OpenFile
	it   *hfile.Iterator
}

func (m mobTarget) close() {
	_ = m.it.Close() // its failure has been reported
	_ = m.file.Close()
}

// checkPointers reports the first pointer that fails for each MOB file, and how many do.
func (c *tableChecker) checkPointers(ctx context.Context, report *Report, region *table.Region, f *table.OpenFile) {
	if !f.Reader.Layout().Tags {
		return
	}
	open := map[mobFile]mobTarget{}
	closeAll := func() {
		for _, m := range open {
			m.close()
		}
		clear(open)
	}
	defer closeAll()
	type failure struct {
		first kv.Key
		cause error
		count int
	}
	var failures []*failure
	failed, unopenable := map[mobFile]*failure{}, map[mobFile]error{}
	for cell, err := range f.Reader.Cells(f.RowsIn(region)) {
		if err != nil || ctx.Err() != nil { // verifying has reported the damage
			break
		}
		if _, isPointer := cell.Tags.Find(kv.TagMOBReference); !isPointer {
			continue
		}
		writer, _ := cell.Tags.Find(kv.TagMOBTable)
		name := mobFile{string(writer), string(cell.Family), string(cell.Value[min(mobLengthSize, len(cell.Value)):])}
		m, isOpen := open[name]
		if err = unopenable[name]; !isOpen && err == nil {
			if len(open) == maxOpenMOBFiles {
				closeAll()
			}
			if m.file, err = c.t.OpenMOB(ctx, name.table, name.family, name.name); err == nil {
				c.verifyOnce(ctx, report, m.file)
				m.it = m.file.Reader.NewIterator(hfile.IterOptions{Threads: 1})
				open[name] = m
			} else {
				unopenable[name] = err
			}
		}
		if err == nil {
			err = m.resolve(cell)
		}
		if err != nil {
			if failed[name] == nil {
				failed[name] = &failure{first: cell.Clone().Key, cause: err}
				failures = append(failures, failed[name])
			}
			failed[name].count++
		}
	}
	for _, bad := range failures {
		report.addf(f.Reader.Path(), "the MOB pointer in cell %v does not resolve (%d such): %v", bad.first, bad.count, bad.cause)
	}
}

// resolve looks for a cell with the pointer's key and a value of the length that it gives.
func (m mobTarget) resolve(pointer *kv.Cell) error {
	size := int64(binary.BigEndian.Uint32(pointer.Value))
	for ok := m.it.SeekGE(pointer.Key); ok && kv.DefaultOrder.Compare(&m.it.Cell().Key, &pointer.Key) == 0; ok = m.it.Next() {
		if int64(len(m.it.Cell().Value)) == size {
			return nil
		}
	}
	if err := m.it.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%s has no such cell with a value of %d bytes", m.file.Reader.Path(), size)
}

// checkListedMOBFiles covers the MOB files that a snapshot lists, though no pointer may lead to them.
func (c *tableChecker) checkListedMOBFiles(ctx context.Context, report *Report) {
	if layout, ok := errors.AsType[*table.LayoutError](c.t.CheckMOBFiles(ctx)); ok {
		for _, problem := range layout.Problems {
			report.AddError(problem)
		}
	}
	for _, file := range c.t.MOBFiles {
		if _, done := c.verdicts.Load(file.Target); done || ctx.Err() != nil {
			continue
		}
		f, err := c.t.OpenMOB(ctx, file.Target.Table, file.Target.Family, file.Target.Name)
		if report.AddError(err); err == nil {
			c.verifyOnce(ctx, report, f)
			report.AddError(f.Close())
		}
	}
}
