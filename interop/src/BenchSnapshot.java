import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.ClientSideRegionScanner;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.snapshot.RestoreSnapshotHelper;
import org.apache.hadoop.hbase.util.CommonFSUtils;

/**
 * BenchSnapshot ROOT RESTORE: times HBase's snapshot scanner on a copy of the root that BenchTable leaves.
 * Both are URLs of one file system, and RESTORE is a new directory.
 */
public final class BenchSnapshot {
  public static void main(String[] args) throws Exception {
    Path root = new Path(args[0]);
    Path restore = new Path(args[1]);
    Configuration conf = HBaseConfiguration.create();
    CommonFSUtils.setRootDir(conf, root);
    CommonFSUtils.setFsDefault(conf, root);
    FileSystem fs = root.getFileSystem(conf);
    RestoreSnapshotHelper.RestoreMetaChanges restored = RestoreSnapshotHelper.copySnapshotForScanner(conf, fs, root, restore, "bench");
    List<RegionInfo> regions = restored.getRegionsToAdd();
    TableDescriptor table = restored.getTableDescriptor();
    Timer.report("snapshot", () -> BenchTable.scan(
        (region, scan) -> new ClientSideRegionScanner(conf, fs, restore, table, region, scan, null), regions, null, true));
    System.exit(0);
  }
}
