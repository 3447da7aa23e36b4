package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/bulkload"
	"github.com/gohfile/go-hfile/export"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/storage"
)

// layoutFlags are the settings of new files. They are kept as edits, so that only those which the
// user gave replace the settings of an input.
type layoutFlags struct {
	edits     []func(*hfile.WriterOptions)
	flags     *pflag.FlagSet
	plainZstd bool
	decrypt   bool
}

var writtenCodecs = []string{"NONE", "GZ", "SNAPPY", "LZ4", "ZSTD"}

// setting defines a flag that sets one field.
func setting[T any](l *layoutFlags, flags *pflag.FlagSet, name, usage string,
	parse func(string) (T, error), field func(*hfile.WriterOptions) *T,
) {
	editFlag(&l.edits, flags, name, usage, parse, field)
}

func (l *layoutFlags) register(flags *pflag.FlagSet) {
	type options = hfile.WriterOptions
	l.flags = flags
	setting(l, flags, "compression", "`CODEC`: NONE, GZ, SNAPPY, LZ4 or ZSTD", block.ParseCompression,
		func(o *options) *block.Compression { return &o.Compression })
	setting(l, flags, "zstd", "`FORM` of ZSTD: plain for Hadoop's native codec, framed for hbase-compression-zstd", l.parseZstdForm,
		func(o *options) *bool { return &o.Codec.ZstdFramed })
	setting(l, flags, "encoding", "`ENCODING`: NONE, PREFIX, DIFF, FAST_DIFF or ROW_INDEX_V1", block.ParseEncoding,
		func(o *options) *block.Encoding { return &o.Encoding })
	setting(l, flags, "block-size", "close a data block at this `SIZE`", parseIntSize,
		func(o *options) *int { return &o.BlockSize })
	setting(l, flags, "bloom", "Bloom filter `TYPE`: NONE, ROW, ROWCOL or ROWPREFIX_FIXED_LENGTH", bloom.ParseType,
		func(o *options) *bloom.Type { return &o.Bloom.Type })
	setting(l, flags, "bloom-prefix", "the `LENGTH` for ROWPREFIX_FIXED_LENGTH", parseIntSize,
		func(o *options) *int { return &o.Bloom.PrefixLen })
	setting(l, flags, "checksum", "checksum `TYPE`: CRC32C, CRC32 or NULL", block.ParseChecksum,
		func(o *options) *block.Checksum { return &o.Checksum })
	setting(l, flags, "compress-tags", "whether PREFIX, DIFF and FAST_DIFF compress tags (`BOOL`)", strconv.ParseBool,
		func(o *options) *bool { return &o.CompressTags })
	flags.Lookup("compress-tags").NoOptDefVal = "true"
	setting(l, flags, "key-hash", "the cluster's `DIGEST` for encryption keys, such as SHA-384", parseString,
		func(o *options) *string { return &o.KeyHash })
	setting(l, flags, "create-time", "record this `TIME`, for reproducible output", parseTime,
		func(o *options) *time.Time { return &o.CreateTime })
	choices(flags, "compression", writtenCodecs...)
	choices(flags, "zstd", "plain", "framed")
	choices(flags, "encoding", "NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1")
	choices(flags, "bloom", "NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH")
	choices(flags, "checksum", "CRC32C", "CRC32", "NULL")
	choices(flags, "key-hash", "MD5", "SHA-256", "SHA-384", "SHA-512")
}

func (l *layoutFlags) registerDecrypt(flags *pflag.FlagSet) {
	flags.BoolVar(&l.decrypt, "decrypt", false, "leave the output unencrypted, with mode 0600")
}

func (l *layoutFlags) parseZstdForm(text string) (framed bool, err error) {
	framed, l.plainZstd = strings.EqualFold(text, "framed"), strings.EqualFold(text, "plain")
	if !framed && !l.plainZstd {
		return false, errors.New("want plain or framed")
	}
	return framed, nil
}

func parseString(text string) (string, error) { return text, nil }

// apply changes o as the flags say, and checks the result.
func (l *layoutFlags) apply(o *hfile.WriterOptions, access *accessFlags) error {
	for _, edit := range l.edits {
		edit(o)
	}
	if o.MasterKey = access.key; l.decrypt {
		o.MasterKey = nil
	}
	if o.Codec.ZstdDictionary = access.dictionary; l.plainZstd { // that form has no dictionaries
		o.Codec.ZstdDictionary = nil
	}
	if o.Bloom.Type == bloom.RowPrefix && o.Bloom.PrefixLen == 0 {
		return usagef("--bloom %v needs --bloom-prefix", o.Bloom.Type)
	}
	if err := o.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// checkEffects refuses the flags that change none of the settings that result from them. readsHFiles says
// whether the access flags may be meant for an input.
func (l *layoutFlags) checkEffects(access *accessFlags, readsHFiles bool, results ...hfile.WriterOptions) error {
	var isZstd, hasPrefixBloom, isEncrypted, usesDictionary, asksToCompressTags, canCompressTags bool
	for _, o := range results {
		isZstd = isZstd || o.Compression == block.Zstd
		hasPrefixBloom = hasPrefixBloom || o.Bloom.Type == bloom.RowPrefix
		isEncrypted = isEncrypted || o.MasterKey != nil
		usesDictionary = usesDictionary || o.Compression == block.Zstd && o.Codec.ZstdDictionary != nil
		asksToCompressTags = asksToCompressTags || o.CompressTags
		canCompressTags = canCompressTags || slices.Contains([]block.Encoding{block.Prefix, block.Diff, block.FastDiff}, o.Encoding)
	}
	switch given := l.flags.Changed; {
	case given("zstd") && !isZstd:
		return usagef("--zstd needs --compression zstd")
	case given("bloom-prefix") && !hasPrefixBloom:
		return usagef("--bloom-prefix needs --bloom %v", bloom.RowPrefix)
	case given("compress-tags") && asksToCompressTags && !canCompressTags:
		return usagef("--compress-tags needs the --encoding PREFIX, DIFF or FAST_DIFF")
	case given("key-hash") && !isEncrypted:
		return usagef("--key-hash needs output that --key-file encrypts")
	case l.decrypt && access.key == nil:
		return usagef("--decrypt needs --key-file")
	case access.dictionary != nil && !readsHFiles && !usesDictionary:
		return usagef("--zstd-dictionary needs --compression zstd, in the framed form")
	}
	return nil
}

func (l *layoutFlags) getOutputKind() outputKind {
	if l.decrypt {
		return plaintextOutput
	}
	return hfileOutput
}

// planFile changes the settings o of one new HFile as the flags say, and returns its path.
func (a *app) planFile(ctx context.Context, o *hfile.WriterOptions, l *layoutFlags, output *outputFlags, readsHFiles bool) (storage.Path, error) {
	formKnown := o.Compression == block.Zstd || l.flags.Changed("zstd")
	if err := l.apply(o, &a.access); err != nil {
		return storage.Path{}, err
	}
	if err := l.checkEffects(&a.access, readsHFiles, *o); err != nil {
		return storage.Path{}, err
	}
	if format, err := export.FormatOf(output.path); err == nil && format != export.Cells {
		return storage.Path{}, usagef("%s is named like a %v file, but would be an HFile; cat and scan write that format", output.path, format)
	}
	if o.Compression == block.Zstd && !formKnown && o.Codec.ZstdDictionary == nil {
		a.warn(bulkload.ZstdFormWarning)
	}
	return a.locateOutputFile(ctx, output.path, l.getOutputKind())
}

// outputFlags name the file that a verb writes.
type outputFlags struct {
	path  string
	force bool
}

func (f *outputFlags) register(flags *pflag.FlagSet, usage string) {
	flags.StringVarP(&f.path, "output", "o", "", usage)
	flags.BoolVar(&f.force, "force", false, "replace the output if it exists")
}

func (f *outputFlags) require() error {
	if f.path == "" || f.path == "-" {
		return usagef("name the output with -o")
	}
	return nil
}
