import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.time.Instant;
import java.util.*;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.phoenix.schema.SortOrder;
import org.apache.phoenix.schema.types.PDataType;
import org.apache.phoenix.util.PhoenixRuntime;

/** Writes what Phoenix and HBase's Bytes make of values and rows. See testdata/README.md for the files' layout. */
public class Vectors {
  static final int RANDOM_VALUES = Integer.getInteger("count", 8);
  static final Random random = new Random(Long.getLong("seed", 1));
  static final HexFormat hex = HexFormat.of();
  static final long LAST_MILLI = 253402300799999L, FIRST_MILLI = -62135596800000L;
  static PrintWriter out;

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    out = new PrintWriter(Files.newBufferedWriter(Path.of(args[0], "values.tsv")));
    phoenixValues();
    bytesValues();
    out.close();
    out = new PrintWriter(Files.newBufferedWriter(Path.of(args[0], "rows.tsv")));
    try (Connection c = DriverManager.getConnection("jdbc:phoenix:none")) {
      rows(c);
    }
    out.close();
    System.exit(0);
  }

  static String text(Object v) {
    if (v == null) return "NULL";
    if (v instanceof byte[] b) return hex.formatHex(b);
    if (v instanceof BigDecimal d) return d.toPlainString();
    if (v instanceof Timestamp t) return t.toInstant().toString();
    if (v instanceof java.util.Date d) return Instant.ofEpochMilli(d.getTime()).toString();
    return v.toString();
  }

  static <T> List<T> some(Supplier<T> next, List<T> edges) {
    List<T> all = new ArrayList<>(edges);
    for (int i = 0; i < RANDOM_VALUES; i++) all.add(next.get());
    return all;
  }

  static List<Long> integers(int bits) {
    long max = Long.MAX_VALUE >> (64 - bits);
    return some(() -> random.nextLong() >> (63 - random.nextInt(bits)), List.of(0L, 1L, -1L, max, -max, -max - 1));
  }

  static List<Float> floats() {
    return some(() -> Float.intBitsToFloat(random.nextInt() & ~(1 << 23)), List.of(0f, -0f, 1f, -1f, 0.1f, Float.MIN_VALUE,
        -Float.MIN_VALUE, Float.MAX_VALUE, -Float.MAX_VALUE, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, Float.NaN));
  }

  static List<Double> doubles() {
    return some(() -> Double.longBitsToDouble(random.nextLong() & ~(1L << 52)), List.of(0d, -0d, 1d, -1d, 0.1, Double.MIN_VALUE,
        -Double.MIN_VALUE, Double.MAX_VALUE, -Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN));
  }

  static List<BigDecimal> decimals() {
    List<BigDecimal> all = new ArrayList<>();
    String nines = "9".repeat(38);
    for (String s : List.of("0", "1", "10", "100", "99", "101", "0.1", "0.01", "0.001", "1.5", "12.34", "128", "1000000", "100.001",
        "9223372036854775808", nines, "0." + nines, "9." + nines.substring(1), "1E+100", "1E-100")) {
      all.add(new BigDecimal(s));
      if (!s.equals("0")) all.add(new BigDecimal(s).negate());
    }
    for (int i = 0; i < 3 * RANDOM_VALUES; i++) {
      BigDecimal d = new BigDecimal(new BigInteger(1 + random.nextInt(126), random), random.nextInt(50) - 10);
      all.add(random.nextBoolean() ? d : d.negate());
    }
    return all;
  }

  static List<Long> millis() {
    return some(() -> random.nextLong(-2_000_000_000_000L, 4_000_000_000_000L), List.of(0L, 1L, -1L, -1000L, FIRST_MILLI, LAST_MILLI));
  }

  static Timestamp timestamp(long millis, int nanos) {
    return Timestamp.from(Instant.ofEpochMilli(millis).plusNanos(nanos));
  }

  static <T> void phoenix(String name, List<T> values, Function<T, Object> convert) {
    PDataType<?> type = PDataType.fromSqlTypeName(name.toUpperCase(Locale.ROOT));
    for (T value : values) {
      Object v = convert.apply(value);
      byte[] ascending, descending;
      try {
        ascending = type.toBytes(v);
        descending = type.toBytes(v, SortOrder.DESC);
      } catch (RuntimeException refused) {
        out.println("phoenix_" + name + (name.equals("char") ? "(4)" : "") + "\t" + text(v) + "\trefused\trefused");
        continue;
      }
      String width = name.equals("char") || name.equals("binary") ? "(" + ascending.length + ")" : "";
      out.println("phoenix_" + name + width + "\t" + text(v) + "\t" + text(ascending) + "\t" + text(descending));
    }
  }

  static void phoenixValues() {
    for (String u : List.of("", "unsigned_")) {
      phoenix(u + "tinyint", integers(8), Long::byteValue);
      phoenix(u + "smallint", integers(16), Long::shortValue);
      phoenix(u.isEmpty() ? "integer" : "unsigned_int", integers(32), Long::intValue);
      phoenix(u.isEmpty() ? "bigint" : "unsigned_long", integers(64), v -> v);
      phoenix(u + "float", floats(), v -> v);
      phoenix(u + "double", doubles(), v -> v);
      phoenix(u + "date", millis(), java.sql.Date::new);
      phoenix(u + "time", millis(), Time::new);
      phoenix(u + "timestamp", millis(), v -> timestamp(v, v == 0 ? 0 : v == -1 ? 999_999 : random.nextInt(1_000_000)));
    }
    phoenix("decimal", decimals(), v -> v);
    phoenix("boolean", List.of(true, false), v -> v);
    phoenix("varchar", List.of("a", " a b ", "\u00e9\u65e5\ud83d\ude00"), v -> v);
    phoenix("char", List.of("a", " a b", "\u00e9"), v -> v);
    for (String name : List.of("binary", "varbinary")) phoenix(name, List.of("00", "ff", "00ff807f20"), hex::parseHex);
  }

  static <T> void bytes(String name, List<T> values, Function<T, byte[]> encode) {
    for (T v : values) out.println(name + "\t" + text(v) + "\t" + text(encode.apply(v)) + "\t");
  }

  static void bytesValues() {
    bytes("short", integers(16), v -> Bytes.toBytes(v.shortValue()));
    bytes("int", integers(32), v -> Bytes.toBytes(v.intValue()));
    bytes("long", integers(64), v -> Bytes.toBytes(v.longValue()));
    bytes("float", floats(), v -> Bytes.toBytes(v.floatValue()));
    bytes("double", doubles(), v -> Bytes.toBytes(v.doubleValue()));
    bytes("boolean", List.of(true, false), v -> Bytes.toBytes(v.booleanValue()));
    bytes("time", millis().stream().map(java.sql.Date::new).toList(), v -> Bytes.toBytes(v.getTime()));
    // BigDecimal's own spelling tells a negative scale.
    for (BigDecimal d : decimals()) out.println("decimal\t" + d + "\t" + text(Bytes.toBytes(d)) + "\t");
  }

  static Object[] row(Object... values) {
    return values;
  }

  /** The schema is what a user would write for the statement, with ; between its lines. */
  static void table(Connection c, String name, String definition, String schema, Object[]... rows) throws Exception {
    c.createStatement().execute("CREATE TABLE " + name + " " + definition);
    out.println("table\t" + name + "\t" + definition + "\t" + schema);
    for (Object[] row : rows) {
      PreparedStatement upsert = c.prepareStatement("UPSERT INTO " + name + " VALUES (?" + ",?".repeat(row.length - 1) + ")");
      StringBuilder line = new StringBuilder("values");
      for (int i = 0; i < row.length; i++) {
        upsert.setObject(i + 1, row[i]);
        line.append("\t").append(text(row[i]));
      }
      upsert.execute();
      out.println(line);
      for (var tables = PhoenixRuntime.getUncommittedDataIterator(c); tables.hasNext(); ) {
        for (Cell cell : tables.next().getSecond()) {
          if (cell.getType() != Cell.Type.Put) continue;
          out.println(String.join("\t", "cell", text(CellUtil.cloneRow(cell)), Bytes.toString(CellUtil.cloneFamily(cell)),
              text(CellUtil.cloneQualifier(cell)), text(CellUtil.cloneValue(cell))));
        }
      }
      c.rollback();
    }
  }

  static void rows(Connection c) throws Exception {
    Object[][] strings = {row("a", "b", "c", 1), row("a", null, "c", 2), row(null, "b", null, 3), row("a", null, null, null),
        row(null, null, "\u00e9", 5), row("ab", "cd", null, 6)};
    for (int descending = 0; descending < 8; descending++) {
      String[] order = new String[3];
      for (int i = 0; i < 3; i++) order[i] = (descending >> i & 1) == 0 ? "" : " desc";
      table(c, "STRINGS" + descending,
          "(a VARCHAR, b VARCHAR, c VARCHAR, v INTEGER CONSTRAINT pk PRIMARY KEY (a%s, b%s, c%s))".formatted((Object[]) order),
          "phoenix;key a phoenix_varchar%s;key b phoenix_varchar%s;key c phoenix_varchar%s;column v 0:#11 phoenix_integer".formatted((Object[]) order),
          strings);
    }
    for (String order : List.of("", " desc")) {
      String suffix = order.trim();
      table(c, "MIXED" + suffix, ("(a CHAR(4) NOT NULL, b DECIMAL, c BIGINT NOT NULL, d TIMESTAMP NOT NULL, e BOOLEAN NOT NULL, f BINARY(3) NOT NULL, "
          + "g DECIMAL, v CHAR(5), w BINARY(3), x DECIMAL(10,2) CONSTRAINT pk PRIMARY KEY (a@, b@, c@, d@, e@, f@, g@))").replace("@", order),
          ("phoenix;key a phoenix_char(4)@;key b phoenix_decimal@;key c phoenix_bigint@;key d phoenix_timestamp@;key e phoenix_boolean@;"
          + "key f phoenix_binary(3)@;key g phoenix_decimal@;column v 0:#11 phoenix_char(5);column w 0:#12 phoenix_binary(3);"
          + "column x 0:#13 phoenix_decimal(10,2)").replace("@", order),
          row("ab", new BigDecimal("-1.5"), -7L, timestamp(1_700_000_000_123L, 456_789), true, hex.parseHex("00ff00"), new BigDecimal("100"), "xy", hex.parseHex("010203"), new BigDecimal("12.50")),
          row("abcd", null, 0L, timestamp(-1, 1), false, hex.parseHex("ffffff"), null, "vwxyz", null, new BigDecimal("-0.01")),
          row("a", BigDecimal.ZERO, 255L, timestamp(0, 0), false, hex.parseHex("01"), new BigDecimal("-0.07"), null, hex.parseHex("01"), null));
      table(c, "ONLYKEY" + suffix, "(k VARCHAR PRIMARY KEY" + order + ")", "phoenix;key k phoenix_varchar" + order, row("k"));
      table(c, "ENDSFIXED" + suffix, "(a VARCHAR, b INTEGER NOT NULL, c VARCHAR CONSTRAINT pk PRIMARY KEY (a, b" + order + ", c))",
          "phoenix;key a phoenix_varchar;key b phoenix_integer" + order + ";key c phoenix_varchar", row("a", 0, null), row(null, 255, null), row("a", 256, "c"));
    }
    table(c, "ENDSBINARY", "(a VARCHAR, b VARBINARY CONSTRAINT pk PRIMARY KEY (a, b))", "phoenix;key a phoenix_varchar;key b phoenix_varbinary",
        row("a", hex.parseHex("00ff00")), row("a", null));
    for (int buckets : new int[] {1, 7, 256}) {
      List<Object[]> rows = new ArrayList<>();
      for (int i = 0; i < RANDOM_VALUES; i++) rows.add(row(random.nextLong(), i % 3 == 0 ? null : "\u00e9" + i));
      table(c, "SALTED" + buckets, "(a BIGINT NOT NULL, b VARCHAR CONSTRAINT pk PRIMARY KEY (a, b DESC)) SALT_BUCKETS=" + buckets,
          "phoenix;salt " + buckets + ";key a phoenix_bigint;key b phoenix_varchar desc", rows.toArray(Object[][]::new));
    }
    for (int size = 0; size <= 4; size++) {
      table(c, "ENCODED" + size, "(k INTEGER PRIMARY KEY, z.a VARCHAR, y.b DOUBLE, z.c BOOLEAN) COLUMN_ENCODED_BYTES=" + size,
          "phoenix %d;key k phoenix_integer;column a Z:%s phoenix_varchar;column b Y:%s phoenix_double;column c Z:%s phoenix_boolean"
              .formatted(size, size == 0 ? "A" : "#11", size == 0 ? "B" : "#12", size == 0 ? "C" : "#13"),
          row(1, "a", 1.5, true), row(2, null, null, null));
    }
    for (int size = 1; size <= 2; size++) {
      table(c, "PACKED" + size, "(k INTEGER PRIMARY KEY, a VARCHAR, b INTEGER) IMMUTABLE_ROWS=true, "
          + "IMMUTABLE_STORAGE_SCHEME=SINGLE_CELL_ARRAY_WITH_OFFSETS, COLUMN_ENCODED_BYTES=" + size,
          "phoenix " + size + ";key k phoenix_integer;column a 0:#11 phoenix_varchar;column b 0:#12 phoenix_integer", row(1, "a", 2));
    }
  }
}
