"""Sends each record to the task for its region, which Spark's data source API cannot ask for."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import IntegerType, StructField, StructType

from hfile_spark._process import Options, ask, running
from hfile_spark._source import NAME, HFileSource
from hfile_spark._writer import plan_write

REGION = "region"


def write(
    frame: DataFrame, path: str | os.PathLike[str], mode: Literal["error", "overwrite"] = "error", **options: object
) -> None:
    """Writes a bulk-load directory, with one task for each region. The options are those of `hfile import`."""
    if mode not in ("error", "overwrite"):
        raise ValueError(f'the mode is "error" or "overwrite", not {mode!r}')
    given = {name: str(value) for name, value in options.items() if value is not None}
    plan = plan_write("prepare", {**given, "path": os.fspath(path)}, frame.schema, mode == "overwrite")
    key, names = plan["key"], frame.columns
    frame = frame.toDF(*(f"c{i}" for i in range(len(names))))  # mapInArrow takes no name with a dot
    if plan["sample"]:
        sample = frame.select([f"c{i}" for i in key]).orderBy(functions.rand()).limit(plan["sample"]).toArrow()
        plan = ask("sample", sample.schema, sample.to_batches(), options=plan["options"])
    routed = StructType([*frame.schema, StructField(REGION, IntegerType())])
    frame = frame.mapInArrow(partial(_add_regions, plan["options"], key), routed)
    frame = frame.repartitionById(plan["regions"], REGION).drop(REGION).toDF(*names)
    frame.sparkSession.dataSource.register(HFileSource)
    frame.write.format(NAME).options(**plan["options"]).save(mode="overwrite" if mode == "overwrite" else "append")


def _add_regions(options: Options, key: list[int], batches: Iterable[Any]) -> Iterator[Any]:
    batches = iter(batches)
    first = next(batches, None)
    if first is None:
        return
    with running("route", options=options) as (to_child, from_child):
        keys = pa.ipc.new_stream(to_child, first.select(key).schema)
        for batch in chain([first], batches):
            keys.write_batch(batch.select(key))
            to_child.flush()
            numbers = from_child.read(4 * len(batch))
            if len(numbers) < 4 * len(batch):
                raise EOFError("hfile gave too few regions")
            regions = pa.Array.from_buffers(pa.int32(), len(batch), [None, pa.py_buffer(numbers)])
            yield batch.append_column(REGION, regions)
        keys.close()
