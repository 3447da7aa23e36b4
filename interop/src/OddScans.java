import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** The scans that BenchShapes times on each shape, by name. */
final class OddScans {
  private final Map<String, Scan> scans = new LinkedHashMap<>();

  private OddScans() {}

  static Map<String, Scan> of(OddShape shape, List<Cell> cells) throws Exception {
    OddScans s = new OddScans();
    s.scans.put("all", new Scan());
    // Going back, HBase walks a block from its start for each row, so it gets only the lowest rows.
    int share = switch (shape) {
      case LARGE_VALUES, WIDE_ROWS, VERSIONS -> 1;
      case LARGE_BLOCKS -> 200;
      default -> 10;
    };
    s.scans.put("reversed", new Scan().setReversed(true).withStartRow(CellUtil.cloneRow(cells.get((cells.size() - 1) / share))));
    s.scans.put("one-column", new Scan().addColumn(BenchFile.FAMILY, CellUtil.cloneQualifier(cells.get(cells.size() - 1))));
    switch (shape) {
      case USUAL -> {
        s.addCellFilters();
        s.addRowFilters(cells);
      }
      case WIDE_ROWS -> s.addColumnFilters();
      case VERSIONS -> s.addVersions();
      case LARGE_VALUES -> {
        s.add("KeyOnly", "KeyOnlyFilter()");
        s.add("Value-substring", "ValueFilter(=, 'substring:no such words')");
        s.add("SingleColumnValue", "SingleColumnValueFilter('d', 'action', >, 'binary:m')");
      }
      case LONG_KEYS -> s.add("SingleColumnValue", BenchScans.COLUMN_VALUE_FILTER);
      default -> { }
    }
    return s.scans;
  }

  private Scan add(String name, String filter) throws Exception {
    return add(name, new ParseFilter().parseFilterString(filter));
  }

  private Scan add(String name, Filter filter) {
    scans.put(name, new Scan().setFilter(filter));
    return scans.get(name);
  }

  private void addCellFilters() throws Exception {
    add("KeyOnly", "KeyOnlyFilter()");
    add("FirstKeyOnly", "FirstKeyOnlyFilter()");
    add("ColumnPrefix", "ColumnPrefixFilter('p')");
    add("MultipleColumnPrefix", "MultipleColumnPrefixFilter('am', 'co', 'se')");
    add("ColumnRange", "ColumnRangeFilter('c', true, 'e', false)");
    add("ColumnCountGet", "ColumnCountGetFilter(10)");
    add("ColumnPagination", "ColumnPaginationFilter(3, 4)");
    add("Timestamps", "TimestampsFilter(" + BenchFile.TIMESTAMP + ")");
    add("Family", "FamilyFilter(=, 'binary:d')");
    add("Qualifier", "QualifierFilter(>=, 'binaryprefix:p')");
    add("Value", BenchScans.VALUE_FILTER);
    add("Value-substring", "ValueFilter(=, 'substring:CHA')");
    add("Value-regex", "ValueFilter(=, 'regexstring:[a-f]+[0-9]{3}$')");
    add("Value-regex-nocase", "ValueFilter(=, 'regexstringnocase:(click|view|cart)')");
    add("ColumnValue", "ColumnValueFilter('d', 'country', =, 'binary:DE')");
    add("SingleColumnValue", BenchScans.COLUMN_VALUE_FILTER);
    add("SingleColumnValueExclude", "SingleColumnValueExcludeFilter('d', 'user', !=, 'binary:u1')");
    add("DependentColumn", "DependentColumnFilter('d', 'country', true, =, 'binary:DE')");
    add("Skip", "SKIP ValueFilter(!=, 'binary:DE')");
    add("While", "WHILE ValueFilter(!=, 'binary:absent')");
    add("And", "QualifierFilter(>, 'binary:b') AND ValueFilter(<, 'binary:m') AND KeyOnlyFilter()");
    add("Or", "ColumnPrefixFilter('p') OR ValueFilter(=, 'binary:DE') OR " + BenchScans.VALUE_FILTER);
  }

  private void addRowFilters(List<Cell> cells) throws Exception {
    add("Prefix", "PrefixFilter('c')");
    add("Prefix-reversed", "PrefixFilter('c')").setReversed(true);
    add("InclusiveStop", "InclusiveStopFilter('c')");
    add("Page", "PageFilter(" + cells.size() / 20 + ")");
    add("Row", "RowFilter(>, 'binary:c')");
    add("Row-regex", "RowFilter(=, 'regexstring:.*a.-0+1.*7$')");
    for (boolean reversed : new boolean[] {false, true}) {
      String way = reversed ? "-reversed" : "";
      add("FuzzyRow" + way, new FuzzyRowFilter(List.of(new Pair<>(Bytes.toBytes("?a7"), new byte[] {1, 0, 0})))).setReversed(reversed);
      List<MultiRowRangeFilter.RowRange> ranges = new ArrayList<>();
      for (int i = 0; i + 50 < cells.size(); i += 1000) {
        ranges.add(new MultiRowRangeFilter.RowRange(CellUtil.cloneRow(cells.get(i)), true, CellUtil.cloneRow(cells.get(i + 50)), false));
      }
      add("MultiRowRange" + way, new MultiRowRangeFilter(ranges)).setReversed(reversed);
    }
  }

  private void addColumnFilters() throws Exception {
    add("FirstKeyOnly", "FirstKeyOnlyFilter()");
    add("ColumnPrefix", "ColumnPrefixFilter('q105')");
    add("ColumnPagination", "ColumnPaginationFilter(100, 50000)");
    add("SingleColumnValue", "SingleColumnValueFilter('d', 'q1099999', !=, 'binary:')");
    Scan many = new Scan();
    for (int i = 0; i < OddShape.COLUMNS; i += 100) many.addColumn(BenchFile.FAMILY, OddShape.column(i));
    scans.put("1000-columns", many);
  }

  private void addVersions() throws Exception {
    long old = BenchFile.TIMESTAMP - OddShape.HISTORY * 9 / 10;
    scans.put("all-versions", new Scan().readAllVersions());
    scans.put("raw", new Scan().readAllVersions().setRaw(true));
    scans.put("time-range", new Scan().setTimeRange(old, old + 10));
    add("Timestamps", "TimestampsFilter(" + old + ", " + (old + 500) + ")").readAllVersions();
    add("Value", BenchScans.VALUE_FILTER);
  }
}
