"""Runs the steps of `hfile spark`, whose protocol is in cmd/hfile/spark.go."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
from pyspark import TaskContext

BINARY = Path(__file__).parent / "bin" / ("hfile.exe" if os.name == "nt" else "hfile")
PIPE_SIZE = 1 << 20  # a whole batch, so that neither side waits for the other
GRACE_SECONDS = 10

Options = dict[str, str]


class HFileError(RuntimeError):
    """A failure of the hfile binary, with its message."""


@contextmanager
def running(step: str, **request: Any) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yields the input and the output of a step. Its failure is raised, and it never outlives the block."""
    task = TaskContext.get()
    threads = [] if task is None else [f"--threads={task.cpus()}"]
    with tempfile.TemporaryFile() as messages:
        child = subprocess.Popen(
            [BINARY, "spark", step, *threads], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages
        )
        to_child, from_child = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        broken = None
        try:
            _widen(to_child, from_child)
            to_child.write(json.dumps({"parent": os.getpid(), **request}).encode() + b"\n")
            to_child.flush()
            yield to_child, from_child
            to_child.close()
            child.wait()
        except (OSError, EOFError, pa.ArrowInvalid) as error:  # how the child's end shows in the pipes
            broken = error
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
        finally:
            status = child.poll()
            _end(child, to_child, from_child)
        messages.seek(0)
        text = messages.read().decode(errors="replace")
    if status:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise HFileError(text.strip() if status == 1 and text else f"hfile {how}\n{text}".strip()) from None
    sys.stderr.write(text)
    if broken:
        raise broken


def _widen(*pipes: IO[bytes]) -> None:
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            with suppress(PermissionError):  # the user's pipes have reached their quota
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)


def _end(child: "subprocess.Popen[bytes]", *pipes: IO[bytes]) -> None:
    child.terminate()
    for pipe in pipes:
        with suppress(OSError):
            pipe.close()
    try:
        child.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def ask(step: str, schema: Any = None, batches: Iterable[Any] = (), **request: Any) -> Any:
    """Runs a step, with an Arrow stream as its input if there is a schema, and returns its answer."""
    with running(step, **request) as (to_child, from_child):
        if schema is not None:
            stream = pa.ipc.new_stream(to_child, schema)
            for batch in batches:
                stream.write_batch(batch)
            stream.close()  # only on success, since the end mark makes the step keep its output
        to_child.close()
        answer = from_child.read()
    return json.loads(answer) if answer else None
