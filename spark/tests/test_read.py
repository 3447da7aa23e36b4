import shutil
import threading
from collections import defaultdict
from decimal import Decimal

import pytest
from pyspark.sql import functions as sql
from support import CASES, ROOT, digest, load

PLAIN = {"snapshot": "plain-snap", "now": "1700000000000"}
FIELDS = "key shelf text(3)\nkey number text\ncolumn name a:a binary\ncolumn other c:zz binary\ntimestamp changed"


@pytest.fixture(scope="module")
def cells(spark):
    found = load(spark, **PLAIN).collect()
    assert digest(found) == CASES["s-plain-snap-000"]["sha256"]
    return found


@pytest.fixture(scope="module")
def records(cells):
    """What FIELDS makes of HBase's cells."""
    rows = defaultdict(dict)
    for c in cells:
        if (c.family, c.qualifier) in [(b"a", b"a"), (b"c", b"zz")]:
            rows[c.row.decode()][c.family] = c
    value = lambda row, family: row[family].value if family in row else None  # noqa: E731
    return [
        (key[:3], key[3:], value(row, b"a"), value(row, b"c"), max(c.timestamp for c in row.values()))
        for key, row in rows.items()
    ]


def partitions(frame):
    return frame.rdd.getNumPartitions()


@pytest.mark.parametrize(
    "name",
    ["s-plain-snap-002", "s-plain-snap-030", "s-plain-snap-042", "s-ttl-snap-000", "s-mob-snap-000", "t-split-000"],
)
def test_gives_the_answers_of_hbase(spark, name):
    case = CASES[name]
    options = {case["source"]: case["name"], "scan": case["scan"], "now": case["now"], "ignoreWals": True}
    assert digest(load(spark, **options).collect()) == case["sha256"]


def test_has_a_partition_for_each_split(spark):
    assert partitions(load(spark, **PLAIN)) == 4
    fine = load(spark, **PLAIN, splitSize="8KiB", versions="all")
    assert partitions(fine) > 4
    assert digest(fine.collect()) == CASES["s-plain-snap-001"]["sha256"]


def test_gives_a_record_for_each_row(spark, records, tmp_path):
    (tmp_path / "schema").write_text(FIELDS)
    frame = load(spark, **PLAIN, schema=str(tmp_path / "schema"))
    assert frame.collect() == records
    assert frame.count() == len(records)
    assert any(r[2] is None for r in records)
    assert frame.select("changed", "name").collect() == [(r[4], r[2]) for r in records]


def test_decodes_only_the_columns_of_a_query(spark, records):
    frame = load(spark, **PLAIN, fields="key id text\ncolumn name a:a binary\ncolumn wrong c:zz boolean")
    assert [r.name for r in frame.select("name").collect()] == [r[2] for r in records]
    with pytest.raises(Exception, match="does not fit the type boolean"):
        frame.collect()


def test_reads_only_the_ranges_of_predicates(spark, cells, records):
    frame = load(spark, **PLAIN, fields=FIELDS).where("shelf = 'row'")
    for predicate, wanted, count in [
        ("number >= '30' and number < '50'", lambda n: "30" <= n < "50", 1),
        ("number in ('01', '03', '77', 'x', null)", lambda n: n in ("01", "03", "77"), 2),
        ("number like '8%'", lambda n: n.startswith("8"), 1),
    ]:
        expected = [r for r in records if wanted(r[1])]
        assert expected and frame.where(predicate).collect() == expected
        assert partitions(frame.where(predicate)) == count
    assert frame.where("number > '6' and number < '5'").collect() == []
    backwards = load(spark, **PLAIN, reverse=True).where(sql.col("row").isin(b"row01", b"row03", b"\xff"))
    assert backwards.collect() == [c for row in (b"row03", b"row01") for c in cells if c.row == row]
    assert partitions(backwards) == 2


def test_gives_spark_its_own_types(spark, made_roots):
    lines = [f"column {name} f:{name} {name}" for name in ("boolean", "byte", "short", "int", "float", "double")]
    lines += ["column decimal f:decimal decimal(5,2)"]
    lines += [f"column {name} f:{name} phoenix_unsigned_timestamp" for name in ("micros", "nanos")]
    frame = load(
        spark, made_roots / "typed", snapshot="typed", fields="\n".join(["key at time", *lines]), badValuesAsNull=True
    )
    before_1970 = frame.where("at > '1970-01-01 08:59:57.0005' and at < '1970-01-01 09:00:00'")  # in Tokyo
    found = before_1970.withColumns({name: sql.unix_micros(name) for name in ("at", "micros")}).collect()
    assert found == [(at, True, -2, 256, -3, 1.5, -2.5, Decimal("12.3"), 2003, None) for at in (-2_000_000, -1_000_000)]
    assert partitions(before_1970) == 1


def test_a_predicate_does_not_move_a_page(spark):
    paged = load(spark, **PLAIN, filter="PageFilter(2)").select("row")
    assert paged.where(sql.col("row") >= b"row01").collect() == [r for r in paged.collect() if r.row >= b"row01"]


def test_a_predicate_stays_in_its_own_scan(spark, cells):
    """Spark alone would give every use of a DataFrame the plan of the last predicate."""
    found = []

    def reuse():
        frame = load(spark, **PLAIN)
        low, high = frame.where(sql.col("row") == b"row01"), frame.where(sql.col("row") == b"row99")
        found.extend([low.union(high).collect(), frame.count(), partitions(low)])

    thread = threading.Thread(target=reuse)
    thread.start()
    thread.join()
    assert found == [[c for c in cells if c.row in (b"row01", b"row99")], len(cells), 1]


def test_refuses_what_it_cannot_do(spark):
    with pytest.raises(Exception, match=r'unknown option "snapshott": want one of .*snapshot'):
        load(spark, snapshott="plain-snap")
    with pytest.raises(Exception, match='no field "row" of the type string'):
        spark.read.format("hfile").schema("row string").options(**PLAIN).load(str(ROOT)).collect()


def test_damage_fails_the_job(spark, large_root, tmp_path):
    root = shutil.copytree(large_root, tmp_path / "root")
    file = max((f for f in root.rglob("*") if f.is_file()), key=lambda f: f.stat().st_size)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(Exception, match=rf"HFileError: hfile: .*{file.name}.*checksum"):
        load(spark, root, snapshot="large").count()


def test_other_sources_are_not_exposed_to_pushdown(spark):
    assert spark.conf.get("spark.sql.python.filterPushdown.enabled") == "false"
