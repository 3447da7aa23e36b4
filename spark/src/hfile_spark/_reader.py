"""Plans a scan on the driver, and passes on the batches of each partition."""

import base64
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource
from pyspark.sql.datasource import DataSourceReader, Filter, InputPartition
from pyspark.sql.types import StructType

from hfile_spark._process import Options, ask, running

TESTS = {
    datasource.EqualTo: "in",
    datasource.EqualNullSafe: "in",
    datasource.In: "in",
    datasource.StringStartsWith: "starts-with",
    datasource.GreaterThan: ">",
    datasource.GreaterThanOrEqual: ">=",
    datasource.LessThan: "<",
    datasource.LessThanOrEqual: "<=",
}


class Reader(DataSourceReader):
    def __init__(self, options: Options, schema: StructType) -> None:
        self.options = options
        self.fields = [{"name": f.name, "type": str(f.dataType.jsonValue())} for f in schema]
        self.conditions: list[dict[str, Any]] = []

    def partitions(self) -> list[InputPartition]:
        plan = ask("plan", options=self.options, fields=self.fields, conditions=self.conditions)
        # Spark has pickled the reader by now, so what the plan settles travels with each partition.
        shared = {"options": plan["options"], "source": plan["source"]}
        return [InputPartition({**shared, "splits": splits}) for splits in plan["partitions"]]

    def read(self, partition: InputPartition) -> Iterator[Any]:
        if partition.value is None:  # Spark's own, where the plan has none
            return
        with running("read", fields=self.fields, **partition.value) as (_, from_child):
            yield from pa.ipc.open_stream(from_child)


class NarrowingReader(Reader):
    """Reads only the ranges of rows that the filters allow. That is safe only behind DefaultSource.java."""

    def pushFilters(self, filters: list[Filter]) -> Iterable[Filter]:
        for each in filters:
            if condition := _condition(each):
                self.conditions.append(condition)
        return filters


def _condition(spark_filter: Any) -> dict[str, Any] | None:
    test = TESTS.get(type(spark_filter))
    if test is None or len(spark_filter.attribute) != 1 or spark_filter.value is None:
        return None
    values = spark_filter.value if isinstance(spark_filter, datasource.In) else [spark_filter.value]
    return {"field": spark_filter.attribute[0], "test": test, "values": [_spell(v) for v in values if v is not None]}


def _spell(value: object) -> str:
    if not isinstance(value, bytes | bytearray):
        value = (value.isoformat() if isinstance(value, datetime) else str(value)).encode()
    return base64.b64encode(value).decode()
