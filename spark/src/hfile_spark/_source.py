"""The data source, and its registration."""

import threading
from importlib import resources
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from hfile_spark._process import ask
from hfile_spark._reader import NarrowingReader, Reader
from hfile_spark._writer import Writer

NAME = "hfile"
UNSHARED_PLAN = "_unshared_plan"  # the option by which DefaultSource.java vouches for a scan

_adding = threading.Lock()


class HFileSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return NAME

    def schema(self) -> StructType:
        fields = ask("describe", options=dict(self.options))
        return StructType.fromJson({"fields": [{**field, "nullable": True, "metadata": {}} for field in fields]})

    def reader(self, schema: StructType) -> Reader:
        options = dict(self.options)
        return NarrowingReader(options, schema) if options.pop(UNSHARED_PLAN, None) else Reader(options, schema)

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        return Writer(dict(self.options), schema, overwrite)


def register(spark: SparkSession) -> None:
    """Makes the format "hfile" known to a session."""
    spark.dataSource.register(HFileSource)
    if isinstance(spark, SparkSession):  # that of Spark Connect has no JVM within reach
        _add_default_source(spark._jvm)


def _add_default_source(jvm: Any) -> None:
    from py4j.java_gateway import JavaClass

    with _adding:
        if not isinstance(jvm.hfile.DefaultSource, JavaClass):
            compiler = jvm.org.codehaus.janino.SimpleCompiler()
            compiler.cook(resources.files("hfile_spark").joinpath("DefaultSource.java").read_text())
            compiler.getClassLoader().loadClass("hfile.DefaultSource").newInstance().install(compiler.getBytecodes())
