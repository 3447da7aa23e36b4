"""Has each task write files of its own, and the driver gather those of the tasks that won."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from hfile_spark._process import Options, ask


def plan_write(step: str, options: Options, schema: StructType, overwrite: bool) -> Any:
    options = {**options, "force": str(overwrite)}
    return ask(step, to_arrow_schema(schema, timezone="UTC"), options=options, header=schema.names)


@dataclass
class Written(WriterCommitMessage):
    files: list[Any]


class Writer(DataSourceArrowWriter):
    def __init__(self, options: Options, schema: StructType, overwrite: bool) -> None:
        plan = plan_write("begin", options, schema, overwrite)
        self.job = {"options": plan["options"], "job": plan["job"]}

    def write(self, iterator: Iterator[Any]) -> Written:
        first = next(iterator, None)
        if first is None:
            return Written([])
        scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
        return Written(ask("write", first.schema, chain([first], iterator), tempdir=scratch, **self.job))

    def commit(self, messages: list[Any]) -> None:
        ask("commit", files=[file for message in messages for file in message.files], **self.job)

    def abort(self, messages: list[Any]) -> None:
        ask("abort", **self.job)
