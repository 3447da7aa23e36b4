"""Writes and reads records with pyarrow and DuckDB, for records_test.go.

peer.py write DIR SEED      writes typed records in every format, and prints their cells
peer.py check FILE SEED     compares what both libraries read with those records
peer.py cells LIBRARY FILE  prints an export of cells as cells text
peer.py copy LIBRARY FILE OUT  writes the records of FILE anew, as Parquet
"""

import random
import struct
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

Record = dict[str, Any]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
RECORDS_PER_FILE = 700


def big_decimal(value: Decimal) -> bytes:
    unscaled = int(value * 100)
    size = (unscaled if unscaled >= 0 else ~unscaled).bit_length() // 8 + 1
    return struct.pack(">i", 2) + unscaled.to_bytes(size, "big", signed=True)


# The columns of SCHEMA, in the order of their qualifiers, with the bytes that HBase's Bytes gives them.
COLUMNS: dict[str, tuple[Any, Callable[[Any], bytes]]] = {
    "at": (pa.timestamp("ms", "UTC"), lambda v: struct.pack(">q", (v - EPOCH) // MILLISECOND)),
    "blob": (pa.binary(), bytes),
    "count": (pa.int32(), struct.Struct(">i").pack),
    "name": (pa.string(), str.encode),
    "paid": (pa.bool_(), lambda v: b"\xff" if v else b"\0"),
    "price": (pa.decimal128(24, 2), big_decimal),
    "ratio": (pa.float64(), struct.Struct(">d").pack),
    "total": (pa.int64(), struct.Struct(">q").pack),
}
SCHEMA = """key id long
column at f:at time
column blob f:blob binary
column count f:count int
column name f:name text
column paid f:paid boolean
column price f:price decimal(24,2)
column ratio f:ratio double
column total f:total long
"""


def make_record(number: int, r: random.Random) -> Record:
    values = {
        "at": EPOCH + r.randrange(-(10**12), 4 * 10**12) * MILLISECOND,
        "blob": r.randbytes(r.randrange(6)),
        "count": r.choice([-(2**31), 2**31 - 1, r.randrange(-99, 99)]),
        "name": r.choice(["", "plain", 'a,"b"\nc', "=SUM(A1)", "Zoë 東京", "back\\slash"]),
        "paid": r.random() < 0.5,
        "price": Decimal(r.randrange(-(10**22), 10**22) // 10 ** r.randrange(22)) / 100,
        "ratio": r.uniform(-1, 1) * 10.0 ** r.randrange(-30, 30),
        "total": r.choice([-(2**63), 2**63 - 1, 2**53 + 1, r.randrange(1000)]),
    }
    kept = {name: None if r.random() < 0.2 else value for name, value in values.items()}
    return {"id": number, **kept, "count": values["count"]}


def write_ipc(table: Any, path: Path, new_writer: Callable[..., Any], codec: str | None) -> None:
    with new_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(table, max_chunksize=300)


def with_dictionary(table: Any) -> Any:
    return table.set_column(table.schema.get_field_index("name"), "name", table["name"].dictionary_encode())


def duckdb_copy(table: Any, path: Path) -> None:
    connection = duckdb.connect()
    connection.register("records", table)
    connection.execute("COPY records TO ?", [str(path)])


WRITERS: dict[str, Callable[[Any, Path], None]] = {
    "pyarrow.parquet": pq.write_table,
    "pyarrow-v2.parquet": lambda t, p: pq.write_table(
        t, p, compression="zstd", data_page_version="2.0", row_group_size=250, use_dictionary=False
    ),
    "pyarrow-int96.parquet": lambda t, p: pq.write_table(t, p, compression="gzip", flavor="spark"),
    "pyarrow.arrow": lambda t, p: write_ipc(with_dictionary(t), p, pa.ipc.new_stream, None),
    "pyarrow.feather": lambda t, p: write_ipc(t, p, pa.ipc.new_file, "lz4"),
    "duckdb.parquet": duckdb_copy,
    "duckdb.csv": duckdb_copy,
    "duckdb.jsonl": duckdb_copy,
}


def make_records(seed: str) -> list[Record]:
    r = random.Random(seed)
    return [make_record(number, r) for number in range(RECORDS_PER_FILE * len(WRITERS))]


def escape(data: bytes) -> str:
    return "".join(chr(b) if 32 <= b < 127 and b != ord("\\") else f"\\x{b:02X}" for b in data)


def write(folder: str, seed: str) -> None:
    records = make_records(seed)
    schema = pa.schema([("id", pa.int64()), *((name, kind) for name, (kind, _) in COLUMNS.items())])
    table = pa.Table.from_pylist(records, schema)
    Path(folder, "_schema").write_text(SCHEMA)
    for i, (name, writer) in enumerate(WRITERS.items()):
        writer(table.slice(i * RECORDS_PER_FILE, RECORDS_PER_FILE), Path(folder, name))
    for record in records:
        row = escape(struct.pack(">q", record["id"]))
        for name, (_, encode) in COLUMNS.items():
            if record[name] is not None:
                print(row, "f", name, 5, "Put", escape(encode(record[name])), sep="\t")


def read(library: str, path: str) -> Any:
    if library == "pyarrow":
        table = pa.ipc.open_stream(path).read_all() if path.endswith(".arrow") else pq.read_table(path)
        table.validate(full=True)
        return table
    relation = duckdb.from_arrow(pa.ipc.open_stream(path)) if path.endswith(".arrow") else duckdb.read_parquet(path)
    return relation.to_arrow_table()


def check(path: str, seed: str) -> None:
    for library in ["pyarrow", "duckdb"]:
        for got, want in zip(read(library, path).to_pylist(), make_records(seed), strict=True):
            if got != want:
                sys.exit(f"{library} read {got}, want {want}")


def cells(library: str, path: str) -> None:
    for c in read(library, path).to_pylist():
        names = (escape(c[part]) for part in ["row", "family", "qualifier"])
        print(*names, c["timestamp"], c["type"], escape(c["value"]), sep="\t")


def copy(library: str, path: str, out: str) -> None:
    WRITERS[f"{library}.parquet"](read(library, path), Path(out))


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"write": write, "check": check, "cells": cells, "copy": copy}
    commands[sys.argv[1]](*sys.argv[2:])
