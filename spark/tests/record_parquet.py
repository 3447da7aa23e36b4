"""Writes the Parquet files of testdata/records with Spark and pyarrow, and prints what Spark reads from them."""

import shutil
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

DAYS = ["0001-01-01", "0200-02-28", "1000-01-01", "1500-03-01", "1582-10-04", "1582-10-15", "1899-12-31", "2024-01-31"]


def write_times(spark, path, mode, zone, timestamp_type):
    spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.parquet.outputTimestampType", timestamp_type)
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", mode)
    spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", mode)
    days = spark.createDataFrame([(day,) for day in DAYS], "id string")
    rows = days.selectExpr("id", "cast(id as date) as day", "cast(concat(id, ' 12:30:05.25') as timestamp) as instant")
    with tempfile.TemporaryDirectory() as directory:
        rows.coalesce(1).write.mode("overwrite").parquet(directory)
        shutil.copy(next(Path(directory).glob("*.parquet")), path)
    spark.read.parquet(str(path)).show(truncate=False)


def main(output_directory):
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    write_times(spark, output_directory / "legacy-int96.parquet", "LEGACY", "UTC", "INT96")
    write_times(spark, output_directory / "legacy-micros.parquet", "LEGACY", "UTC", "TIMESTAMP_MICROS")
    write_times(spark, output_directory / "legacy-zoned.parquet", "LEGACY", "America/Los_Angeles", "INT96")
    write_times(spark, output_directory / "corrected.parquet", "CORRECTED", "UTC", "INT96")
    halves = pa.array([1.0, -2.5, 65504.0, 2.0**-24, -0.0, float("inf"), float("nan")]).cast(pa.float16())
    nested = pa.array([{"x": 1, "y": [2]}] * len(halves))
    pq.write_table(
        pa.table({"id": range(len(halves)), "nested": nested, "half": halves}), output_directory / "float16.parquet"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
