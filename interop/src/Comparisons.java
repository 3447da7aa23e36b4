import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.Bytes;

/** Comparisons OUT SEED COUNT writes comparisons.tsv: random ValueFilters, and HBase's verdict on some values. */
public final class Comparisons {
  private static final List<String> LETTERS = List.of("a", "a", "b", "b", "A", "B", "k", "K", "i", "I", "s", "1", "_", " ",
      "-", "\n", "\r", "\r\n", "\u000b", "\u0085", "\u2028", "\u00a0", "\u00e9", "\u00c9", "\u0301", "\u0130", "\u0131",
      "\u212a", "\u017f", "\u0663", "\ufffd", "\ud83d\ude00");
  private static final List<String> BROKEN =
      List.of("ff", "80", "c3", "c080", "e282", "e080", "eda080", "eda0", "f09f98", "f09f", "f490", "f080");
  private static final List<String> SETS = List.of("a", "b", "A", "k", "i", "1", "\u00e9", "\u00c9", "\\n", "\\r", "\\d", "\\D",
      "\\s", "\\S", "\\w", "\\W", "\\h", "\\V", "\\x41", "\\x{1F600}", "\\uFFFD", "\\0141", "\\cJ", "\\-", "\\p{Lower}",
      "\\p{Punct}", "\\P{Alpha}", "\\pL", "\\p{Lu}", "\\p{IsLatin}", "\\p{IsAlphabetic}", "\\Qa.\\E", "\\ ");
  private static final List<String> ANCHORS = List.of("^", "^", "$", "$", "\\b", "\\B", "\\A", "\\Z", "\\z", "(?i)", "(?m)",
      "(?-s)", "(?d)", "(?iu)", "(?x)", "(?-i)", "#", " ");
  private static final List<String> GROUPS = List.of("(", "(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:", "(?<n>");
  private static final List<String> REPEATS = List.of("*", "+", "?", "*?", "+?", "*+", "?+", "{2}", "{1,2}", "{0,}");
  private static final List<Integer> FLAGS = List.of(Pattern.CASE_INSENSITIVE, Pattern.MULTILINE, Pattern.DOTALL,
      Pattern.UNIX_LINES, Pattern.UNICODE_CASE, Pattern.COMMENTS);

  private static Random random;

  public static void main(String[] args) throws Exception {
    random = new Random(Long.parseLong(args[1]));
    try (PrintWriter out = new PrintWriter(args[0] + "/comparisons.tsv", "UTF-8")) {
      out.println("filter\tvalues\tverdicts");
      for (int left = Integer.parseInt(args[2]); left > 0;) {
        try {
          out.println(line());
          left--;
        } catch (PatternSyntaxException | DoNotRetryIOException e) {
          // Draw another.
        }
      }
    }
  }

  private static String line() throws Exception {
    int length = random.nextInt(3);
    return switch (random.nextInt(24)) {
      case 0 -> line(new BinaryComparator(bytes(length)), () -> bytes(random.nextInt(3)));
      case 1 -> line(new BinaryPrefixComparator(bytes(length)), () -> bytes(random.nextInt(4)));
      case 2 -> line(new BinaryComponentComparator(bytes(length), random.nextInt(3)), () -> bytes(4));
      case 3 -> line(new LongComparator(Bytes.toLong(bytes(8))), () -> bytes(8));
      case 4 -> line(new BigDecimalComparator(decimal()), () -> Bytes.toBytes(decimal()));
      case 5 -> line(new BitComparator(bytes(length), pick(List.of(BitComparator.BitwiseOp.values()))), () -> bytes(random.nextInt(3)));
      case 6 -> line(new NullComparator(), () -> bytes(length));
      case 7, 8 -> line(new SubstringComparator(pick(LETTERS) + (length == 0 ? pick(LETTERS) : "")), () -> text(20));
      default -> line(regex(), () -> text(6));
    };
  }

  private static String line(ByteArrayComparable comparator, Supplier<byte[]> values) throws Exception {
    boolean anyOperator = !(comparator instanceof RegexStringComparator) || random.nextInt(20) == 0;
    Filter filter = new ValueFilter(anyOperator ? pick(List.of(CompareOperator.values())) : CompareOperator.EQUAL, comparator);
    byte[] message = ProtobufUtil.toFilter(filter).toByteArray();
    // A server judges with its own copy, which can have other flags than the pattern was compiled with.
    filter = ProtobufUtil.toFilter(ProtobufUtil.toFilter(filter));
    List<String> shown = new ArrayList<>();
    StringBuilder verdicts = new StringBuilder();
    for (int i = 0; i < 16; i++) {
      byte[] value = values.get();
      if (seesHalfPairs(comparator) && Bytes.toString(value).contains("\ud83d")) {
        value = new byte[0];
      }
      byte[] name = {'x'};
      shown.add(HexFormat.of().formatHex(value));
      verdicts.append(filter.filterCell(new KeyValue(name, name, name, value)) == Filter.ReturnCode.INCLUDE ? '1' : '0');
    }
    return Base64.getEncoder().encodeToString(message) + "\t" + String.join(",", shown) + "\t" + verdicts;
  }

  /** Java can start a match between the halves of a surrogate pair, which only these constructs notice. */
  private static boolean seesHalfPairs(ByteArrayComparable comparator) {
    return comparator instanceof RegexStringComparator
        && Pattern.compile("\\\\B|\\(\\?(<=|<?!)").matcher(Bytes.toString(comparator.getValue())).find();
  }

  private static RegexStringComparator regex() {
    int flags = random.nextInt(40) == 0 ? Pattern.LITERAL : 0;
    for (int flag : FLAGS) {
      flags |= random.nextInt(5) == 0 ? flag : 0;
    }
    RegexStringComparator comparator = new RegexStringComparator(sequence(2), flags ^ Pattern.DOTALL);
    if (random.nextInt(10) == 0) {
      comparator.setCharset(Charset.forName(pick(List.of("ISO-8859-1", "US-ASCII"))));
    }
    return comparator;
  }

  private static String sequence(int depth) {
    StringBuilder s = new StringBuilder();
    for (int n = 1 + random.nextInt(3); n > 0; n--) {
      int kind = random.nextInt(12);
      if (kind < 3) {
        s.append(pick(ANCHORS));
        continue;
      }
      s.append(switch (kind) {
        case 3 -> depth == 0 ? "." : pick(GROUPS) + sequence(depth - 1) + ")";
        case 4 -> depth == 0 ? "." : "(" + sequence(depth - 1) + "|" + sequence(depth - 1) + ")";
        case 5 -> characterClass(1);
        case 6 -> pick(List.of(".", ".", ".", "(?-i:(?<r>.)\\k<r>)"));
        default -> pick(SETS);
      });
      s.append(random.nextInt(4) == 0 ? pick(REPEATS) : "");
    }
    return s.toString();
  }

  private static String characterClass(int depth) {
    String members = pick(SETS) + pick(List.of("", "a-k", "B-Z", "\u00e0-\u00ff", "-"));
    return (random.nextInt(3) == 0 ? "[^" : "[") + members
        + (depth > 0 && random.nextInt(3) == 0 ? pick(List.of("", "&&")) + characterClass(0) : "") + "]";
  }

  private static byte[] text(int most) {
    byte[] text = {};
    int range = random.nextBoolean() ? 18 : LETTERS.size();
    for (int n = random.nextInt(most); n > 0; n--) {
      text = Bytes.add(text, range > 18 && random.nextInt(6) == 0 ? HexFormat.of().parseHex(pick(BROKEN))
          : Bytes.toBytes(LETTERS.get(random.nextInt(range))));
    }
    return text;
  }

  private static byte[] bytes(int length) {
    byte[] b = new byte[length];
    for (int i = 0; i < length; i++) {
      b[i] = pick(List.of(0, 1, 0x80, 0xff)).byteValue();
    }
    return b;
  }

  private static BigDecimal decimal() {
    int shift = pick(List.of(0, 1, 2, 30));
    BigInteger unscaled = BigInteger.valueOf(random.nextInt(9) - 4).multiply(BigInteger.TEN.pow(shift));
    return new BigDecimal(unscaled, shift + pick(List.of(0, 0, 0, 0, 1, -1, 1_000_000_000, -1_000_000_000)));
  }

  private static <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
