import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.hbase.ArrayBackedTag;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.TagType;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.util.Bytes;

/** The data of BenchShapes: the rows of BenchRows, each shape with one thing out of the ordinary. */
enum OddShape {
  USUAL(50_000),
  /** Row keys of 1 KB that differ at their start. */
  LONG_KEYS(8_000),
  /** Row keys of 1 KB that differ only at their end. */
  LONG_PREFIXES(8_000),
  /** Values of 1 MB. */
  LARGE_VALUES(60),
  /** Rows of 100,000 columns. */
  WIDE_ROWS(6),
  /** Columns of 1,000 versions. */
  VERSIONS(60),
  /** Two tags on each cell. */
  TAGS(50_000),
  ENCRYPTED(50_000),
  /** Blocks of 4 KB. */
  SMALL_BLOCKS(50_000),
  /** Blocks of 1 MB. */
  LARGE_BLOCKS(50_000),
  /** A store of thousands of files. */
  SMALL_FILES(20_000);

  static final int COLUMNS = 100_000;
  static final int HISTORY = 1000;

  private final int rows;

  OddShape(int rows) {
    this.rows = rows;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The number of seeks in a run. */
  int seeks() {
    return this == LARGE_VALUES || this == LARGE_BLOCKS || this == SMALL_FILES ? 100 : 2000;
  }

  /** Returns a family under SNAPPY and FAST_DIFF, or under neither. */
  ColumnFamilyDescriptor family(boolean packed) {
    ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(BenchFile.FAMILY);
    if (packed) family.setCompressionType(Compression.Algorithm.SNAPPY).setDataBlockEncoding(DataBlockEncoding.FAST_DIFF);
    switch (this) {
      case VERSIONS -> family.setMaxVersions(HISTORY);
      case TAGS -> family.setCompressTags(packed);
      case ENCRYPTED -> family.setEncryptionType("AES");
      case SMALL_BLOCKS -> family.setBlocksize(4 << 10);
      case LARGE_BLOCKS -> family.setBlocksize(1 << 20);
      default -> { }
    }
    return family.build();
  }

  static byte[] column(int number) {
    return Bytes.toBytes("q" + (1_000_000 + number));
  }

  List<Cell> cells(double scale, long seed) {
    int count = Math.max(3, (int) (rows * scale));
    List<Cell> events = BenchFile.sortedCells(new BenchRows("events", count, seed), BenchFile.TIMESTAMP);
    List<Cell> donors = BenchFile.sortedCells(new BenchRows(this == LARGE_VALUES ? "docs" : "events", 10_007, seed), 0);
    byte[] padding = Bytes.toBytes(String.join("/", new BenchRows("docs", 1, seed).rows.get(0)).replace(' ', '/').substring(0, 980));
    List<Cell> cells = new ArrayList<>();
    for (int i = 0; i < events.size(); i++) {
      Cell event = events.get(i);
      byte[] row = CellUtil.cloneRow(event);
      byte[] qualifier = CellUtil.cloneQualifier(event);
      byte[] value = CellUtil.cloneValue(event);
      switch (this) {
        case LONG_KEYS -> cells.add(cell(Bytes.add(row, padding), qualifier, 0, value));
        case LONG_PREFIXES -> cells.add(cell(Bytes.add(padding, row), qualifier, 0, value));
        case LARGE_VALUES -> {
          if (i % 10 == 0) cells.add(cell(row, qualifier, 0, concatenation(donors, 997 * i, 1 << 20)));
        }
        case WIDE_ROWS -> {
          for (int c = 0; i % 10 == 0 && c < COLUMNS; c++) cells.add(cell(row, column(c), 0, valueOf(donors, cells.size())));
        }
        case VERSIONS -> {
          for (int age = 0; age < HISTORY; age++) cells.add(cell(row, qualifier, age, valueOf(donors, 10 * cells.size() + i % 10)));
        }
        case TAGS -> cells.add(cell(row, qualifier, 0, value,
            new ArrayBackedTag(TagType.TTL_TAG_TYPE, Bytes.toBytes(Long.MAX_VALUE / 2)), new ArrayBackedTag((byte) 70, "source-" + i % 23)));
        default -> cells.add(event);
      }
    }
    return cells;
  }

  private static Cell cell(byte[] row, byte[] qualifier, int age, byte[] value, Tag... tags) {
    return new KeyValue(row, BenchFile.FAMILY, qualifier, BenchFile.TIMESTAMP - age, value, tags);
  }

  private static byte[] valueOf(List<Cell> donors, int number) {
    return CellUtil.cloneValue(donors.get(number % donors.size()));
  }

  private static byte[] concatenation(List<Cell> donors, int first, int size) {
    byte[] value = new byte[size];
    for (int at = 0, i = first; at < size; i++) {
      byte[] part = valueOf(donors, i);
      System.arraycopy(part, 0, value, at, Math.min(part.length, size - at));
      at += part.length;
    }
    return value;
  }

  /** Divides cells as flushes would: by age, by column in wide rows, and otherwise by row. */
  List<List<Cell>> deal(List<Cell> cells, int count) {
    List<List<Cell>> files = new ArrayList<>();
    for (int i = 0; i < count; i++) files.add(new ArrayList<>());
    for (int i = 0; i < cells.size(); i++) {
      int file = switch (this) {
        case VERSIONS -> count - 1 - i % HISTORY * count / HISTORY;
        case WIDE_ROWS, LARGE_VALUES -> i % count;
        default -> i / 10 % count;
      };
      files.get(file).add(cells.get(i));
    }
    return files;
  }
}
