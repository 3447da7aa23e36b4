"""Starts the Spark cluster of the tests and the benchmark: two executor processes, on loopback."""

import os
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import hfile_spark


def start(scratch: Path, settings: dict[str, str]) -> SparkSession:
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_LOCAL_DIRS=str(scratch),
        PYSPARK_PYTHON=sys.executable,
    )
    common = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
    }
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    spark: SparkSession = builder.config(map={**common, **settings}).getOrCreate()
    hfile_spark.register(spark)
    return spark
