import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.tool.LoadIncrementalHFiles;

/** LoaderQueue DIR...: takes the bulk loader's first step in each directory, and prints the number of files found or "fails". */
public final class LoaderQueue {
  public static void main(String[] args) throws Exception {
    LoadIncrementalHFiles loader = new LoadIncrementalHFiles(HBaseConfiguration.create());
    var discover = LoadIncrementalHFiles.class.getDeclaredMethod("discoverLoadQueue", Deque.class, Path.class, boolean.class);
    discover.setAccessible(true);
    for (String dir : args) {
      Deque<Object> queue = new ArrayDeque<>();
      try {
        discover.invoke(loader, queue, new Path("file://" + dir), true);
        System.out.println(queue.size());
      } catch (ReflectiveOperationException e) {
        if (!(e.getCause() instanceof IOException)) throw e;
        System.out.println("fails");
      }
    }
  }
}
