import static org.apache.hadoop.hbase.KeepDeletedCells.TRUE;
import static org.apache.hadoop.hbase.KeepDeletedCells.TTL;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.ScheduledChore;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.SnapshotType;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression.Algorithm;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;

/**
 * Tables OUT SEED [SCENARIO...]: builds tables with awkward histories on a standalone HBase, and
 * writes their root directory and the answers of live Scans to OUT. See testdata/README.md.
 */
public final class Tables {
  private interface Scenario {
    void build() throws Exception;
  }

  private static final int MANY = Integer.MAX_VALUE;

  private final Standalone hbase;
  private final Configuration conf;
  private final ScanClock clock;
  private final Path scratch;
  private final Admin admin;
  private final TableCases cases;
  private final List<TableHistory> tables = new ArrayList<>();
  private Random random;

  public static void main(String[] args) {
    if (args.length < 2 || Files.exists(Path.of(args[0], "root"))) {
      System.err.println("usage: Tables OUT SEED [SCENARIO...]   (OUT/root must not exist)");
      System.exit(2);
    }
    try {
      run(Path.of(args[0]), Long.parseLong(args[1]), List.of(args).subList(2, args.length));
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static void run(Path out, long seed, List<String> only) throws Exception {
    ScanClock clock = new ScanClock();
    EnvironmentEdgeManager.injectEdge(clock);
    Configuration conf = quietConfiguration();
    Path scratch = Files.createTempDirectory("tables");
    // Left running until exit: an orderly stop would wait for ever on a handler caught in a loop.
    Standalone hbase = Standalone.start(scratch, conf);
    try (TableCases cases = new TableCases(hbase, conf, clock, out, scratch)) {
      new Tables(hbase, conf, clock, scratch, cases).build(seed, only, out.resolve("root"));
    } finally {
      FileUtils.deleteQuietly(scratch.toFile());
    }
  }

  /** Nothing compacts, splits, archives or deletes unless a scenario asks. */
  private static Configuration quietConfiguration() {
    Configuration conf = HBaseConfiguration.create();
    conf.setBoolean("hbase.regionserver.compaction.enabled", false);
    conf.setBoolean("hbase.store.delete.expired.storefile", false);
    conf.set("hbase.regionserver.region.split.policy", ConstantSizeRegionSplitPolicy.class.getName());
    conf.setInt("hbase.hfile.compaction.discharger.interval", Integer.MAX_VALUE);
    conf.setBoolean("hbase.table.sanity.checks", false); // allows blocks under 1 KiB
    conf.setLong("hbase.mob.min.age.archive", 0);
    conf.setInt("hbase.hstore.blockingStoreFiles", 1000);
    conf.setInt("hbase.hstore.compaction.min", 2);
    conf.setInt("hbase.hstore.compaction.max", 3);
    conf.setInt("hbase.client.retries.number", 6);
    conf.setInt("hbase.client.pause", 30);
    conf.setInt("hbase.procedure.remote.dispatcher.delay.msec", 10);
    conf.setBoolean("hbase.hregion.memstore.mslab.enabled", false);
    return conf;
  }

  private Tables(Standalone hbase, Configuration conf, ScanClock clock, Path scratch, TableCases cases)
      throws IOException {
    this.hbase = hbase;
    this.conf = conf;
    this.clock = clock;
    this.scratch = scratch;
    this.cases = cases;
    admin = hbase.connection().getAdmin();
  }

  private void build(long seed, List<String> only, Path root) throws Exception {
    admin.catalogJanitorSwitch(false);
    admin.cleanerChoreSwitch(false);
    admin.balancerSwitch(false, true);
    admin.normalizerSwitch(false);
    admin.createNamespace(NamespaceDescriptor.create("lab").build());

    Map<String, Scenario> scenarios = new LinkedHashMap<>();
    scenarios.put("plain", this::plain);
    scenarios.put("deletes", this::deletes);
    scenarios.put("emptycolumn", this::emptyColumn);
    scenarios.put("keep", this::keepDeleted);
    scenarios.put("ttl", this::ttl);
    scenarios.put("newversions", this::newVersionBehavior);
    scenarios.put("split", this::split);
    scenarios.put("merged", this::merged);
    scenarios.put("clone", this::cloned);
    scenarios.put("restored", this::restored);
    scenarios.put("archived", this::archived);
    scenarios.put("bulk", this::bulk);
    scenarios.put("mob", this::mob);
    scenarios.put("tracker", this::tracker);
    scenarios.put("compacted", this::compacted);
    scenarios.put("historical", this::historical);
    scenarios.put("odd", this::oddKeys);
    scenarios.put("replicas", this::replicas);
    for (String name : only.isEmpty() ? scenarios.keySet() : only) {
      System.err.println("scenario " + name);
      random = new Random(seed * 1_000_003 + name.hashCode());
      scenarios.get(name).build();
    }

    List<Path> files = dataFiles();
    for (TableHistory table : tables) {
      System.err.println("scanning " + table.name);
      cases.recordTable(table, new Random(seed * 1_000_033 + table.name.getNameAsString().hashCode()));
    }
    // Copied from under the running server: closing a region would archive its compacted files.
    for (Path file : files) {
      Files.createDirectories(root.resolve(file).getParent());
      Files.copy(scratch.resolve("root").resolve(file), root.resolve(file));
    }
    if (!files.equals(dataFiles())) {
      throw new IllegalStateException("the root directory changed while it was being recorded");
    }
  }

  private List<Path> dataFiles() throws IOException {
    Path root = scratch.resolve("root");
    List<Path> files = new ArrayList<>();
    for (String top : List.of("data", "archive/data", "mobdir/data", ".hbase-snapshot")) {
      if (Files.exists(root.resolve(top))) {
        try (Stream<Path> walk = Files.walk(root.resolve(top))) {
          walk.filter(Files::isRegularFile).map(root::relativize).sorted().forEach(files::add);
        }
      }
    }
    files.removeIf(f -> f.toString().matches(".*\\.crc|(archive/)?data/(hbase|master)/.*"));
    return files;
  }

  private void plain() throws Exception {
    TableHistory t = create(table("plain"), 100, List.of(25, 50, 75), family("a", 1), family("b", 3), family("c", 2));
    t.write(4, 200, 0);
    snapshot(t, "plain-snap");
    t.write(1, 100, 0);
  }

  private void deletes() throws Exception {
    TableHistory t = create(table("deletes"), 25, List.of(48), family("one", 1), family("three", 3), family("many", MANY));
    t.write(4, 200, 0.2);
    snapshot(t, "deletes-snap");
    t.write(2, 120, 0.2);
  }

  /** Versions of the empty qualifier, interleaved with the family markers that share it. */
  private void emptyColumn() throws Exception {
    TableHistory t = create(table("emptycolumn"), 30, List.of(), family("one", 1), family("many", MANY));
    t.busyEmptyQualifier = true;
    t.qualifiers = TableHistory.bytes("", "a", "b", "n");
    t.write(3, 110, 0.25);
    snapshot(t, "emptycolumn-snap");
    t.write(1, 40, 0.25);
  }

  private void keepDeleted() throws Exception {
    TableHistory t = create(table("keep"), 20, List.of(50), family("kept", 4).setKeepDeletedCells(TRUE),
        family("timed", 4).setKeepDeletedCells(TTL).setTimeToLive(16).setMinVersions(1));
    t.expires = true;
    t.write(3, 160, 0.25);
    snapshot(t, "keep-snap");
    t.compactMajor();
    t.archive();
    t.write(2, 100, 0.25);
  }

  private void ttl() throws Exception {
    TableHistory t = create(table("ttl"), 20, List.of(50), family("cell", 3), family("fam", 3).setTimeToLive(15),
        family("min1", 4).setTimeToLive(11).setMinVersions(1), family("min2", 5).setTimeToLive(13).setMinVersions(2));
    t.expires = true;
    t.cellTtlShare = 0.3;
    t.write(3, 220, 0.08);
    snapshot(t, "ttl-snap");
    t.write(1, 150, 0.08);
  }

  private void newVersionBehavior() throws Exception {
    TableHistory t = create(table("newversions"), 14, List.of(50), newVersions("one", 1), newVersions("three", 3),
        newVersions("timed", 3).setTimeToLive(15).setMinVersions(1));
    t.expires = true;
    t.qualifiers.remove(0); // with this setting, 2.6.4 throws on markers in the empty qualifier
    t.write(4, 130, 0.2);
    snapshot(t, "newversions-snap");
    t.write(2, 100, 0.2);
  }

  /** No ROWCOL Bloom filter: with one, 2.6.4 can spin for ever on a scan of named columns. */
  private ColumnFamilyDescriptorBuilder newVersions(String name, int versions) {
    return family(name, versions).setNewVersionBehavior(true).setBloomFilterType(BloomType.ROW);
  }

  /** One split still has all its references; of the other, a daughter was compacted and split again. */
  private void split() throws Exception {
    TableHistory t = create(table("split"), 50, List.of(50), family("a", 2), family("b", 3));
    t.write(2, 150, 0.1);
    t.write(1, 40, 0, t.rows.subList(0, 8));
    t.split(TableHistory.row(24));
    t.split(TableHistory.row(71));
    snapshot(t, "split-snap");
    snapshot(t, "split-v1", 0);
    t.write(1, 150, 0.15);
    t.compactMajor(3);
    t.archive();
    t.split(TableHistory.row(86));
    t.write(1, 80, 0.15);
  }

  /** A merge of two, a merge of three, and a merge that undoes a split. */
  private void merged() throws Exception {
    TableHistory t = create(table("merged"), 50, List.of(16, 30, 44, 60, 74), family("a", 2), family("b", 3));
    t.write(2, 200, 0.1);
    t.merge(0, 2);
    t.merge(1, 3);
    snapshot(t, "merged-snap");
    t.split(TableHistory.row(88));
    t.compactMajor(2, 3);
    t.archive();
    t.merge(2, 2);
    t.write(1, 150, 0.15);
  }

  private void cloned() throws Exception {
    TableHistory origin = create(table("lab:origin-1.x"), 50, List.of(50), family("a", 2), family("b", 3));
    origin.write(2, 160, 0.1);
    origin.split(TableHistory.row(20));
    snapshot(origin, "origin-snap");
    TableHistory t = cloneOf(origin, "origin-snap", "clone");
    t.write(1, 100, 0.15);
    t.split(TableHistory.row(76));
    t.write(1, 100, 0.15);
    snapshot(t, "clone-snap");
    t.write(1, 50, 0.15);
    // Some of the links now lead into the archive.
    origin.compactMajor(2);
    origin.archive();
  }

  /** Rolled back past a split, so the live regions are older than ones that were in the directory. */
  private void restored() throws Exception {
    TableHistory t = create(table("restored"), 50, List.of(50), family("a", 2), family("b", 3));
    t.write(2, 150, 0.1);
    admin.disableTable(t.name);
    admin.snapshot("restored-snap", t.name);
    admin.enableTable(t.name);
    cases.recordSnapshot(t, "restored-snap", random);
    t.write(1, 100, 0.15);
    t.compactMajor();
    t.archive();
    t.split(TableHistory.row(24));
    t.write(1, 60, 0.15);
    admin.disableTable(t.name);
    admin.restoreSnapshot("restored-snap");
    admin.enableTable(t.name);
    hbase.connection().clearRegionLocationCache();
    t.write(1, 60, 0.15);
  }

  private void archived() throws Exception {
    TableHistory t = create(table("archived"), 40, List.of(50), family("a", 2), family("b", 4));
    t.write(3, 130, 0.12);
    snapshot(t, "archived-snap");
    clock.filesLookOld = true;
    t.compactMajor();
    clock.filesLookOld = false;
    t.archive();
    t.write(1, 130, 0.12);
  }

  private void bulk() throws Exception {
    TableHistory t = create(table("bulk"), 20, List.of(50), family("a", 1), family("b", 3));
    t.timestamps = t.timestamps.subList(0, 3);
    t.write(1, 100, 0.03);
    t.bulkLoad(scratch, conf, 1, 130);
    t.write(1, 100, 0.03);
    t.bulkLoad(scratch, conf, 2, 100);
    snapshot(t, "bulk-snap");
    t.split(TableHistory.row(25));
    t.write(1, 60, 0.03);
    t.bulkLoad(scratch, conf, 1, 60);
    snapshot(t, "bulk-split-snap");
  }

  private void mob() throws Exception {
    TableHistory t = create(table("mob"), 30, List.of(50),
        family("m", 3).setMobEnabled(true).setMobThreshold(24), family("p", 2));
    t.maxPadding = 40;
    t.write(3, 90, 0.1);
    snapshot(t, "mob-snap");
    TableHistory clone = cloneOf(t, "mob-snap", "lab:mobclone");
    clone.write(1, 60, 0.1);
    snapshot(clone, "mobclone-snap");
    t.compactMajor();
    t.archive();
    // Sends the old MOB files, which the clone and both snapshots point to, to the archive.
    ScheduledChore cleaner = hbase.cluster().getRegionServer(0).getRSMobFileCleanerChore();
    cleaner.run(); // the first run only initializes it
    cleaner.run();
    t.write(1, 60, 0.1);
  }

  private void tracker() throws Exception {
    TableHistory t = create(table("tracker").setValue("hbase.store.file-tracker.impl", "FILE"), 40, List.of(50),
        family("a", 2), family("b", 3));
    t.write(3, 120, 0.15);
    t.split(TableHistory.row(75));
    t.compactMajor(0);
    t.write(1, 100, 0.15);
    t.leaveStrayFiles(conf);
    snapshot(t, "tracker-snap");
  }

  /** Minor, then major compactions, with every input still beside its replacement. */
  private void compacted() throws Exception {
    TableHistory t = create(table("compacted"), 30, List.of(50), family("a", 1), family("b", 3));
    t.write(4, 90, 0.2);
    t.split(TableHistory.row(75));
    t.compactMinor();
    snapshot(t, "compacted-snap");
    t.write(1, 90, 0.2);
    t.compactMajor(0, 1);
    t.write(1, 60, 0.2);
  }

  private void historical() throws Exception {
    String key = "hbase.enable.historical.compaction.files";
    TableHistory t = create(table("historical").setValue(key, "true"), 20, List.of(),
        family("a", 1).setKeepDeletedCells(TRUE), family("b", 3).setKeepDeletedCells(TRUE));
    t.write(3, 130, 0.15);
    t.compactMajor();
    t.archive();
    snapshot(t, "historical-snap");
    t.write(1, 100, 0.3);
  }

  private void oddKeys() throws Exception {
    TableHistory binary = create(table("lab:binary"), TableHistory.bytes("\\x00\\x01", "A", "B", "\\x80", "\\xFF"), 0,
        family("f", 3), family("f-2.x", 1));
    TreeSet<byte[]> rows = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    rows.addAll(TableHistory.bytes("\\x00", "\\x00\\x01", "\\x80", "\\xFF", "\\xFF".repeat(10), "\\x7F" + "long".repeat(80)));
    byte[] alphabet = {0, 1, ',', '\\', 0x7f, (byte) 0x80, (byte) 0xfe, (byte) 0xff};
    while (rows.size() < 60) {
      byte[] row = new byte[1 + random.nextInt(4)];
      for (int i = 0; i < row.length; i++) {
        row[i] = alphabet[random.nextInt(alphabet.length)];
      }
      rows.add(row);
    }
    binary.rows = new ArrayList<>(rows);
    binary.qualifiers = TableHistory.bytes("", "\\x00", "\\x00\\x00", "a:b", "n", "\\x80", "\\xFF\\xFF");
    binary.timestamps = List.of(0L, 1L, 255L, 256L, 1L << 31, 1L << 32, ScanClock.EPOCH, Long.MAX_VALUE - 1);
    binary.write(3, 170, 0.1);
    snapshot(binary, "binary-snap");

    TableHistory wide = create(table("lab:wide"), 4, List.of(), family("w", 2), family("x", 1));
    for (int i = 0; i < 300; i++) {
      wide.qualifiers.add(Bytes.toBytes(String.format("col%03d", i)));
    }
    wide.write(3, 180, 0.03);
    snapshot(wide, "wide-snap");

    snapshot(create(table("lab:empty"), 10, List.of(), family("f", 1)), "empty-snap");
  }

  private void replicas() throws Exception {
    TableHistory t = create(table("replicas").setRegionReplication(2), 40, List.of(50), family("a", 2));
    t.write(2, 120, 0.1);
    snapshot(t, "replicas-snap");
    t.write(1, 60, 0.1);
  }

  private static TableDescriptorBuilder table(String name) {
    return TableDescriptorBuilder.newBuilder(TableName.valueOf(name));
  }

  /** A family with small blocks and a random codec, encoding and Bloom filter. */
  private ColumnFamilyDescriptorBuilder family(String name, int versions) {
    BloomType bloom = pick(List.of(BloomType.values()));
    ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(name))
        .setMaxVersions(versions).setBlocksize(pick(List.of(256, 512, 1024))).setBloomFilterType(bloom)
        .setCompressionType(pick(List.of(Algorithm.NONE, Algorithm.GZ, Algorithm.SNAPPY, Algorithm.LZ4, Algorithm.ZSTD)))
        .setDataBlockEncoding(pick(List.of(DataBlockEncoding.values())));
    if (bloom == BloomType.ROWPREFIX_FIXED_LENGTH) {
      family.setConfiguration("RowPrefixBloomFilter.prefix_length", "4");
    }
    return family;
  }

  private TableHistory create(TableDescriptorBuilder table, int rows, List<Integer> splitPercents,
      ColumnFamilyDescriptorBuilder... families) throws IOException {
    return create(table, splitPercents.stream().map(TableHistory::row).toList(), rows, families);
  }

  private TableHistory create(TableDescriptorBuilder table, List<byte[]> splits, int rows,
      ColumnFamilyDescriptorBuilder... families) throws IOException {
    List<byte[]> names = new ArrayList<>();
    for (ColumnFamilyDescriptorBuilder family : families) {
      table.setColumnFamily(family.build());
      names.add(family.build().getName());
    }
    admin.createTable(table.build(), splits.isEmpty() ? null : splits.toArray(byte[][]::new));
    TableHistory history = new TableHistory(hbase, table.build().getTableName(), names, rows, random);
    tables.add(history);
    return history;
  }

  private TableHistory cloneOf(TableHistory origin, String snapshot, String name) throws IOException {
    admin.cloneSnapshot(snapshot, TableName.valueOf(name));
    TableHistory clone = new TableHistory(hbase, TableName.valueOf(name), origin.families, origin.rows.size(), random);
    clone.written.addAll(origin.written);
    clone.maxPadding = origin.maxPadding;
    tables.add(clone);
    return clone;
  }

  private void snapshot(TableHistory table, String name) throws Exception {
    snapshot(table, name, 2);
  }

  private void snapshot(TableHistory table, String name, int version) throws Exception {
    admin.snapshot(new SnapshotDescription(name, table.name, SnapshotType.FLUSH, null, -1, version, null));
    cases.recordSnapshot(table, name, random);
  }

  private <T> T pick(List<T> from) {
    return TableHistory.pick(random, from);
  }
}
