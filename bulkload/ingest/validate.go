package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
	"github.com/gohfile/go-hfile/kv"
	"github.com/gohfile/go-hfile/schema"
)

// A NoEffectError refuses an option that cannot change the result.
type NoEffectError struct {
	Option string // the name of the member of Options
	Reason string
}

func (e *NoEffectError) Error() string { return e.Option + " has no effect: " + e.Reason }

// Validate reports what is wrong with the options, or returns nil.
func (o *Options) Validate() error {
	if err := o.checkCombinations(); err != nil {
		return err
	}
	if o.Schema != nil {
		if err := o.Schema.Validate(); err != nil {
			return err
		}
	}
	if len(o.Fields) > 0 {
		if err := checkFields(o.Fields); err != nil {
			return err
		}
	}
	return cmp.Or(o.checkIgnored(), o.checkEffects())
}

func (o *Options) checkCombinations() error {
	switch n := &o.Names; {
	case o.Timestamp < 0 || o.SkipLines < 0:
		return errors.New("the timestamp and the number of lines to skip must not be negative")
	case o.ZeroTimestamp && o.Timestamp != 0:
		return fmt.Errorf("ZeroTimestamp contradicts the Timestamp %d", o.Timestamp)
	case o.Format != "" && !slices.Contains(FormatNames, strings.ToLower(o.Format)):
		return fmt.Errorf("unknown format %q: expected one of %s", o.Format, strings.Join(FormatNames, ", "))
	case o.Separator != nil && len(o.Separator) != 1:
		return fmt.Errorf("the separator %s is not one byte", kv.Quote(o.Separator))
	case len(o.Fields) > 0 && len(n.RowKey) > 0 || o.Schema != nil && o.storesText():
		return errors.New("give only one of the columns by position, the name of the row key, and a schema")
	case len(o.Fields) > 0 && (len(n.Ignored) > 0 || n.Family+n.Timestamp+n.TTL != ""):
		return errors.New("the columns by position name all fields, so none can be picked from the header")
	case !o.storesText() && n.Family+n.Timestamp+n.TTL != "":
		return errors.New("a family, or a column of timestamps or TTLs, goes with the name of the row key")
	case o.storesText() && o.IgnoreOtherFields:
		return errors.New("other fields can only be ignored beside those of a schema")
	case len(n.RowKey) > 0 && (o.Header == NoHeader || slices.Contains(n.RowKey, "")):
		return errors.New("columns can only be picked by a name that is in a header")
	case o.ImportTsv && len(places(o.Fields, RowKey)) > 1:
		return errors.New("ImportTsv takes exactly one HBASE_ROW_KEY")
	}
	return nil
}

// storesText reports whether records are rows whose values are stored as text.
func (o *Options) storesText() bool { return len(o.Fields)+len(o.Names.RowKey) > 0 }

// readsCells reports whether each record is one cell.
func (o *Options) readsCells() bool { return !o.storesText() && o.Schema == nil }

func (o *Options) hasTimestamp() bool {
	return o.ZeroTimestamp || o.Timestamp != 0 && o.Timestamp != kv.LatestTimestamp
}

// getDefaultTimestamp returns the timestamp of records without one, as package bulkload takes it.
func (o *Options) getDefaultTimestamp() int64 {
	if o.hasTimestamp() {
		return o.Timestamp
	}
	return kv.LatestTimestamp
}

// hasTimestampField reports whether each row must bring its timestamp.
func (o *Options) hasTimestampField() bool {
	if o.Schema != nil {
		return o.Schema.Timestamp != "" && !containsName(o.Names.Ignored, o.Schema.Timestamp)
	}
	return o.Names.Timestamp != "" || len(places(o.Fields, Timestamp)) > 0
}

// restampsCells reports whether the timestamps of cell records are left out.
func (o *Options) restampsCells() bool {
	return o.readsCells() && containsName(o.Names.Ignored, record.CellFields(false)[record.CellTimestamp].Name)
}

// checkIgnored refuses to leave out a field without which there is no cell.
func (o *Options) checkIgnored() error {
	var required []string
	if o.readsCells() {
		required = cellFieldNames[:cellTimestamp]
	} else if o.Schema != nil {
		for _, f := range o.Schema.Key {
			required = append(required, f.Name)
		}
	}
	for _, name := range required {
		if containsName(o.Names.Ignored, name) {
			return fmt.Errorf("the field %s cannot be ignored, since every cell needs it", quote(name))
		}
	}
	return nil
}

// An effectRule says that an option which is given needs a condition to hold.
type effectRule struct {
	option       string
	given, holds bool
	reason       string
}

func checkEffectRules(rules ...effectRule) error {
	for _, rule := range rules {
		if rule.given && !rule.holds {
			return &NoEffectError{Option: rule.option, Reason: rule.reason}
		}
	}
	return nil
}

// checkEffects refuses the options that the shape of the records leaves without effect.
func (o *Options) checkEffects() error {
	readsDates := o.hasTimestampField() || o.readsCells() && !o.restampsCells() ||
		o.Schema != nil && slices.ContainsFunc(slices.Concat(o.Schema.Key, o.Schema.Columns), takesDefaultDates)
	keyPartCount := len(o.Names.RowKey) + len(places(o.Fields, RowKey))
	return checkEffectRules(
		// ImportTsv takes both, and lets the field win.
		effectRule{"Timestamp", o.hasTimestamp(), !o.hasTimestampField() || o.ImportTsv, "each record has a timestamp of its own; leave that field out to replace it"},
		effectRule{"Dates", o.Dates != schema.UnambiguousDates, readsDates && !o.ImportTsv, "no field is a timestamp, or a time without a dates option of its own"},
		effectRule{"KeySeparator", o.KeySeparator != nil, keyPartCount > 1, "the row key is not joined from several fields of text"},
		effectRule{"LowerCase", o.Names.LowerCase, len(o.Names.RowKey) > 0, "no qualifier is taken from a header"},
	)
}

func takesDefaultDates(f schema.Field) bool {
	return typed.ValuesOf(&f).Kind == record.Time && f.Dates == schema.UnambiguousDates
}

// checkFormats refuses the options that apply to none of the inputs' formats.
func (o *Options) checkFormats(inputs []Input) error {
	var hasText, hasDelimited, hasCSV, hasPartitions bool
	for _, in := range inputs {
		hasText = hasText || !in.Format.isColumnar()
		hasDelimited = hasDelimited || in.Format == Delimited
		hasCSV = hasCSV || in.Format == Delimited && in.Dialect.Quoted
		hasPartitions = hasPartitions || len(in.partitions) > 0
	}
	const notDelimited, notCSV = "no input is CSV or TSV", "no input is CSV"
	return checkEffectRules(
		effectRule{"SkipLines", o.SkipLines > 0, hasText, "no input has lines"},
		effectRule{"Separator", o.Separator != nil, hasDelimited, notDelimited},
		effectRule{"Header", o.Header != CheckHeader, hasDelimited, notDelimited},
		effectRule{"AllowShort", o.AllowShort, hasDelimited, notDelimited},
		effectRule{"Null", o.Null != nil, hasDelimited || hasPartitions, notDelimited},
		effectRule{"Formulas", o.Formulas != UnknownFormulas, hasCSV, notCSV},
		effectRule{"Multiline", o.Multiline, hasCSV, notCSV},
	)
}

// applyDates returns a copy of s whose times without a setting of their own have dates.
func applyDates(s *schema.Schema, dates schema.Dates) *schema.Schema {
	applied := *s
	applied.Key = slices.Clone(s.Key)
	applied.Columns = slices.Clone(s.Columns)
	for _, fields := range [][]schema.Field{applied.Key, applied.Columns} {
		for i := range fields {
			if takesDefaultDates(fields[i]) {
				fields[i].Dates = dates
			}
		}
	}
	return &applied
}
