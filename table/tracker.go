package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/internal/pb"
	"github.com/gohfile/go-hfile/storage"
)

const (
	trackerKey         = "hbase.store.file-tracker.impl"
	migrationSourceKey = "hbase.store.file-tracker.migration.src.impl"
	trackerPackage     = "org.apache.hadoop.hbase.regionserver.storefiletracker."

	fileListDir     = ".filelist"
	maxFileListSize = 16 << 20
)

// trackerName returns DEFAULT, FILE or MIGRATION for any spelling of those.
func trackerName(setting string) string {
	setting = strings.TrimSpace(setting)
	return cmp.Or(map[string]string{
		trackerPackage + "DefaultStoreFileTracker":   "DEFAULT",
		trackerPackage + "FileBasedStoreFileTracker": "FILE",
		trackerPackage + "MigrationStoreFileTracker": "MIGRATION",
	}[setting], strings.ToUpper(setting))
}

// addTracked adds the files that the family's store file tracker counts, given its directory's entries.
func (s *storeReader) addTracked(ctx context.Context, family Family, entries []storage.Entry) {
	key := trackerKey
	if trackerName(family.configured(key)) == "MIGRATION" {
		key = migrationSourceKey
	}
	switch tracker := trackerName(family.configured(key)); {
	case tracker == "FILE":
		s.addFromList(ctx, entries)
	case tracker == "" && key == trackerKey && hasDir(entries, fileListDir):
		s.fail(fmt.Errorf("it has a %s, but the schema has no %s, so which files count depends on the cluster's configuration", fileListDir, key))
	case tracker == "DEFAULT", tracker == "" && key == trackerKey:
		s.addListed(ctx, entries)
	default:
		s.fail(block.Unsupported(fmt.Sprintf("the store file tracker %s, set by %s, is not supported", quote(family.configured(key)), key)))
	}
}

func (s *storeReader) addFromList(ctx context.Context, entries []storage.Entry) {
	list, err := s.root.newestFileList(ctx, path.Join(s.dir, fileListDir))
	if s.problems.add(err) {
		return
	}
	// HBase would see an empty store, but a list that was lost is likelier than a first flush that failed.
	if list == nil && slices.ContainsFunc(entries, isStoreFile) {
		s.fail(fmt.Errorf("it has store files, but no complete list of them in %s", fileListDir))
	}
	for _, f := range list.GetFiles() {
		s.addFromDir(ctx, f.GetName(), int64(f.GetSize()))
	}
}

// The group is the generation, which HBase 2.5 does not write.
var fileListPattern = regexp.MustCompile(`^f[12](?:\.([0-9]{1,19}))?$`)

// newestFileList returns the later list of the last generation that has a complete one, or nil.
func (r *Root) newestFileList(ctx context.Context, dir string) (newest *pb.StoreFileList, _ error) {
	entries, err := r.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	generations := map[uint64][]string{}
	for _, e := range entries {
		if match := fileListPattern.FindStringSubmatch(e.Name); match != nil {
			n, _ := strconv.ParseUint(match[1], 10, 64) // 0 if there is none
			generations[n] = append(generations[n], path.Join(dir, e.Name))
		}
	}
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(generations))) {
		for _, name := range generations[n] {
			list, err := readRecord(ctx, r, name, 4+maxFileListSize+4, parseFileList)
			if err != nil {
				return nil, err
			}
			if list != nil && (newest == nil || list.GetTimestamp() > newest.GetTimestamp()) {
				newest = list
			}
		}
		if newest != nil {
			break
		}
	}
	return newest, nil
}

// parseFileList returns nil for a list that its writer did not finish.
func parseFileList(content []byte) (*pb.StoreFileList, error) {
	if len(content) < 4 {
		return nil, nil
	}
	length, rest := binary.BigEndian.Uint32(content), content[4:]
	if length == 0 || length > maxFileListSize {
		return nil, fmt.Errorf("its length of %d is not from 1 to %d", length, maxFileListSize)
	}
	if len(rest) < int(length)+4 {
		return nil, nil
	}
	if crc32.ChecksumIEEE(rest[:length]) != binary.BigEndian.Uint32(rest[length:]) {
		return nil, errors.New("its checksum does not match")
	}
	list := new(pb.StoreFileList)
	if err := proto.Unmarshal(rest[:length], list); err != nil {
		return nil, err
	}
	if list.GetVersion() > 1 {
		return nil, block.Unsupported(fmt.Sprintf("version %d of the store file list is not supported", list.GetVersion()))
	}
	return list, nil
}
