"""A Spark data source that reads HBase snapshots and writes bulk-load files, without HBase."""

from hfile_spark._process import HFileError
from hfile_spark._shuffle import write
from hfile_spark._source import register

__all__ = ["HFileError", "register", "write"]
