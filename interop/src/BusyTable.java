import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * BusyTable DIR SEED ROWS: writes, flushes, compacts, splits and merges the table "busy" under DIR/root until
 * stdin closes. Batch N has ROWS new rows of two cells with the timestamp N, all over the key range. Each finished
 * step prints a line: "flush N" once batch N is in store files, "compact", "split" or "merge".
 */
public final class BusyTable {
  private static final TableName NAME = TableName.valueOf("busy");
  private static final String[] FAMILIES = {"a", "b"};
  private static final int MAX_REGIONS = 6;

  private final Standalone hbase;
  private final Admin admin;
  private final Random random;
  private final int rowsPerBatch;

  private BusyTable(Standalone hbase, long seed, int rowsPerBatch) throws Exception {
    this.hbase = hbase;
    this.admin = hbase.connection().getAdmin();
    this.random = new Random(seed);
    this.rowsPerBatch = rowsPerBatch;
  }

  public static void main(String[] args) {
    CompletableFuture<Void> stdinClosed = CompletableFuture.runAsync(() -> new java.util.Scanner(System.in).hasNext());
    try (Standalone hbase = Standalone.start(Path.of(args[0]), createConfiguration())) {
      new BusyTable(hbase, Long.parseLong(args[1]), Integer.parseInt(args[2])).runUntil(stdinClosed);
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  /** Compacted files and replaced regions are archived and deleted within a second, not within minutes. */
  private static Configuration createConfiguration() {
    Configuration conf = HBaseConfiguration.create();
    conf.setInt("hbase.hfile.compaction.discharger.interval", 100);
    conf.setInt("hbase.catalogjanitor.interval", 300);
    conf.setInt("hbase.master.cleaner.interval", 500);
    conf.setInt("hbase.master.hfilecleaner.ttl", 500);
    conf.setInt("hbase.procedure.remote.dispatcher.delay.msec", 10);
    conf.setInt("hbase.client.pause", 20);
    conf.setBoolean("hbase.hregion.memstore.mslab.enabled", false);
    return conf;
  }

  private void runUntil(CompletableFuture<Void> stopped) throws Exception {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(NAME);
    for (String family : FAMILIES) {
      table.setColumnFamily(ColumnFamilyDescriptorBuilder.of(family));
    }
    admin.createTable(table.build());
    for (int batch = 1; !stopped.isDone(); batch++) {
      writeBatch(batch);
      if (random.nextBoolean()) {
        splitOrMerge(); // with edits in the memstore, which closing a region flushes
      }
      for (HRegion region : listRegions()) {
        region.flush(true);
      }
      System.out.println("flush " + batch);
      if (random.nextBoolean()) {
        List<HRegion> regions = listRegions();
        regions.get(random.nextInt(regions.size())).compact(random.nextBoolean());
        System.out.println("compact");
      }
    }
  }

  private void writeBatch(int batch) throws Exception {
    List<Put> puts = new ArrayList<>();
    for (int i = 0; i < rowsPerBatch; i++) {
      Put put = new Put(Bytes.toBytes(drawKeyPrefix() + "-" + batch + "-" + i), batch);
      for (String family : FAMILIES) {
        put.addColumn(Bytes.toBytes(family), Bytes.toBytes("q"), Bytes.toBytes(random.nextLong()));
      }
      puts.add(put);
    }
    try (Table table = hbase.connection().getTable(NAME)) {
      table.put(puts);
    }
  }

  private String drawKeyPrefix() {
    return String.format("%04d", random.nextInt(10_000));
  }

  private List<HRegion> listRegions() {
    return hbase.cluster().getRegionServer(0).getRegions(NAME).stream()
        .sorted(Comparator.comparing(HRegion::getRegionInfo)).toList();
  }

  private void splitOrMerge() throws Exception {
    List<RegionInfo> regions = listRegions().stream().map(HRegion::getRegionInfo).toList();
    try {
      if (random.nextInt(1, MAX_REGIONS) >= regions.size()) {
        byte[] splitKey = Bytes.toBytes(drawKeyPrefix());
        RegionInfo parent = regions.stream().filter(region -> region.containsRow(splitKey)).findFirst().orElseThrow();
        admin.splitRegionAsync(parent.getRegionName(), splitKey).get();
        System.out.println("split");
      } else {
        int index = random.nextInt(regions.size() - 1);
        byte[][] names = {regions.get(index).getEncodedNameAsBytes(), regions.get(index + 1).getEncodedNameAsBytes()};
        admin.mergeRegionsAsync(names, false).get();
        System.out.println("merge");
      }
    } catch (DoNotRetryIOException | ExecutionException refused) {
      // HBase neither splits nor merges a region that still has references.
      System.err.println(Load.reason(refused));
    }
    hbase.connection().clearRegionLocationCache();
  }
}
