package hfile;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.runtime.AbstractFunction0;

/**
 * Gives each scan an instance of the Python data source of its own, with only the columns that it needs.
 *
 * <p>Spark keeps one plan for each load(), which the last pushed filter overwrites: after df.filter(...).count(),
 * df.count() would count only the filtered rows. Spark looks for this class before it looks for a Python source of
 * the name. It is compiled by Spark's Janino, which has neither generics nor lambdas.
 */
public class DefaultSource extends PythonDataSourceV2 {
  private static final String NAME = "hfile";

  /** Puts the compiled classes beside Spark's own, where every thread finds them. Spark opens java.lang. */
  public void install(Map classes) throws Exception {
    ClassLoader loader = PythonDataSourceV2.class.getClassLoader();
    Method define =
        ClassLoader.class.getDeclaredMethod("defineClass", new Class[] {String.class, byte[].class, int.class, int.class});
    define.setAccessible(true);
    for (Object name : classes.keySet()) {
      byte[] code = (byte[]) classes.get(name);
      define.invoke(loader, new Object[] {name, code, 0, code.length});
    }
  }

  public Table getTable(StructType schema, Transform[] partitioning, Map properties) {
    return new HFileTable(super.getTable(schema, partitioning, properties), schema);
  }

  public static class HFileTable implements SupportsRead, SupportsWrite {
    private final Table python;
    private final StructType schema;

    HFileTable(Table python, StructType schema) {
      this.python = python;
      this.schema = schema;
    }

    public String name() {
      return NAME;
    }

    public StructType schema() {
      return schema;
    }

    public Set capabilities() {
      return python.capabilities();
    }

    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      return ((SupportsWrite) python).newWriteBuilder(info);
    }

    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return new HFileScanBuilder(schema, options);
    }
  }

  public static class HFileScanBuilder implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
    private final CaseInsensitiveStringMap options;
    private StructType schema;
    private Filter[] filters = new Filter[0];

    HFileScanBuilder(StructType schema, CaseInsensitiveStringMap options) {
      this.schema = schema;
      this.options = options;
    }

    /** Spark still tests every filter, so the source may use them for ranges that hold other rows too. */
    public Filter[] pushFilters(Filter[] filters) {
      this.filters = filters;
      return filters;
    }

    public Filter[] pushedFilters() {
      return filters;
    }

    /** A batch needs some column to have a length. */
    public void pruneColumns(StructType required) {
      schema = required.isEmpty() ? new StructType().add(schema.fields()[0]) : required;
    }

    public Scan build() {
      boolean push = filters.length > 0;
      Map settings = new HashMap(options.asCaseSensitiveMap());
      if (push) {
        settings.put("_unshared_plan", "true");
      }
      PythonDataSourceV2 source = new PythonDataSourceV2();
      source.setShortName(NAME);
      SupportsRead table = (SupportsRead) source.getTable(schema, new Transform[0], settings);
      ScanBuilder builder = table.newScanBuilder(new CaseInsensitiveStringMap(settings));
      if (push) {
        // For this call alone, since other Python sources in the session would meet the fault.
        SQLConf allowing = (SQLConf) SQLConf.get().clone();
        allowing.setConfString("spark.sql.python.filterPushdown.enabled", "true");
        SQLConf.withExistingConf(allowing, new Push((SupportsPushDownFilters) builder, filters));
      }
      return builder.build();
    }
  }

  public static class Push extends AbstractFunction0 {
    private final SupportsPushDownFilters builder;
    private final Filter[] filters;

    Push(SupportsPushDownFilters builder, Filter[] filters) {
      this.builder = builder;
      this.filters = filters;
    }

    public Object apply() {
      return builder.pushFilters(filters);
    }
  }
}
