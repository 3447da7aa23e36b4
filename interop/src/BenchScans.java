import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ClientSideRegionScanner;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.snapshot.RestoreSnapshotHelper;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * BenchScans DIR ROWS SEED: times HBase on harder reads of events under SNAPPY and FAST_DIFF. Each line
 * counts the cells returned by a Scan of the newest versions, or by Gets; one that starts with # gives
 * a case's filter. Leaves DIR/get-rows.txt, and DIR/root with the snapshots deletes, many-files,
 * one-region, value-filter (which column-value-filter also reads) and gets.
 */
public final class BenchScans {
  static final String VALUE_FILTER = "ValueFilter(=, 'binary:purchase')";
  static final String COLUMN_VALUE_FILTER = "SingleColumnValueFilter('d', 'country', =, 'binary:DE')";

  private static final String[] SPLITS = {"4", "8", "c"};
  private static final int VERSIONS = 5;
  private static final int MANY_FILES = 30;
  private static final int GETS = 20_000;

  /** What the row of that number has in one of its store's files. */
  private interface History {
    List<Cell> cells(int row, int file);
  }

  private interface Getter {
    Result get(Get get) throws Exception;
  }

  private final Configuration conf;
  private final FileSystem fs;
  private final java.nio.file.Path dir;
  private final Standalone hbase;
  private final Admin admin;
  private final long seed;
  private final int columns;
  private final List<Cell> cells;

  public static void main(String[] args) throws Exception {
    java.nio.file.Path dir = Files.createDirectories(java.nio.file.Path.of(args[0]).toAbsolutePath());
    Configuration conf = HBaseConfiguration.create();
    try (Standalone hbase = Standalone.start(dir, conf); Admin admin = hbase.connection().getAdmin()) {
      new BenchScans(conf, dir, hbase, admin, Integer.parseInt(args[1]), Long.parseLong(args[2])).run();
    } catch (Throwable e) { // HBase's threads would keep the process alive
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private BenchScans(Configuration conf, java.nio.file.Path dir, Standalone hbase, Admin admin, int rows, long seed) throws Exception {
    this.conf = conf;
    this.dir = dir;
    this.hbase = hbase;
    this.admin = admin;
    this.seed = seed;
    fs = FileSystem.getLocal(conf).getRawFileSystem();
    BenchRows data = new BenchRows("events", rows, seed);
    columns = data.qualifiers.length;
    cells = BenchFile.sortedCells(data, BenchFile.TIMESTAMP);
  }

  private void run() throws Exception {
    timeScan("deletes", load("deletes", SPLITS, VERSIONS, this::versionsAndMarkers), null);
    timeScan("many-files", load("many-files", SPLITS, MANY_FILES, spreadOver(MANY_FILES)), null);
    timeScan("one-region", load("one-region", new String[0], 3, spreadOver(3)), null);
    TableDescriptor events = load("value-filter", SPLITS, 3, spreadOver(3));
    timeScan("value-filter", events, VALUE_FILTER);
    timeScan("column-value-filter", events, COLUMN_VALUE_FILTER);
    admin.snapshot("gets", events.getTableName());
    timeGets(events.getTableName());
  }

  private int rows() {
    return cells.size() / columns;
  }

  private List<Cell> row(int row) {
    return cells.subList(row * columns, (row + 1) * columns);
  }

  private byte[] key(int row) {
    return CellUtil.cloneRow(cells.get(row * columns));
  }

  private History spreadOver(int files) {
    return (row, file) -> Math.floorMod(Bytes.hashCode(key(row)), files) == file ? row(row) : List.of();
  }

  /** Each file has a version of every cell, and markers for that version or the one before. */
  private List<Cell> versionsAndMarkers(int row, int file) {
    SplittableRandom random = new SplittableRandom(seed * 1_000_000_007L + (long) row * VERSIONS + file);
    byte[] key = key(row);
    List<Cell> out = new ArrayList<>();
    for (Cell donor : row((int) ((row + (long) file * 7919) % rows()))) {
      byte[] qualifier = CellUtil.cloneQualifier(donor);
      out.add(new KeyValue(key, BenchFile.FAMILY, qualifier, BenchFile.TIMESTAMP + file, CellUtil.cloneValue(donor)));
      if (random.nextInt(100) < 10) out.add(marker(key, qualifier, file, random, KeyValue.Type.Delete));
      if (random.nextInt(100) < 5) out.add(marker(key, qualifier, file, random, KeyValue.Type.DeleteColumn));
    }
    if (random.nextInt(100) < 10) out.add(marker(key, null, file, random, KeyValue.Type.DeleteFamilyVersion));
    if (random.nextInt(100) < 5) out.add(marker(key, null, file, random, KeyValue.Type.DeleteFamily));
    out.sort(CellComparator.getInstance());
    return out;
  }

  private static Cell marker(byte[] key, byte[] qualifier, int file, SplittableRandom random, KeyValue.Type type) {
    return new KeyValue(key, BenchFile.FAMILY, qualifier, BenchFile.TIMESTAMP + file - random.nextInt(2), type);
  }

  /** Makes a table with that many overlapping files in each region, and a snapshot of the same name. */
  private TableDescriptor load(String name, String[] splits, int files, History history) throws Exception {
    TableDescriptor table = TableDescriptorBuilder.newBuilder(TableName.valueOf(name))
        .setCompactionEnabled(false).setSplitEnabled(false)
        .setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(BenchFile.FAMILY).setMaxVersions(VERSIONS)
            .setCompressionType(Compression.Algorithm.SNAPPY).setDataBlockEncoding(DataBlockEncoding.FAST_DIFF).build())
        .build();
    if (splits.length == 0) admin.createTable(table);
    else admin.createTable(table, Bytes.toByteArrays(splits));
    Path staging = new Path(dir.toString(), "staging-" + name);
    List<RegionInfo> regions = admin.getRegions(table.getTableName());
    sumOnAllCores(regions.size() * files, i -> () -> {
      List<Cell> content = new ArrayList<>();
      for (int row = 0; row < rows(); row++) {
        if (regions.get(i / files).containsRow(key(row))) content.addAll(history.cells(row, i % files));
      }
      return content.isEmpty() ? 0 : BenchFile.write(conf, fs, new Path(staging, "d/" + i), "SNAPPY", "FAST_DIFF", content);
    });
    BulkLoadHFiles.create(conf).bulkLoad(table.getTableName(), staging);
    admin.snapshot(name, table.getTableName());
    return table;
  }

  private static long sumOnAllCores(int count, IntFunction<Callable<Long>> tasks) {
    LongAdder sum = new LongAdder();
    IntStream.range(0, count).parallel().forEach(i -> {
      try {
        sum.add(tasks.apply(i).call());
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    });
    return sum.sum();
  }

  private void timeScan(String name, TableDescriptor table, String filter) throws Exception {
    if (filter != null) System.out.printf("# %s\t%s%n", name, filter);
    Path restore = new Path(dir.toString(), "restore-" + name);
    List<RegionInfo> regions = RestoreSnapshotHelper
        .copySnapshotForScanner(conf, fs, new Path(conf.get("hbase.rootdir")), restore, table.getTableName().getNameAsString())
        .getRegionsToAdd();
    Timer.report("snapshot/" + name, () -> sumOnAllCores(regions.size(), i -> () -> {
      Scan scan = new Scan().setCacheBlocks(false).setCaching(10_000).setReadType(Scan.ReadType.STREAM);
      if (filter != null) scan.setFilter(new ParseFilter().parseFilterString(filter));
      try (ResultScanner scanner = new ClientSideRegionScanner(conf, fs, restore, table, regions.get(i), scan, null)) {
        return consume(scanner);
      }
    }));
  }

  private static long consume(Iterable<Result> rows) {
    long count = 0;
    long sum = 0;
    for (Result row : rows) {
      for (Cell cell : row.rawCells()) sum += Timer.weight(cell);
      count += row.size();
    }
    Timer.sink += sum;
    return count;
  }

  /** Gets inside the RegionServer, and through it. Both have its block cache, which the first run fills. */
  private void timeGets(TableName name) throws Exception {
    List<byte[]> keys = new SplittableRandom(seed).ints(GETS, 0, rows()).mapToObj(this::key).toList();
    Files.write(dir.resolve("get-rows.txt"), keys.stream().map(Bytes::toString).toList());
    List<HRegion> regions = hbase.cluster().getRegionServer(0).getRegions(name);
    Timer.report("region/gets", () -> getAll(keys, get -> {
      for (HRegion region : regions) {
        if (region.getRegionInfo().containsRow(get.getRow())) return region.get(get);
      }
      throw new IllegalStateException("no region holds " + Bytes.toString(get.getRow()));
    }));
    try (Table table = hbase.connection().getTable(name)) {
      Timer.report("rpc/gets", () -> getAll(keys, table::get));
    }
  }

  private static long getAll(List<byte[]> keys, Getter getter) throws Exception {
    long count = 0;
    for (byte[] key : keys) count += consume(List.of(getter.get(new Get(key))));
    return count;
  }
}
