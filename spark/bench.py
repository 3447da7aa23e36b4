"""bench.py ROOT COLUMNS RUNS OUT: times Spark on the snapshot "bench" for bench/spark.go, and prints JSON."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import DataFrame, functions

import hfile_spark
import local_cluster

WARM_UP_RUNS = 3


def fastest(runs: int, work: Callable[[], int]) -> dict[str, float]:
    seconds = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        items = work()
        seconds.append(time.perf_counter() - start)
    return {"items": items, "seconds": min(seconds[WARM_UP_RUNS:])}


def aggregate(frame: DataFrame, names: list[str]) -> int:
    """Adds up the lengths of all values, and returns their number."""
    lengths = [functions.sum(functions.octet_length(name)) for name in names]
    return sum(frame.agg(*map(functions.count, names), *lengths).collect()[0][: len(names)])


def main(root: str, columns: str, runs: str, out: str) -> None:
    names = [column.removeprefix("d:") for column in columns.split(",")[1:]]
    fields = "\n".join(["key id text", *(f"column {name} d:{name} text" for name in names)])
    with tempfile.TemporaryDirectory() as scratch:
        spark = local_cluster.start(Path(scratch), {})
        events = spark.read.format("hfile").options(snapshot="bench", fields=fields).load(root)
        key = events.select("id").take(1)[0][0]

        def write() -> int:
            hfile_spark.write(events, out, "overwrite", fields=fields, splits_from=root, snapshot="bench")
            return 1

        cases: dict[str, Callable[[], int]] = {
            "ten": lambda: aggregate(events, names),
            "two": lambda: aggregate(events, ["amount", "country"]),
            "row": lambda: len(events.where(events.id == key).collect()),
            "write": write,
        }
        print(json.dumps({name: fastest(int(runs), work) for name, work in cases.items()}))
        spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
