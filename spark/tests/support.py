import csv
import hashlib
import os
import subprocess
import time
from pathlib import Path

from hfile_spark._process import BINARY

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = CHECKOUT / "testdata/tables/root"

with (ROOT.parent / "cases.tsv").open() as lines:
    CASES = {case["id"]: case for case in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}


def load(spark, root=ROOT, **options):
    return spark.read.format("hfile").options(**options).load(str(root))


def escape(data):
    return "".join(chr(c) if 32 <= c <= 126 and c != ord("\\") else f"\\x{c:02X}" for c in data)


def cells_text(cells):
    return "".join(
        f"{escape(r)}\t{escape(f)}\t{escape(q)}\t{t}\t{kind}\t{escape(v)}\n" for r, f, q, t, kind, v in cells
    )


def digest(cells):
    return hashlib.sha256(cells_text(cells).encode()).hexdigest()


def hfile(*args):
    return subprocess.run([BINARY, *args], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def command_line(pid):
    """It is empty for a process that has ended."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    except OSError:
        return ""


def ancestors(pid):
    """The process itself, and then its parents."""
    while pid > 1:
        yield pid
        try:
            pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            return


def own_steps(step):
    """The processes below this one that run a step of the binary."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [p for p in pids if command_line(p).startswith(f"{BINARY} spark {step}") and os.getpid() in ancestors(p)]


def stall_once(frame, note, partition):
    """The first attempt at the partition stops after one batch, and writes its Python's id to the note."""

    def stall(batches):
        from pyspark import TaskContext

        for batch in batches:
            yield batch
            if TaskContext.get().partitionId() == partition and not note.exists():
                note.with_suffix(".new").write_text(str(os.getpid()))
                note.with_suffix(".new").rename(note)
                time.sleep(60)

    return frame.mapInArrow(stall, frame.schema)
