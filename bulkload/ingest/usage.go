package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// usage records which options the records have made use of. It is safe for concurrent use.
type usage struct {
	names sync.Map // the importer's optionalNames that an input has

	// Of cell records.
	defaultTimestamp, put, deleteMarker atomic.Bool
}

// setOnce keeps a flag's cache line shared between the cores after the first time.
func setOnce(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}

// foldName returns a name in the form in which the options match it.
func (o *Options) foldName(name string) string {
	if o.storesText() {
		return o.Names.normal(name)
	}
	return foldName(name)
}

// listOptionalNames returns the folded names in the options that a record may lack.
func (o *Options) listOptionalNames() (names []string) {
	for _, name := range append([]string{o.Names.TTL}, o.Names.Ignored...) {
		if name != "" {
			names = append(names, o.foldName(name))
		}
	}
	return names
}

// noteNames records fields that an input has.
func (im *importer) noteNames(names ...string) {
	if len(im.optionalNames) == 0 {
		return
	}
	for _, name := range names {
		if name = im.options.foldName(name); slices.Contains(im.optionalNames, name) {
			im.usage.names.LoadOrStore(name, true)
		}
	}
}

// checkLetterCase refuses a field that would be stored as text only because the options spell it otherwise.
func (im *importer) checkLetterCase(field string) error {
	if len(im.optionalNames) == 0 {
		return nil
	}
	field = im.options.foldName(field)
	i := slices.IndexFunc(im.optionalNames, func(name string) bool { return strings.EqualFold(name, field) })
	if i < 0 || slices.Contains(im.optionalNames, field) {
		return nil
	}
	return fmt.Errorf("the record has %s, not %s: %w", quote(field), quote(im.optionalNames[i]), errLetterCase)
}

// checkNamesMatched refuses a name in the options that no input has.
func (im *importer) checkNamesMatched() error {
	for _, name := range im.optionalNames {
		if _, found := im.usage.names.Load(name); !found {
			return fmt.Errorf("no input has the column %s", quote(name))
		}
	}
	return nil
}

var errRestamped = errors.New("without their own timestamps it is lost which is newer; export them with one version and without delete markers")

// checkUsage runs once all inputs have been read.
func (im *importer) checkUsage(stats Stats) error {
	o, u := im.options, &im.usage
	if err := o.checkFormats(im.inputs); err != nil {
		return err
	}
	if stats.Records == 0 {
		if stats.BadLines > 0 && !o.ImportTsv {
			return fmt.Errorf("there is nothing to import: all %d lines are bad", stats.BadLines)
		}
		return nil
	}
	if err := im.checkNamesMatched(); err != nil || im.shape == nil {
		return err
	}
	if o.restampsCells() && u.put.Load() && u.deleteMarker.Load() {
		return fmt.Errorf("the cells include both Puts and delete markers: %w", errRestamped)
	}
	return cmp.Or(im.shape.checkAllSeen(), checkEffectRules(
		effectRule{"Timestamp", o.readsCells() && o.hasTimestamp(), u.defaultTimestamp.Load(), "each cell has a timestamp of its own; leave that field out to replace it"},
	))
}
