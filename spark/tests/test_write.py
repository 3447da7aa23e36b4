import struct
import subprocess
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from support import CASES, CHECKOUT, ROOT, cells_text, hfile, load, wait_for

import hfile_spark
from hfile_spark._writer import Writer

FIELDS = """
key shop text until=|
key number int
column name a:name text
column total a:total decimal(10,2)
column placed b:placed time
"""
START = datetime(2024, 1, 1, tzinfo=UTC)
SHOPS = ["east", "north", "süd", "west"]
ORDERS = [
    (
        SHOPS[i % 4],
        i * 7919 % 3001 - 1500,
        f"n{i}" if i % 5 else None,
        Decimal(i % 100) / 100,
        START + timedelta(seconds=i),
    )
    for i in range(3000)
]


def order_cells():
    """As HBase's Bytes.toBytes has the values."""
    for shop, number, name, total, placed in ORDERS:
        row = shop.encode() + b"|" + struct.pack(">i", number)
        if name:
            yield row, b"a", b"name", 5, "Put", name.encode()
        yield row, b"a", b"total", 5, "Put", struct.pack(">ib", 2, int(100 * total))
        yield row, b"b", b"placed", 5, "Put", struct.pack(">q", int(placed.timestamp()) * 1000)


def orders(spark):
    return spark.createDataFrame(ORDERS, "shop string, number int, name string, total decimal(10,2), placed timestamp")


def files(folder):
    return sorted(folder.glob("*/*"))


def stored(folder):
    return sorted(hfile("cat", *files(folder)).splitlines())


def failing(frame, note, always):
    """The last partition fails after it has given all of its batches."""

    def fail(batches):
        from pyspark import TaskContext

        yield from batches
        if TaskContext.get().partitionId() == 1 and (always or not note.exists()):
            note.touch()
            raise ValueError("the input broke")

    return frame.repartition(2).mapInArrow(fail, frame.schema)


def test_hbase_loads_a_dataframe(spark, tmp_path):
    out, splits = tmp_path / "out", tmp_path / "splits"
    splits.write_text("north|\\x80\nt\nzz\n")
    hfile_spark.write(orders(spark), out, fields=FIELDS, splits=splits, timestamp=5, compression="snappy")
    assert sorted(tmp_path.iterdir()) == [out, splits]
    assert len(files(out)) == 3 * 2  # regions with rows, and families
    oracle = [CHECKOUT / "interop/oracle", "Load", out, "--splits", splits]
    assert subprocess.run(oracle, check=True, stdout=subprocess.PIPE, text=True).stdout == cells_text(
        sorted(order_cells())
    )


def test_takes_boundaries_from_a_sample(spark, tmp_path):
    out, splits = tmp_path / "out", tmp_path / "splits"
    frame = spark.range(9000).selectExpr("format_string('%04d', id) as `the.key`", "id as n")
    hfile_spark.write(frame, out, row_key="the.key", family="f", regions=3, save_splits=splits, timestamp=5)
    low, high = map(int, splits.read_text().split())
    assert abs(low - 3000) < 600 and abs(high - 6000) < 600 and len(files(out)) == 3
    hfile("verify", out, "--splits", splits)
    assert stored(out) == [f"{i:04}\tf\tn\t5\tPut\t{i}" for i in range(9000)]


def test_copies_cells_for_an_existing_table(spark, tmp_path):
    frame = load(spark, snapshot="plain-snap", now=CASES["s-plain-snap-000"]["now"])
    hfile_spark.write(frame, tmp_path / "out", splits_from=ROOT, table="plain")
    assert len(files(tmp_path / "out")) == 4 * 3
    assert stored(tmp_path / "out") == sorted(cells_text(frame.collect()).splitlines())


def test_a_retried_task_leaves_no_duplicates(spark, tmp_path):
    out, note = tmp_path / "place/out", tmp_path / "failed"
    frame = failing(orders(spark), note, always=False)
    frame.write.format("hfile").options(fields=FIELDS, boundaries="o", timestamp=5).mode("append").save(str(out))
    assert note.exists()
    assert stored(out) == sorted(cells_text(order_cells()).splitlines())
    assert list(out.parent.iterdir()) == [out]


def test_a_failed_job_leaves_earlier_output_alone(spark, tmp_path):
    out = tmp_path / "place/out"
    good = spark.range(10, numPartitions=2).select("id", sql.lit("x").alias("f:q"))
    save = lambda frame, mode: frame.write.format("hfile").option("rowKey", "id").mode(mode).save(str(out))  # noqa: E731
    broken = failing(good, tmp_path / "failed", always=True)
    with pytest.raises(Exception, match="the input broke"):
        save(broken, "append")
    wait_for(lambda: not list(out.parent.iterdir()))
    save(good, "append")
    before = files(out)
    assert len({line.split("\t")[3] for line in stored(out)}) == 1  # the tasks share a timestamp
    with pytest.raises(Exception, match='the mode "overwrite" replaces it'):
        save(good, "append")
    with pytest.raises(Exception, match=r"HFileError: hfile: the DataFrame: record \d+: .*row key"):
        save(good.withColumn("id", sql.nullif("id", sql.lit(7))), "overwrite")
    wait_for(lambda: list(out.parent.iterdir()) == [out])
    assert files(out) == before
    save(good.limit(3), "overwrite")
    assert len(stored(out)) == 3


def test_only_the_winning_attempts_are_kept(tmp_path):
    out, batch = tmp_path / "out", lambda key: pa.record_batch({"id": [key], "f:q": ["x"]})
    options = {"path": str(out), "row-key": "id", "timestamp": "5"}
    writer = Writer(options, from_arrow_schema(batch("").schema), overwrite=False)
    _, winner, other = (writer.write(iter([batch(key)])) for key in "aab")
    assert not out.exists()
    writer.commit([winner, other, writer.write(iter([]))])
    with pytest.raises(hfile_spark.HFileError, match="the job has ended"):
        writer.write(iter([batch("b")]))
    assert stored(out) == ["a\tf\tq\t5\tPut\tx", "b\tf\tq\t5\tPut\tx"]
    assert list(tmp_path.iterdir()) == [out]


def test_mistakes_show_before_the_job(spark, tmp_path):
    for options, message in [
        ({"fields": FIELDS, "compresion": "gz"}, 'unknown option "compresion"'),
        ({"fields": FIELDS + "column x a:x int"}, 'the schema has a field "x"'),
        ({}, "give the option schema or fields, or row-key and family"),
        ({"row_key": "shop", "family": "x", "splits_from": ROOT, "table": "plain"}, 'no family "x"'),
    ]:
        with pytest.raises(hfile_spark.HFileError, match=message):
            hfile_spark.write(orders(spark), tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
