package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/filter"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/internal/exportstate"
	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/scan"
	"github.com/gohfile/go-hfile/schema"
	"github.com/gohfile/go-hfile/table"
)

// A sparkField has the name of its type in the JSON form of Spark's schemas.
type sparkField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func sparkType(t record.Type) string {
	switch {
	case t.Kind == record.Bool:
		return "boolean"
	case t.Kind == record.Int:
		return map[int]string{8: "byte", 16: "short", 32: "integer", 64: "long"}[t.Bits]
	case t.Kind == record.Float:
		return map[int]string{32: "float", 64: "double"}[t.Bits]
	case t.Kind == record.Decimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == record.Time:
		return "timestamp"
	case t.Kind == record.Binary:
		return "binary"
	}
	return "string"
}

// A sparkScan is an open source, and what a request wants of it.
type sparkScan struct {
	scanRequest
	export exportFlags
	table  *table.Table
	scan   scan.Scan
	fields []sparkField // all that the records have
}

func (a *app) openSparkScan(ctx context.Context, r *sparkRequest) (s *sparkScan, err error) {
	s = &sparkScan{scanRequest: scanRequest{quiet: true}}
	var root string
	flags := a.newSparkFlags(&root, &s.export.schema)
	s.register(flags)
	s.registerMetrics(flags)
	s.export.register(flags, "")
	if err := r.Options.apply(flags, "define", "field", "format", "output", "force", "csv-formulas"); err != nil {
		return nil, err
	}
	s.export.Format = export.Arrow
	s.export.formatGiven = true
	s.export.Microseconds = true
	if err := cmp.Or(a.loadAccess(), a.resolveExport(ctx, &s.export)); err != nil {
		return nil, err
	}
	if err := s.selectFields(r.Fields); err != nil {
		return nil, err
	}
	if s.table, s.scan, err = a.openScan(ctx, []string{root}, &s.scanRequest); err != nil {
		return nil, err
	}
	if s.scan.Limit > 0 {
		return nil, errors.New("a limit would hold for each partition alone; use the DataFrame's limit()")
	}
	s.scan, err = s.export.PrepareFor(s.table, s.scan)
	return s, err
}

func (s *sparkScan) selectFields(wanted []sparkField) error {
	var all []string
	for _, f := range typed.Shape(s.export.Schema, s.export.Meta) {
		s.fields = append(s.fields, sparkField{f.Name, sparkType(f.Type)})
		all = append(all, f.Name+" "+sparkType(f.Type))
	}
	for _, f := range wanted {
		if s.export.Select = append(s.export.Select, f.Name); !slices.Contains(s.fields, f) {
			return fmt.Errorf("there is no field %+q of the type %s, only %+q", f.Name, f.Type, strings.Join(all, ", "))
		}
	}
	return nil
}

func (a *app) sparkDescribe(ctx context.Context, r *sparkRequest) (any, error) {
	s, err := a.openSparkScan(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.fields, nil
}

// A readPlan has all that tasks need to give one answer together.
type readPlan struct {
	Options sparkOptions `json:"options"`
	Source  string       `json:"source"`
	// Partitions has the parts of each split that can hold wanted rows.
	Partitions [][]table.Split `json:"partitions"`
}

func (a *app) sparkPlan(ctx context.Context, r *sparkRequest) (any, error) {
	s, err := a.openSparkScan(ctx, r)
	if err != nil {
		return nil, err
	}
	if s.scan.Now.IsZero() {
		r.Options["now"] = strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
	plan := readPlan{r.Options, exportstate.ComputeSourceDigest(s.table), [][]table.Split{}}
	ranges, narrowed := s.keyRanges(r.Conditions)
	if narrowed && len(ranges) == 0 {
		return plan, nil
	} else if narrowed {
		s.scan.SetRows(s.scan.Rows(kv.DefaultOrder).Intersect(kv.DefaultOrder, scan.Rows{Low: ranges[0].Low, High: ranges[len(ranges)-1].High}))
	}
	scanner, err := s.table.Scan(ctx, s.scan, s.options)
	if err != nil {
		return nil, err
	}
	defer scanner.Close()
	splits, err := scanner.Splits()
	for _, split := range splits {
		parts := []table.Split{split}
		if narrowed {
			parts = clipSplit(split, ranges, s.scan.Reverse)
		}
		if len(parts) > 0 {
			plan.Partitions = append(plan.Partitions, parts)
		}
	}
	return plan, cmp.Or(err, a.makePortable(ctx, r.Options))
}

// keyRanges reports false where reading fewer rows could change the answer for the others.
func (s *sparkScan) keyRanges(conditions []typed.Condition) (_ []scan.Rows, ok bool) {
	if len(conditions) == 0 || s.table.Order != kv.DefaultOrder || s.scan.Filter != nil && filter.TraitsOf(s.scan.Filter).Stateful {
		return nil, false
	}
	keys := s.export.Schema
	if keys == nil {
		binary, _ := schema.ParseType("binary")
		keys = &schema.Schema{Key: []schema.Field{{Name: s.fields[record.CellRow].Name, Type: binary}}}
	}
	return typed.KeyRanges(keys, conditions), true
}

func clipSplit(split table.Split, ranges []scan.Rows, reverse bool) (parts []table.Split) {
	for _, rows := range typed.Intersect([]scan.Rows{{Low: split.Start, High: split.Stop}}, ranges) {
		parts = append(parts, table.Split{Region: split.Region, Start: rows.Low, Stop: rows.High})
	}
	if reverse {
		slices.Reverse(parts)
	}
	return parts
}

func (a *app) sparkRead(ctx context.Context, r *sparkRequest) (any, error) {
	if len(r.Splits) > 1 { // neighbours share blocks
		a.access.cache = hfile.NewCache(32 << 20)
	}
	s, err := a.openSparkScan(ctx, r)
	if err != nil {
		return nil, err
	}
	if exportstate.ComputeSourceDigest(s.table) != r.Source {
		return nil, fmt.Errorf("%v has changed since the query was planned", s.table)
	}
	scanner, err := s.table.Scan(ctx, s.scan, s.options)
	if err != nil {
		return nil, err
	}
	return nil, s.export.advise(a.watch(scanner, &s.scanRequest, func() error {
		return export.WriteSplits(a.stdout, scanner, r.Splits, s.export.Options)
	}))
}
