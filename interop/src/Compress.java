import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Compress INPUT OUTPUT...: copies a file through the Hadoop codec that each output's extension names. */
public final class Compress {
  public static void main(String[] args) throws Exception {
    byte[] content = Files.readAllBytes(Path.of(args[0]));
    CompressionCodecFactory codecs = new CompressionCodecFactory(new Configuration());
    for (int i = 1; i < args.length; i++) {
      CompressionCodec codec = codecs.getCodec(new org.apache.hadoop.fs.Path(args[i]));
      try (OutputStream out = codec.createOutputStream(Files.newOutputStream(Path.of(args[i])))) {
        // Small writes fill a buffer, as a job's lines do. One large write is cut into several chunks.
        int half = content.length / 2;
        for (int offset = 0; offset < half; offset += 100) {
          out.write(content, offset, Math.min(100, half - offset));
        }
        out.write(content, half, content.length - half);
      }
    }
  }
}
