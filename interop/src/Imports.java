import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.mapreduce.ImportTsv;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.util.ToolRunner;

/** Imports OUT [CASE...]: runs ImportTsv and its relatives and records what they do in OUT, as in testdata/import. */
public final class Imports {
  static final long TIMESTAMP = 1700000000000L;
  static final int VERSIONS = 10;

  /** One run of ImportTsv. Inputs and splits are written with toBytesBinary escapes. */
  private static final class Case {
    final String name;
    final Map<String, String> options = new LinkedHashMap<>();
    final Map<String, Consumer<ColumnFamilyDescriptorBuilder>> settings = new LinkedHashMap<>();
    final String[] inputs;
    String[] splits = {};
    boolean keepOutput;
    int runs = 1;

    Case(String name, String columns, String... inputs) {
      this.name = name;
      this.inputs = inputs;
      options.put("importtsv.columns", columns);
      options.put("importtsv.timestamp", Long.toString(TIMESTAMP));
    }

    Case option(String key, String value) {
      options.put(key, value);
      return this;
    }

    Case family(String family, Consumer<ColumnFamilyDescriptorBuilder> setting) {
      settings.put(family, setting);
      return this;
    }

    Case splits(String... rows) {
      splits = rows;
      return this;
    }

    Case keepOutput() {
      keepOutput = true;
      return this;
    }

    /** Runs the job three times and reports whether the files held the same cells each time. */
    Case repeat() {
      runs = 3;
      return this;
    }
  }

  private static List<Case> cases() {
    String ab = "HBASE_ROW_KEY,f:a,f:b";
    String people = "HBASE_ROW_KEY,info:name,info:n,stats:score,info:city,notes:text";
    String empty = "r1\t\tb1\nr2\ta2\t\nr3\t\t\nr4\t \tb4\nr5\t\nr6\ta6\tb6\n";
    String bad = "r1\ta1\tb1\nr2\ta2\nr3\nr4\ta4\tb4\textra\n\nr5\ta5\tb5\t\nr6\ta6\tb6\n";
    String forever = "\\x00\\x00\\x10\\x00\\x00\\x00\\x00\\x00"; // 557 years
    String oneMs = "\\x00".repeat(7) + "\\x01";
    String ttlColumns = "HBASE_ROW_KEY,HBASE_CELL_TTL,f:a,f:b";
    String ttl = "r1\t" + forever + "\ta\tb\nr2\t" + oneMs + "\ta\tb\nr3\t" + "\\x00".repeat(8) + "\ta\tb\n"
        + "r4\t86400000\ta\tb\nr5\t60000\ta\tb\nr6\t\ta\tb\nr7\t" + "\\xFF".repeat(8) + "\ta\tb\n";
    String textMapper = "org.apache.hadoop.hbase.mapreduce.TsvImporterTextMapper";
    StringBuilder many = new StringBuilder();
    for (int i = 0; i < 200; i++) {
      many.append(String.format("r%d\tline%03d\n", i % 5, i + 1));
    }
    StringBuilder rolled = new StringBuilder();
    for (int i = 0; i < 20; i++) {
      rolled.append(String.format("r%02d\t%s\t%s\n", i, "a".repeat(30), "b".repeat(30)));
    }
    return List.of(
        new Case("plain", people, people(300)).splits("user2", "user5", "user5~", "user6").keepOutput(),
        new Case("family-settings", people, people(120)).splits("user5").keepOutput()
            .family("info", f -> f.setCompressionType(Compression.Algorithm.GZ).setBlocksize(1024)
                .setDataBlockEncoding(DataBlockEncoding.FAST_DIFF).setBloomFilterType(BloomType.ROWCOL)
                .setCompressTags(true))
            .family("stats", f -> f.setBloomFilterType(BloomType.ROWPREFIX_FIXED_LENGTH)
                .setConfiguration("RowPrefixBloomFilter.prefix_length", "5"))
            .family("notes", f -> f.setCompressionType(Compression.Algorithm.SNAPPY)
                .setBloomFilterType(BloomType.NONE)),
        new Case("separator", "f:a,HBASE_ROW_KEY,f:b", "a2|r2|b\t2\na1|r1| b1 \nno key\ta3\n")
            .option("importtsv.separator", "|"),
        new Case("csv-quotes", ab, "key,a,b\nr1,\"x,y\"\nr2,\"x,y\",z\n\"r3\",\"\",\"q\"\"q\"\nr4,\"two\nlines\",z\n")
            .option("importtsv.separator", ","),
        new Case("timestamp-column", "HBASE_ROW_KEY,f:a,HBASE_TS_KEY",
            "r1\tmid\t200\nr1\tnew\t300\nr1\told\t100\nr2\tzero\t0\nr3\tplus\t+7\nr4\tpadded\t007\n"
                + "r6\tblank\t\nr7\tspace\t 5\nr8\tfraction\t1.5\nr9\tmissing\n"
                + "ra\toverflow\t9223372036854775808\nrb\tlarge\t9223372036854775806\n"),
        new Case("timestamp-negative", "HBASE_ROW_KEY,HBASE_TS_KEY,f:a", "r1\t5\tgood\nr2\t-1\tnegative\n"),
        new Case("timestamp-latest", "HBASE_ROW_KEY,HBASE_TS_KEY,f:a", "r1\t9223372036854775807\tnow\n"),
        new Case("timestamp-latest-order", "HBASE_ROW_KEY,HBASE_TS_KEY,f:a",
            "r1\t9223372036854775807\tnow\nr1\t9000000000000000000\tfuture\n"),
        new Case("cell-ttl", ttlColumns, ttl),
        new Case("cell-ttl-text-mapper", ttlColumns, ttl).option("importtsv.mapper.class", textMapper).keepOutput(),
        new Case("empty-fields", ab, empty),
        new Case("empty-fields-skipped", ab, empty).option("importtsv.skip.empty.columns", "true"),
        new Case("text-mapper", ab, empty + "\ta7\tb7\nr8\nr9\ta\tb\textra\n")
            .option("importtsv.skip.empty.columns", "true")
            .option("importtsv.mapper.class", textMapper),
        new Case("bad-lines", ab, bad).option("importtsv.skip.bad.lines", "true"),
        new Case("bad-lines-fatal", ab, "r1\ta1\tb1\nr2\ta2\tb2\textra\nr3\ta3\tb3\n")
            .option("importtsv.skip.bad.lines", "false"),
        new Case("short-lines-strict", ab, "r1\ta1\tb1\nr2\ta2\n").option("importtsv.skip.bad.lines", "false"),
        new Case("duplicates", ab, "r1\tline1\nr2\tline2\tline2\nr1\tline3\tline3\nr2\tline4\tline4\nr1\tline5\tline5\n")
            .repeat(),
        new Case("duplicates-many", "HBASE_ROW_KEY,f:a", many.toString()).repeat(),
        new Case("duplicates-files", "HBASE_ROW_KEY,f:a", "r1\tfile1\nr2\tfile1\n", "r1\tfile2\nr2\tfile2\nr3\tfile2\n",
            "r1\tfile3\n").repeat(),
        new Case("duplicate-column", "HBASE_ROW_KEY,f:a,f:a", "r1\tleft\tright\nr2\tz\ta\n"),
        new Case("no-qualifier", "HBASE_ROW_KEY,f,g:,f:a:b,f:\\x41", "r1\tbare\tcolon\ttwo colons\tno escapes\n"),
        new Case("utf8", "HBASE_ROW_KEY,f:\u540d,f:z",
            utf8("\ufeffbom\tfirst line\tx\n\u4e2d\u6587\t\u503c\tx\n\ud83d\ude00\tfour bytes\tx\n\uff5e\tthree bytes\tx\n"
                + "z\tcaf\u00e9\tx\n\ufeffbom\tlater line\tx\n") + "\\xFF\\xFE\t\\xC3\\x00\\x80\tx\n")
            .splits("\\x80", "\\xF0"),
        new Case("crlf", ab, "r1\ta1\tb1\r\nr2\ta2\t\r\n\r\nr3\ta3\tb3\rr4\ta4\tb4\nr5\tcut\rhere\tb5\r\nr6\ta6\tno newline"),
        new Case("empty-row-key", ab, "\ta\tb\nr1\ta\tb\n \ta\tb\n"),
        new Case("long-row-key", "HBASE_ROW_KEY,f:a", "a".repeat(32767) + "\tfits\n" + "b".repeat(32768) + "\ttoo long\n")
            .option("hbase.bulkload.locality.sensitive.enabled", "false"),
        new Case("split-keys", "HBASE_ROW_KEY,f:a",
            "m\tv\nb\tv\na\\xFF\tv\nb\\x00\tv\nb\\x00\\x00\tv\nl\\xFF\\xFF\tv\nmm\tv\n\\x00\tv\n\\xFF\tv\n\\xFE\tv\n\\xFF\\xFF\tv\n")
            .splits("b", "b\\x00", "m", "\\xFF"),
        new Case("roll", ab, rolled.toString()).option("hbase.hregion.max.filesize", "560"));
  }

  private static String people(int n) {
    Random random = new Random(n);
    String[] cities = {"Oslo", "Lima", "Pune", "Accra", "Quito"};
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < n; i++) {
      lines.add(String.format("user%d\tname %d\t%d\t%d\t%s\t%s\n", i * 7, i, i, random.nextInt(1000),
          cities[random.nextInt(cities.length)], "note ".repeat(1 + random.nextInt(3)).trim()));
    }
    Collections.shuffle(lines, random);
    return String.join("", lines);
  }

  private static String utf8(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  public static void main(String[] args) throws Exception {
    if (args.length == 0) {
      System.err.println("usage: Imports OUT [CASE...]");
      System.exit(2);
    }
    Path out = Path.of(args[0]).toAbsolutePath();
    List<String> only = Arrays.asList(args).subList(1, args.length);
    Path work = Files.createTempDirectory("imports");
    Configuration conf = Load.configuration();
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 50);
    conf.set("mapreduce.jobtracker.staging.root.dir", work.resolve("staging").toString());
    int status = 0;
    try (Standalone hbase = Standalone.start(work.resolve("hbase"), conf)) {
      for (Case c : cases()) {
        if (only.isEmpty() || only.contains(c.name)) {
          record(c, hbase, conf, fresh(out.resolve(c.name)), work.resolve(c.name));
        }
      }
      if (only.isEmpty() || only.contains("_partitions")) {
        ImportPartitions.partitions(conf, fresh(out.resolve("_partitions")), work);
        ImportPartitions.splitPoints(fresh(out.resolve("_split-points")));
        ImportPartitions.multiTable(hbase, conf, fresh(out.resolve("_multi-table")), work);
      }
      if (only.isEmpty() || only.contains("_loader")) {
        LoaderProbes.record(hbase, conf, fresh(out.resolve("_loader")), work.resolve("loader"));
      }
    } catch (Exception e) {
      e.printStackTrace();
      status = 1;
    }
    FileUtil.fullyDelete(work.toFile());
    System.exit(status);
  }

  private static Path fresh(Path dir) throws IOException {
    FileUtil.fullyDelete(dir.toFile());
    return Files.createDirectories(dir);
  }

  private static void record(Case c, Standalone hbase, Configuration conf, Path dir, Path work) throws Exception {
    List<String> inputs = new ArrayList<>();
    for (int i = 0; i < c.inputs.length; i++) {
      Path input = dir.resolve(c.inputs.length == 1 ? "input.txt" : "input" + (i + 1) + ".txt");
      inputs.add(Files.write(input, Bytes.toBytesBinary(c.inputs[i])).toString());
    }
    List<String> options = c.options.entrySet().stream().map(e -> e.getKey() + "=" + e.getValue()).toList();
    Files.write(dir.resolve("options.txt"), options);
    byte[][] splits = Load.readRows(Files.write(dir.resolve("splits.txt"), List.of(c.splits)));

    TableName name = TableName.valueOf(c.name);
    TableDescriptorBuilder table = Load.quietTable(name);
    TreeSet<String> families = new TreeSet<>();
    for (String column : c.options.get("importtsv.columns").split(",")) {
      if (!column.startsWith("HBASE_")) {
        families.add(column.split(":")[0]);
      }
    }
    List<String> described = new ArrayList<>();
    for (String family : families) {
      var builder = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(family)).setMaxVersions(VERSIONS);
      c.settings.getOrDefault(family, f -> {}).accept(builder);
      table.setColumnFamily(builder.build());
      described.add(builder.build().toStringCustomizedValues());
    }
    if (!c.settings.isEmpty()) {
      Files.write(dir.resolve("families.txt"), described);
    }
    Load.create(hbase, table, splits);

    Path output = work.resolve("output");
    List<String> bad = new ArrayList<>();
    // The local job runner gives the cause of a failed job only to its log.
    var jobLog = Load.watch("org.apache.hadoop.mapred.LocalJobRunner");
    int exit = importTsv(conf, options, name, inputs, output, bad);
    if (!bad.isEmpty()) {
      Files.write(dir.resolve("bad-lines.tsv"), bad);
    }
    System.err.println("Imports: " + c.name + ": exit " + exit + ", " + bad.size() + " bad lines");
    if (exit != 0) {
      String reason = Load.reason(Load.firstThrown(jobLog).orElseThrow()).replaceFirst("fileContext=.*", "");
      Files.writeString(dir.resolve("failed.txt"), "exit " + exit + "\n" + reason + "\n");
      return;
    }

    List<String> stored = stored(conf, output);
    Files.write(dir.resolve("stored.cells"), stored);
    Files.write(dir.resolve("files.tsv"), listing(conf, output));
    for (int run = 2; run <= c.runs; run++) {
      Path again = work.resolve("output" + run);
      importTsv(conf, options, name, inputs, again, new ArrayList<>());
      System.err.println("Imports: " + c.name + ": run " + run + (stored(conf, again).equals(stored) ? " same" : " DIFFERS"));
    }
    if (c.keepOutput) {
      Load.copy(output, dir.resolve("output"));
      Files.copy(output.resolve("_SUCCESS"), dir.resolve("output/_SUCCESS"));
    }
    Load.check(hbase, conf, name, output, work.resolve("copy"), dir.resolve("expected.cells"));
  }

  /** Returns ImportTsv's exit status, and adds the offset and reason of each bad line to bad. */
  private static int importTsv(Configuration conf, List<String> options, TableName name, List<String> inputs,
      Path output, List<String> bad) throws Exception {
    Path in = Files.createDirectories(output.resolveSibling(output.getFileName() + "-input"));
    for (String input : inputs) {
      Files.copy(Path.of(input), in.resolve(Path.of(input).getFileName()));
    }
    List<String> args = new ArrayList<>();
    options.forEach(option -> args.add("-D" + option));
    args.addAll(List.of("-Dimporttsv.bulk.output=" + output, name.getNameAsString(), in.toString()));

    PrintStream stderr = System.err;
    ByteArrayOutputStream captured = new ByteArrayOutputStream();
    System.setErr(new PrintStream(captured, true, UTF_8));
    try {
      return ToolRunner.run(new Configuration(conf), new ImportTsv(), args.toArray(String[]::new));
    } finally {
      System.setErr(stderr);
      Matcher m = Pattern.compile("Bad line(?: at offset: (\\d+):\n|\\.)(.*)").matcher(captured.toString(UTF_8));
      while (m.find()) {
        bad.add((m.group(1) == null ? "-" : m.group(1)) + "\t" + m.group(2));
      }
    }
  }

  /** Reads the files of dir in order of directory, then first row. */
  private static List<Map.Entry<Path, List<String>>> read(Configuration conf, Path dir) throws IOException {
    FileSystem fs = FileSystem.getLocal(conf).getRawFileSystem();
    List<Map.Entry<Path, List<String>>> files = new ArrayList<>();
    for (Path file : Load.files(dir)) {
      List<String> cells = new ArrayList<>();
      try (HFile.Reader reader = HFile.createReader(fs, Load.hadoop(dir.resolve(file)), CacheConfig.DISABLED, true, conf)) {
        HFileScanner scanner = reader.getScanner(conf, false, false);
        for (boolean ok = scanner.seekTo(); ok; ok = scanner.next()) {
          cells.add(Cells.lineWithMeta(scanner.getCell()));
        }
      }
      files.add(Map.entry(file.getParent(), cells));
    }
    files.sort(Map.Entry.<Path, List<String>>comparingByKey()
        .thenComparing(f -> Bytes.toBytesBinary(row(f.getValue().get(0))), Bytes.BYTES_COMPARATOR));
    return files;
  }

  private static String row(String cell) {
    return cell.substring(0, cell.indexOf('\t'));
  }

  private static List<String> stored(Configuration conf, Path dir) throws IOException {
    return read(conf, dir).stream().flatMap(f -> f.getValue().stream()).toList();
  }

  /** One line a file: directory, first row, last row, number of cells. */
  static List<String> listing(Configuration conf, Path dir) throws IOException {
    List<String> lines = new ArrayList<>();
    for (var file : read(conf, dir)) {
      List<String> cells = file.getValue();
      lines.add(file.getKey() + "\t" + row(cells.get(0)) + "\t" + row(cells.get(cells.size() - 1)) + "\t" + cells.size());
    }
    return lines;
  }
}
