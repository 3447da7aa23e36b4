package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/bloom"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

const (
	hbasePackage = "org.apache.hadoop.hbase."
	// keyOnlySuffix follows a key that HBase shows without its cell.
	keyOnlySuffix = "/vlen=0/mvcc=0"
)

// comparatorClass names the class that HBase 2.6 compares a file's keys with.
func comparatorClass(r *hfile.Reader) string {
	switch name := r.Trailer().Comparator; {
	case r.Order() == kv.MetaOrder:
		return hbasePackage + "MetaCellComparator"
	case r.Order() == kv.DefaultOrder && (name == "" || strings.HasPrefix(name, hbasePackage) && !strings.HasSuffix(name, "Impl")):
		return hbasePackage + "InnerStoreCellComparator"
	default:
		return name
	}
}

func optionalKey(k kv.Key, ok bool) string {
	if !ok {
		return "Optional.empty"
	}
	return "Optional[" + hbaseKey(k) + "/seqid=0]"
}

// printFields takes names and values by turns.
func (p *Printer) printFields(fields ...any) {
	for i := 0; i < len(fields); i += 2 {
		if i > 0 {
			p.printf(",\n    ")
		}
		p.printf("%s=%v", fields[i], fields[i+1])
	}
	p.printf("\n")
}

func (p *Printer) printMeta(r *hfile.Reader) error {
	t, info := r.Trailer(), r.Info()
	rootSize := 0 // of the root index, since there is no Java heap to measure
	for _, e := range r.RootIndex() {
		rootSize += 12 + e.Key.FlatLen()
	}
	keyLen, _ := info.Int(hfile.InfoAvgKeyLen)
	valueLen, _ := info.Int(hfile.InfoAvgValueLen)
	p.printf("Block index size as per heapsize: %d\n", rootSize)
	p.printFields("reader", r.Path(), "compression", strings.ToLower(t.Compression.String()),
		"cacheConf=cacheDataOnRead", false, "cacheDataOnWrite", false, "cacheIndexesOnWrite", false, "cacheBloomsOnWrite", false,
		"cacheEvictOnClose", false, "cacheDataCompressed", false, "prefetchOnOpen", false,
		"firstKey", optionalKey(r.FirstKey()), "lastKey", optionalKey(info.LastKey()),
		"avgKeyLen", keyLen, "avgValueLen", valueLen, "entries", t.Cells, "length", r.Size())
	p.printTrailer(r)
	p.printf("Fileinfo:\n")
	for _, key := range slices.Sorted(maps.Keys(info)) {
		p.printf("    %s = %s\n", kv.Escape([]byte(key)), hbaseInfoValue(info, key))
	}
	mid, ok, err := r.MidKey()
	if ok {
		p.printf("Mid-key: %s\n", optionalKey(mid, ok))
	} else {
		p.printf("Unable to retrieve the midkey\n")
	}
	general, familyDeletes := r.BloomHeaders()
	p.printFilter("Bloom filter", general)
	p.printFilter("Delete Family Bloom filter", familyDeletes)
	return err
}

func (p *Printer) printTrailer(r *hfile.Reader) {
	t := r.Trailer()
	fields := []any{
		"fileinfoOffset", t.FileInfoOffset, "loadOnOpenDataOffset", t.LoadOnOpenOffset, "dataIndexCount", t.RootIndexCount,
		"metaIndexCount", t.MetaIndexCount, "totalUncomressedBytes", t.UncompressedSize, "entryCount", t.Cells, // sic
		"compressionCodec", t.Compression, "uncompressedDataIndexSize", t.DataIndexSize, "numDataIndexLevels", t.IndexLevels,
		"firstDataBlockOffset", t.FirstDataOffset, "lastDataBlockOffset", t.LastDataOffset, "comparatorClassName", comparatorClass(r),
	}
	if t.Major >= 3 {
		fields = append(fields, "encryptionKey", map[bool]string{true: "PRESENT", false: "NONE"}[t.WrappedKey != nil])
	}
	p.printf("Trailer:\n    ")
	p.printFields(append(fields, "majorVersion", t.Major, "minorVersion", t.Minor)...)
}

// hbaseInfoValue decodes the values that HBase's tool does.
func hbaseInfoValue(info hfile.FileInfo, key string) string {
	switch key {
	case hfile.InfoSequenceID, hfile.InfoFamilyDeletes, hfile.InfoEarliestPut, hfile.InfoMaxCellSequenceID, hfile.InfoCreateTime,
		hfile.InfoBulkLoadTime, hfile.InfoAvgKeyLen, hfile.InfoAvgValueLen, hfile.InfoKeyValueVersion, hfile.InfoMaxTagsLen:
		if n, ok := info.Int(key); ok {
			return fmt.Sprint(n)
		}
	case hfile.InfoMajorCompacted, hfile.InfoTagsCompressed, hfile.InfoExcludeMinorCompaction, hfile.InfoHistorical:
		return fmt.Sprint(info.Bool(key))
	case hfile.InfoTimeRange:
		if low, high, ok := info.TimeRange(); ok {
			return fmt.Sprintf("%d....%d", low, high)
		}
	case hfile.InfoLastKey:
		if k, ok := info.LastKey(); ok {
			return hbaseKey(k) + keyOnlySuffix
		}
	}
	return kv.Escape(info[key])
}

func (p *Printer) printFilter(title string, h *bloom.Header) {
	if p.printf("%s:\n", title); h == nil {
		p.printf("    Not present\n")
		return
	}
	p.printf("    BloomSize: %d\n    No of Keys in bloom: %d\n    Max Keys for bloom: %d\n", h.Bytes, h.Keys, h.MaxKeys)
	if h.MaxKeys > 0 {
		p.printf("    Percentage filled: %.0f%%\n", float64(h.Keys)/float64(h.MaxKeys)*100)
	}
	class := h.Comparator[strings.LastIndexAny(h.Comparator, ".$")+1:]
	p.printf("    Number of chunks: %d\n    Comparator: %s\n", h.Chunks, kv.Escape([]byte(cmp.Or(class, "ByteArrayComparator"))))
}

func (p *Printer) printIndex(r *hfile.Reader) {
	entries := r.RootIndex()
	p.printf("Block Index:\nsize=%d\n", len(entries))
	for _, e := range entries {
		p.printf("key=%s%s\n  offset=%d, dataSize=%d\n", hbaseKey(e.Key), keyOnlySuffix, e.Offset, e.Size)
	}
	p.printf("\n")
}

// printHeaders shows the blocks from the first data block to the last. Each line ends with the size of
// the next block. The checksum fields are the block's own, where HBase prints constants.
func (p *Printer) printHeaders(r *hfile.Reader) error {
	p.printf("Block Headers:\n")
	t := r.Trailer()
	settings, err := r.Settings()
	if _, damaged := errors.AsType[*hfile.CorruptError](err); t.Cells == 0 || err != nil && !damaged {
		return err
	}
	var buf []byte
	var line string
	for b, err := range r.Blocks() {
		if err != nil {
			return err
		}
		if line != "" {
			p.printf("%s, nextBlockOnDiskSize=%d]\n", line, b.Length)
		}
		if b.Offset > t.LastDataOffset {
			break
		}
		payload, err := r.Payload(b, &buf)
		if err != nil {
			return err
		}
		if b.Offset >= t.FirstDataOffset {
			line = headerLine(b, payload) + ", fileContext=" + fileContext(r, b.Header, settings.BlockSize)
		}
	}
	return nil
}

func headerLine(b *hfile.Block, payload []byte) string {
	h := b.Header
	line := fmt.Sprintf("[blockType=%v, fileOffset=%d, headerSize=%d, onDiskSizeWithoutHeader=%d, uncompressedSizeWithoutHeader=%d, prevBlockOffset=%d",
		h.Type, b.Offset, h.StoredStart, h.DiskSize-h.StoredStart, h.Size, h.Previous)
	if h.StoredStart == block.HeaderSize {
		line += fmt.Sprintf(", isUseHBaseChecksum=true, checksumType=%v, bytesPerChecksum=%d, onDiskDataSizeWithHeader=%d", h.Checksum, h.BytesPerChecksum, h.StoredEnd)
	} else {
		line += fmt.Sprintf(", isUseHBaseChecksum=false, onDiskDataSizeWithHeader=%d(%d+%d)", h.StoredEnd, h.StoredEnd-h.StoredStart, h.StoredStart)
	}
	return line + fmt.Sprintf(", getOnDiskSizeWithHeader=%d, totalChecksumBytes=%d, isUnpacked=true, buf=[SingleByteBuff[pos=0, lim=%d, cap= %[3]d]], dataBeginsWith=%s",
		h.DiskSize, h.DiskSize-h.StoredEnd, h.StoredStart+h.Size, kv.Escape(payload[:min(32, len(payload))]))
}

func fileContext(r *hfile.Reader, h *block.Header, blockSize int) string {
	t, l := r.Trailer(), r.Layout()
	crypto := "cipher=NONE keyHash=NONE"
	if t.WrappedKey != nil {
		crypto = "cipher=AES keyHash=HIDDEN"
	}
	return fmt.Sprintf("[usesHBaseChecksum=%v, checksumType=%v, bytesPerChecksum=%d, blocksize=%d, encoding=%v, indexBlockEncoding=NONE, "+
		"includesMvcc=%v, includesTags=%v, compressAlgo=%v, compressTags=%v, decompressionContext=null, cryptoContext=[%s], cellComparator=%s]",
		h.StoredStart == block.HeaderSize, h.Checksum, h.BytesPerChecksum, blockSize, l.Encoding,
		l.SequenceIDs, l.Tags, t.Compression, l.CompressedTags, crypto, comparatorClass(r))
}
