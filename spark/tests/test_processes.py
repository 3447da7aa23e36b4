import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.sql.types import BinaryType, StructType
from support import CASES, ancestors, command_line, digest, load, own_steps, stall_once, wait_for

from hfile_spark import HFileError
from hfile_spark._reader import Reader


def start_reading(root):
    reader = Reader({"path": str(root), "snapshot": "large"}, StructType().add("value", BinaryType()))
    batches = reader.read(reader.partitions()[0])
    next(batches)
    [child] = own_steps("read")
    return batches, child


@pytest.mark.parametrize(("how", "message"), [(signal.SIGKILL, "killed by signal 9"), (signal.SIGTERM, "interrupted")])
def test_the_death_of_the_binary_is_no_end_of_data(large_root, how, message):
    batches, child = start_reading(large_root)
    os.kill(child, how)
    with pytest.raises(HFileError, match=message):
        list(batches)


def test_the_binary_ends_with_its_reader(large_root):
    batches, child = start_reading(large_root)
    batches.close()
    assert not command_line(child)


def test_the_binary_ends_with_a_task_that_stops_early(spark, large_root):
    assert len(load(spark, large_root, snapshot="large").take(1)) == 1
    wait_for(lambda: not own_steps("read"))


def test_the_binary_ends_with_a_cancelled_job(spark, large_root, tmp_path):
    note = tmp_path / "stalled"
    with ThreadPoolExecutor() as pool:
        job = pool.submit(stall_once(load(spark, large_root, snapshot="large"), note, 0).count)
        wait_for(lambda: note.exists() or job.done())
        children = own_steps("read")
        spark.sparkContext.cancelAllJobs()
        assert "cancelled" in str(job.exception())
    assert children
    wait_for(lambda: not any(command_line(child) for child in children))


def test_a_killed_executor_changes_no_answer(spark, tmp_path):
    case, note = CASES["s-plain-snap-001"], tmp_path / "stalled"
    frame = load(spark, snapshot=case["name"], scan=case["scan"], now=case["now"])
    with ThreadPoolExecutor() as pool:
        job = pool.submit(stall_once(frame, note, 2).collect)
        wait_for(lambda: note.exists() or job.done())
        executor = next(p for p in ancestors(int(note.read_text())) if "ExecutorBackend" in command_line(p))
        assert os.getpid() in ancestors(executor)
        os.kill(executor, signal.SIGKILL)
        assert digest(job.result()) == case["sha256"]
