import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.io.hfile.LruBlockCache;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HRegionFileSystem;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.security.EncryptionUtil;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.CommonFSUtils;
import org.apache.hadoop.hbase.util.FSTableDescriptors;

/**
 * BenchShapes DIR SCALE SEED: times HBase, on one thread, on the data of OddShape and the scans of OddScans.
 * Leaves DIR/files, DIR/root, and DIR/cases.tsv, which has each case's work, name, input and argument.
 * After each timing comes a line "processor/NAME" with the digest of the cells and the thread's processor time,
 * which leaves out the collector, and the threads that open a store's files.
 */
public final class BenchShapes {
  /** As in bench/shapes.go. */
  private static final String KEY = "000102030405060708090a0b0c0d0e0f";
  private static final long STRIDE = 2_654_435_761L;

  private static final int RUNS = Integer.getInteger("runs", 5);
  /** Short work gets more runs, to warm the JIT. */
  private static final long LEAST_NANOS = 400_000_000;
  private static final int SMALL_FILES = 2000;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final Configuration conf = HBaseConfiguration.create();
  private final FileSystem fs;
  private final Path dir;
  private final PrintWriter cases;
  private long digest;

  /** Without its native library, Hadoop starts a process for each permission that it sets. */
  public static final class Disk extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {}
  }

  public static void main(String[] args) throws Exception {
    java.nio.file.Path dir = Files.createDirectories(java.nio.file.Path.of(args[0]).toAbsolutePath());
    try (PrintWriter cases = new PrintWriter(Files.newBufferedWriter(dir.resolve("cases.tsv")), true)) {
      new BenchShapes(new Path(dir.toUri()), cases).run(Double.parseDouble(args[1]), Long.parseLong(args[2]));
    } catch (Throwable e) { // HBase's threads would keep the process alive
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private BenchShapes(Path dir, PrintWriter cases) throws Exception {
    this.dir = dir;
    this.cases = cases;
    conf.set("fs.file.impl", Disk.class.getName());
    conf.set(HConstants.HBASE_DIR, new Path(dir, "root").toString());
    conf.set(HConstants.CRYPTO_KEYPROVIDER_CONF_KEY, FileAccess.HexKey.class.getName());
    conf.set(HConstants.CRYPTO_KEYPROVIDER_PARAMETERS_KEY, KEY);
    conf.setBoolean("hbase.hregion.memstore.mslab.enabled", false); // only a RegionServer sets its pool up
    fs = dir.getFileSystem(conf);
    fs.delete(new Path(dir, "root"), true);
  }

  private void run(double scale, long seed) throws Exception {
    for (OddShape shape : OddShape.values()) {
      List<Cell> cells = shape.cells(scale, seed);
      if (shape == OddShape.SMALL_FILES) {
        timeSmallFiles(shape, cells, Math.max(2, (int) (SMALL_FILES * scale)));
        continue;
      }
      timeFile(shape, shape.family(false), cells);
      timeFile(shape, shape.family(true), cells);
      TableDescriptor table = createTable(shape, shape.deal(cells, 3));
      for (Map.Entry<String, Scan> scan : OddScans.of(shape, cells).entrySet()) timeScan(table, scan.getKey(), scan.getValue());
      timeGets(table, shape, cells);
    }
  }

  private void time(String work, String name, String input, Object argument, Callable<Long> run) throws Exception {
    cases.printf("%s\t%s\t%s\t%s%n", work, name, input, argument);
    long items = 0;
    long wall = Long.MAX_VALUE;
    long processor = Long.MAX_VALUE;
    long enough = THREADS.getCurrentThreadCpuTime() + LEAST_NANOS;
    long most = enough + 10 * LEAST_NANOS;
    long compiling = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    for (int i = 0; i < RUNS || THREADS.getCurrentThreadCpuTime() < enough; i++) {
      digest = 0;
      long processorStart = THREADS.getCurrentThreadCpuTime();
      long start = System.nanoTime();
      items = run.call();
      wall = Math.min(wall, System.nanoTime() - start);
      processor = Math.min(processor, THREADS.getCurrentThreadCpuTime() - processorStart);
      long compiled = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
      if (compiled > compiling + 100) { // milliseconds; the JVM is still warming up
        compiling = compiled;
        enough = Math.min(most, THREADS.getCurrentThreadCpuTime() + LEAST_NANOS);
      }
    }
    System.out.printf("%s\t%d\t%.6f%nprocessor/%s\t%d\t%.6f%n", name, items, wall / 1e9, name, digest, processor / 1e9);
  }

  /** Reads each part of a cell. */
  private void see(Cell c) {
    digest += c.getRowArray()[c.getRowOffset() + c.getRowLength() - 1] + c.getQualifierLength() + c.getTimestamp() + c.getTagsLength();
    if (c.getValueLength() > 0) digest += c.getValueLength() + c.getValueArray()[c.getValueOffset() + c.getValueLength() - 1];
  }

  private static Cell pick(List<Cell> cells, int i) {
    return cells.get((int) (i * STRIDE % cells.size()));
  }

  private void timeFile(OddShape shape, ColumnFamilyDescriptor family, List<Cell> cells) throws Exception {
    String name = shape.label() + "-" + family.getCompressionType() + "-" + family.getDataBlockEncoding();
    String input = "files/" + name + ".hfile";
    Path path = new Path(dir, input);
    time("write", "write/" + name, input, "", () -> write(path, shape, family, cells, 1));
    time("read", "read/" + name, input, "", () -> read(path));
    List<Cell> probes = new ArrayList<>();
    for (int i = 0; i < 10 * shape.seeks(); i++) probes.add(((KeyValue) pick(cells, i)).createKeyOnly(false));
    try (HFile.Reader reader = HFile.createReader(fs, path, CacheConfig.DISABLED, true, conf)) {
      time("seek", "seek/" + name, input, shape.seeks(), () -> seek(reader, probes.subList(0, shape.seeks())));
    }
    LruBlockCache cache = new LruBlockCache(1L << 30, family.getBlocksize());
    try (HFile.Reader reader = HFile.createReader(fs, path, new CacheConfig(conf, cache), true, conf)) {
      time("seek-cached", "seek-cached/" + name, input, probes.size(), () -> seek(reader, probes));
    }
    cache.shutdown();
  }

  private long write(Path path, OddShape shape, ColumnFamilyDescriptor family, List<Cell> cells, long sequenceId) throws Exception {
    fs.delete(path, false);
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, fs)
        .withFilePath(path).withBloomType(BloomType.ROW)
        .withFileContext(new HFileContextBuilder()
            .withCompression(family.getCompressionType()).withDataBlockEncoding(family.getDataBlockEncoding())
            .withBlockSize(family.getBlocksize()).withIncludesTags(shape == OddShape.TAGS).withCompressTags(family.isCompressTags())
            .withEncryptionContext(EncryptionUtil.createEncryptionContext(conf, family)).build())
        .build();
    for (Cell cell : cells) writer.append(cell);
    writer.appendMetadata(sequenceId, true);
    writer.close();
    return cells.size();
  }

  private long read(Path path) throws Exception {
    long count = 0;
    try (HFile.Reader reader = HFile.createReader(fs, path, CacheConfig.DISABLED, true, conf)) {
      HFileScanner scanner = reader.getScanner(conf, false, false);
      for (boolean ok = scanner.seekTo(); ok; ok = scanner.next(), count++) {
        see(scanner.getCell());
        if (count % 1000 == 0) scanner.shipped();
      }
      scanner.close();
    }
    return count;
  }

  private long seek(HFile.Reader reader, List<Cell> probes) throws Exception {
    for (Cell probe : probes) {
      HFileScanner scanner = reader.getScanner(conf, true, true);
      if (scanner.seekTo(probe) != 0) scanner.next();
      see(scanner.getCell());
      scanner.close();
    }
    return probes.size();
  }

  private RegionInfo regionOf(TableDescriptor table) {
    return RegionInfoBuilder.newBuilder(table.getTableName()).setRegionId(1).build();
  }

  private Path tableDir(TableDescriptor table) {
    return CommonFSUtils.getTableDir(new Path(dir, "root"), table.getTableName());
  }

  private Path storeFile(TableDescriptor table, int file) {
    return new Path(tableDir(table), String.format("%s/d/%032x", regionOf(table).getEncodedName(), file));
  }

  /** Makes a table of one region, which has those files. */
  private TableDescriptor createTable(OddShape shape, List<List<Cell>> files) throws Exception {
    TableDescriptor table = TableDescriptorBuilder.newBuilder(TableName.valueOf(shape.label())).setColumnFamily(shape.family(true)).build();
    FSTableDescriptors.createTableDescriptorForTableDirectory(fs, tableDir(table), table, true);
    HRegionFileSystem.createRegionOnFileSystem(conf, fs, tableDir(table), regionOf(table));
    writeStore(table, shape, files);
    return table;
  }

  private long writeStore(TableDescriptor table, OddShape shape, List<List<Cell>> files) throws Exception {
    long count = 0;
    for (int i = 0; i < files.size(); i++) count += write(storeFile(table, i), shape, table.getColumnFamilies()[0], files.get(i), i + 1);
    return count;
  }

  private void timeSmallFiles(OddShape shape, List<Cell> cells, int count) throws Exception {
    List<List<Cell>> files = shape.deal(cells, count);
    TableDescriptor table = createTable(shape, files);
    String input = dir.toUri().relativize(storeFile(table, 0).getParent().toUri()) + "/*";
    time("write", "write/" + shape.label(), input, "", () -> writeStore(table, shape, files));
    time("read", "read/" + shape.label(), input, "", () -> {
      long sum = 0;
      for (int i = 0; i < count; i++) sum += read(storeFile(table, i));
      return sum;
    });
    for (Map.Entry<String, Scan> scan : OddScans.of(shape, cells).entrySet()) timeScan(table, scan.getKey(), scan.getValue());
    timeGets(table, shape, cells);
  }

  private interface RegionWork {
    long run(HRegion region, LruBlockCache cache) throws Exception;
  }

  /** Opens the region as the snapshot scanner does, but with a block cache. */
  @SuppressWarnings("deprecation")
  private HRegion open(TableDescriptor table, LruBlockCache cache) throws Exception {
    HRegion region = HRegion.newHRegion(tableDir(table), null, fs, conf, regionOf(table), table, null);
    region.setRestoredRegion(true);
    region.setBlockCache(cache);
    region.initialize();
    return region;
  }

  /** Opening the region counts only where opening its files is the point of the case. */
  private void timeRegion(TableDescriptor table, String work, String name, String argument, RegionWork run) throws Exception {
    LruBlockCache cache = new LruBlockCache(1L << 30, 65536);
    String input = table.getTableName().getNameAsString();
    HRegion kept = work.equals("scan") && input.equals(OddShape.SMALL_FILES.label()) ? null : open(table, cache);
    time(work, work + "/" + input + name, input, argument, () -> {
      HRegion region = kept == null ? open(table, cache) : kept;
      long items = run.run(region, cache);
      if (kept == null) region.close(true);
      return items;
    });
    if (kept != null) kept.close(true);
    cache.shutdown();
  }

  /** Only a reversed scan caches data blocks, for one run: without them it would read a block again for each row. */
  private void timeScan(TableDescriptor table, String name, Scan scan) throws Exception {
    var message = ProtobufUtil.toScan(scan.setCacheBlocks(scan.isReversed()));
    timeRegion(table, "scan", "/" + name, Base64.getEncoder().encodeToString(message.toByteArray()), (region, cache) -> {
      long count = 0;
      try (RegionScanner scanner = region.getScanner(ProtobufUtil.toScan(message))) { // with a new filter
        List<Cell> row = new ArrayList<>();
        for (boolean more = true; more; row.clear()) {
          more = scanner.nextRaw(row);
          for (Cell cell : row) see(cell);
          count += row.size();
        }
      }
      if (message.getReversed()) cache.clearCache();
      return count;
    });
  }

  /** Gets one column of rows here and there. */
  private void timeGets(TableDescriptor table, OddShape shape, List<Cell> cells) throws Exception {
    byte[] qualifier = CellUtil.cloneQualifier(cells.get(cells.size() - 1));
    List<byte[]> rows = new ArrayList<>();
    for (int i = 0; i < shape.seeks(); i++) rows.add(CellUtil.cloneRow(pick(cells, i)));
    String argument = Bytes.toString(qualifier) + " " + rows.stream().map(Bytes::toString).collect(Collectors.joining(" "));
    timeRegion(table, "get", "", argument, (region, cache) -> {
      long count = 0;
      for (byte[] row : rows) {
        for (Cell cell : region.get(new Get(row).addColumn(BenchFile.FAMILY, qualifier), false)) {
          see(cell);
          count++;
        }
      }
      return count;
    });
  }
}
