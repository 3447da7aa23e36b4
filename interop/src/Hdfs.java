import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;
import org.apache.hadoop.hdfs.tools.ECAdmin;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ToolRunner;

/**
 * Hdfs DIR [--ha] [PROPERTY=VALUE...]: runs a NameNode, or two, and a DataNode on loopback, writes their
 * configuration to DIR/conf, and prints their URL. Until stdin closes, it runs each line there, whose words
 * are separated by tabs, and prints the exit status: "dfs ARG...", "ec ARG...", "upload LOCAL PATH" or "failover".
 */
public final class Hdfs {
  private static final String SERVICE = "pair";
  private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  private final Configuration conf = new HdfsConfiguration();
  private NameNode active, standby;

  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    Hdfs hdfs = new Hdfs(Path.of(args[0]).toAbsolutePath(), List.of(args).subList(1, args.length));
    answers.println(hdfs.conf.get("fs.defaultFS"));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) answers.println(hdfs.run(line.split("\t")));
    Runtime.getRuntime().halt(0);
  }

  private Hdfs(Path dir, List<String> options) throws Exception {
    conf.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    conf.set("hadoop.tmp.dir", dir.toString());
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    conf.setInt("dfs.replication", 1);
    conf.setBoolean("dfs.reformat.disabled", true);
    // These make the upload of many small files quick.
    conf.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 20);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.retries", 12);
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    for (String key : new String[] {
        "dfs.namenode.http-address", "dfs.datanode.address", "dfs.datanode.ipc.address", "dfs.datanode.http.address"}) {
      conf.set(key, "127.0.0.1:0");
    }
    for (String option : options) {
      if (!option.equals("--ha")) conf.set(option.split("=", 2)[0], option.split("=", 2)[1]);
    }
    UserGroupInformation.setConfiguration(conf);
    DefaultMetricsSystem.setMiniClusterMode(true); // the daemons register metrics in one process
    if (options.contains("--ha")) {
      startPair(dir);
    } else {
      NameNode.format(conf);
      active = NameNode.createNameNode(new String[0], conf);
      conf.set("fs.defaultFS", "hdfs://127.0.0.1:" + active.getNameNodeAddress().getPort());
    }
    DataNode.createDataNode(new String[0], conf);
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(conf);
    while (fs.getDataNodeStats(DatanodeReportType.LIVE).length == 0) Thread.sleep(100);
    try (OutputStream out = Files.newOutputStream(Files.createDirectories(dir.resolve("conf")).resolve("hdfs-site.xml"))) {
      conf.writeXml(out);
    }
  }

  private void startPair(Path dir) throws Exception {
    conf.set("fs.defaultFS", "hdfs://" + SERVICE);
    conf.set("dfs.nameservices", SERVICE);
    conf.set("dfs.ha.namenodes." + SERVICE, "a,b");
    conf.set("dfs.client.failover.proxy.provider." + SERVICE, ConfiguredFailoverProxyProvider.class.getName());
    conf.set("dfs.namenode.shared.edits.dir", dir.resolve("edits").toUri().toString());
    conf.setBoolean("dfs.ha.standby.checkpoints", false);
    for (String id : List.of("a", "b")) {
      for (String key : List.of("rpc-address", "http-address")) {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
          conf.set("dfs.namenode." + key + "." + SERVICE + "." + id, "127.0.0.1:" + free.getLocalPort());
        }
      }
    }
    NameNode.format(confOf(dir, "a"));
    FileUtils.copyDirectory(dir.resolve("a").toFile(), dir.resolve("b").toFile());
    active = NameNode.createNameNode(new String[0], confOf(dir, "a"));
    standby = NameNode.createNameNode(new String[0], confOf(dir, "b"));
    active.getRpcServer().transitionToActive(BY_USER);
  }

  private Configuration confOf(Path dir, String id) {
    Configuration own = new Configuration(conf);
    own.set("dfs.nameservice.id", SERVICE);
    own.set("dfs.ha.namenode.id", id);
    own.set("dfs.namenode.name.dir", dir.resolve(id).toUri().toString());
    return own;
  }

  /** Takes the place of dfs -put, which is slow with many files. */
  private void upload(Path local, String target) throws Exception {
    FileSystem fs = FileSystem.get(conf);
    ExecutorService pool = Executors.newFixedThreadPool(16);
    try (Stream<Path> files = Files.walk(local)) {
      for (Future<?> copied : files.map(file -> pool.submit(() -> {
        var to = new org.apache.hadoop.fs.Path(null, null, target + "/" + local.relativize(file));
        if (Files.isDirectory(file)) return fs.mkdirs(to);
        try (OutputStream out = fs.create(to, false)) {
          return Files.copy(file, out);
        }
      })).toList()) copied.get();
    } finally {
      pool.shutdownNow();
    }
  }

  private int run(String[] words) throws Exception {
    if (words[0].equals("upload")) {
      upload(Path.of(words[1]), words[2]);
      return 0;
    }
    if (words[0].equals("failover")) {
      NameNode former = active;
      former.getRpcServer().transitionToStandby(BY_USER);
      standby.getRpcServer().transitionToActive(BY_USER);
      active = standby;
      standby = former;
      return 0;
    }
    return ToolRunner.run(conf, words[0].equals("ec") ? new ECAdmin(conf) : new FsShell(), Arrays.copyOfRange(words, 1, words.length));
  }
}
