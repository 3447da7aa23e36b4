package scan

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/kv"
)

const (
	scanSetting      = "hbase.mapreduce.scan"
	snapshotSettings = "hbase.TableSnapshotInputFormat."
	rowLimitSetting  = "row.limit.per.inputsplit"
)

// knownSettings has what can follow each prefix.
var knownSettings = map[string][]string{
	scanSetting: {
		"", ".row.start", ".row.stop", ".columns", ".column.family", ".timestamp", ".timerange.start", ".timerange.end",
		".maxversions", ".cachedrows", ".batchsize", ".cacheblocks",
	},
	snapshotSettings: {
		"snapshot.name", "restore.dir", "locality.enabled", "locality.by.region.location", rowLimitSetting,
		"scan_metrics.enabled", "scanner.readtype",
	},
}

// FromSettings returns the Scan that TableInputFormat makes of a job's settings. As there, a serialized Scan
// in hbase.mapreduce.scan overrides all the keys under hbase.mapreduce.scan.
//
// Keys that tune RPCs or splits, those that name the table or snapshot, and those of other programs have no
// effect. What HBase would pass over or misread in silence is an error: a misspelt key, half a time range,
// or a row with a faulty escape.
func FromSettings(settings map[string]string) (Scan, error) {
	if err := checkSettingKeys(settings); err != nil {
		return Scan{}, err
	}
	var s Scan
	steps := []settingStep{{"", func(text string) (err error) {
		s, err = ParseBase64(text)
		return err
	}}}
	if _, serialized := settings[scanSetting]; !serialized {
		_, hasStart := settings[scanSetting+".timerange.start"]
		if _, hasEnd := settings[scanSetting+".timerange.end"]; hasStart != hasEnd {
			return Scan{}, fmt.Errorf("set both %[1]s.timerange.start and %[1]s.timerange.end: HBase ignores one alone", scanSetting)
		}
		steps = s.settingSteps()
	}
	for _, step := range steps {
		if value, ok := settings[scanSetting+step.suffix]; ok {
			if err := step.apply(value); err != nil {
				return Scan{}, fmt.Errorf("%s%s: %w", scanSetting, step.suffix, err)
			}
		}
	}
	s.sortQualifiers()
	return s, nil
}

// IsSetting reports whether key is among TableInputFormat's settings that FromSettings checks.
func IsSetting(key string) bool {
	return strings.HasPrefix(key, scanSetting) || strings.HasPrefix(key, snapshotSettings)
}

func checkSettingKeys(settings map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		for prefix, known := range knownSettings {
			underPrefix := strings.HasPrefix(strings.ToLower(key), strings.ToLower(prefix))
			if suffix, ok := strings.CutPrefix(key, prefix); underPrefix && (!ok || !slices.Contains(known, suffix)) {
				return fmt.Errorf("unknown setting %+q: want one of %s%s", key, prefix, strings.Join(known, ", "+prefix))
			}
		}
	}
	if limit, ok := settings[snapshotSettings+rowLimitSetting]; ok {
		if n, err := strconv.Atoi(strings.TrimSpace(limit)); err != nil || n > 0 {
			return fmt.Errorf("%s%s is not supported, as its result depends on the splits: limit the whole scan", snapshotSettings, rowLimitSetting)
		}
	}
	return nil
}

type settingStep struct {
	suffix string
	apply  func(value string) error
}

// settingSteps lists the keys in the order in which HBase applies them.
func (s *Scan) settingSteps() []settingStep {
	var from int64
	return []settingStep{
		{".row.start", func(text string) (err error) {
			s.Start, err = parseSettingRow(text)
			return err
		}},
		{".row.stop", func(text string) (err error) {
			s.Stop, err = parseSettingRow(text)
			s.IncludeStop = s.startsAtStop()
			return err
		}},
		{".columns", s.chooseSpacedColumns},
		{".column.family", func(text string) error {
			for family := range strings.SplitSeq(text, ",") {
				if family = strings.TrimSpace(family); family != "" {
					s.chooseColumns(family)
				}
			}
			return nil
		}},
		{".timestamp", func(text string) error {
			at, err := parseSettingNumber(text, 0, math.MaxInt64-1)
			s.TimeRange = &TimeRange{From: at, To: at + 1}
			return err
		}},
		{".timerange.start", func(text string) (err error) {
			from, err = parseSettingNumber(text, 0, math.MaxInt64)
			return err
		}},
		{".timerange.end", func(text string) error {
			to, err := parseSettingNumber(text, from, math.MaxInt64)
			s.TimeRange = &TimeRange{From: from, To: to}
			return err
		}},
		{".maxversions", func(text string) error {
			versions, err := parseSettingNumber(text, 1, AllVersions)
			s.Versions = int(versions)
			return err
		}},
	}
}

func (s *Scan) chooseSpacedColumns(text string) error {
	for column := range strings.SplitSeq(text, " ") {
		if family, qualifier, ok := strings.Cut(column, ":"); ok {
			s.chooseColumns(family, []byte(qualifier))
		} else if family != "" {
			s.chooseColumns(family)
		}
	}
	if len(s.Columns) == 0 {
		return errors.New("it names no column")
	}
	return nil
}

func parseSettingNumber(text string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%+.40q is not a number from %d to %d", text, least, most)
	}
	return n, nil
}

// parseSettingRow accepts only the text that Bytes.toBytesBinary reads as it was meant.
func parseSettingRow(text string) ([]byte, error) {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return nil, fmt.Errorf(`HBase cuts the character at byte %d to 8 bits, and does not use UTF-8: write its bytes as \xHH`, i+1)
		}
		if digits, ok := strings.CutPrefix(text[i:], `\x`); ok && (len(digits) < 2 || strings.Trim(digits[:2], "0123456789ABCDEF") != "") {
			return nil, fmt.Errorf(`HBase misreads the escape at byte %d: \x needs two hex digits in upper case`, i+1)
		}
	}
	return kv.Unescape(text)
}
