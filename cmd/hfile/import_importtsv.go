package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
)

const mapperPackage = "org.apache.hadoop.hbase.mapreduce."

// applyDefinitions takes ImportTsv's command line, if there are -D options of that tool, and returns the inputs.
func (a *app) applyDefinitions(o *importOptions, args []string) (paths []string, _ error) {
	importTsv := slices.ContainsFunc(o.definitions, func(d string) bool { return strings.HasPrefix(d, "importtsv.") })
	if importTsv {
		o.text.options.ImportTsv = true
		o.rejects.skip = true
	}
	textMapper := false
	setters := o.definitionSetters(&textMapper)
	for _, definition := range o.definitions {
		key, value, hasValue := strings.Cut(definition, "=")
		switch set := setters[key]; {
		case !hasValue:
			return nil, usagef("-D%s has no value: want -DKEY=VALUE", key)
		case set != nil:
			if err := set(value); err != nil {
				return nil, usagef("-D%s: %w", key, err)
			}
		case strings.HasPrefix(key, "importtsv."):
			return nil, usagef("ImportTsv has no option %s", key)
		default:
			if err := a.skipSetting(key); err != nil {
				return nil, err
			}
		}
	}
	switch target := &o.bulk.target; {
	case !importTsv:
		return args, nil
	case len(args) < 2:
		return nil, usagef("with -Dimporttsv options, the arguments are TABLE INPUT")
	case len(o.text.options.Fields) == 0:
		return nil, usagef("name the fields with -Dimporttsv.columns")
	case o.bulk.output.path == "" && !o.bulk.dryRun:
		return nil, usagef("name the output with -Dimporttsv.bulk.output; nothing is sent to a cluster")
	case !target.given() && !o.bulk.dryRun:
		return nil, usagef("there is no cluster to ask for the regions of %s; give --splits, --splits-from or --regions", args[0])
	case target.existing.table == "":
		target.existing.table = args[0]
	}
	o.text.options.SkipEmpty = o.text.options.SkipEmpty && !textMapper
	return args[1:], nil
}

func (o *importOptions) definitionSetters(textMapper *bool) map[string]func(string) error {
	type options = hfile.WriterOptions
	const format = "hbase.mapreduce.hfileoutputformat."
	flag := func(to *bool) func(string) error { return parseInto(to, strconv.ParseBool) }
	return map[string]func(string) error{
		"importtsv.columns":            o.text.setColumns,
		"importtsv.timestamp":          o.text.setMilliseconds,
		"importtsv.bulk.output":        func(path string) error { o.bulk.output.path = path; return nil },
		"importtsv.skip.bad.lines":     flag(&o.rejects.skip),
		"importtsv.log.bad.lines":      flag(&o.rejects.showAll),
		"importtsv.skip.empty.columns": flag(&o.text.options.SkipEmpty),
		"importtsv.dry.run":            flag(&o.bulk.dryRun),
		"importtsv.separator": func(text string) error {
			if o.text.options.Separator = []byte(text); len(text) != 1 {
				return errors.New("want exactly one byte")
			}
			return nil
		},
		"importtsv.mapper.class": func(class string) error {
			if *textMapper = class == mapperPackage+"TsvImporterTextMapper"; !*textMapper && class != mapperPackage+"TsvImporterMapper" {
				return errors.New("only HBase's own two mappers can be imitated")
			}
			return nil
		},
		"no.strict":                   flag(&o.anyFamily),
		"hbase.hregion.max.filesize":  parseInto(&o.bulk.job.MaxFileSize, parseSize),
		"hfile.compression":           parseInto(&o.defaultCodec, block.ParseCompression),
		format + "compaction.exclude": flag(&o.bulk.job.ExcludeFromMinorCompaction),
		format + "compression":        layoutSetter(o.bulk.layout, block.ParseCompression, func(o *options) *block.Compression { return &o.Compression }),
		format + "datablock.encoding": layoutSetter(o.bulk.layout, block.ParseEncoding, func(o *options) *block.Encoding { return &o.Encoding }),
	}
}

func parseInto[T any](to *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*to, err = parse(text)
		return err
	}
}

func layoutSetter[T any](l *layoutFlags, parse func(string) (T, error), field func(*hfile.WriterOptions) *T) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		l.edits = append(l.edits, func(o *hfile.WriterOptions) { *field(o) = value })
		return err
	}
}
