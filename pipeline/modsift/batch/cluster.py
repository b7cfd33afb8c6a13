"""Scoring parts on Ray Data. The model, the texts and the results all travel through Ray's object store."""

import gc
import io
import logging
import os
import pickle
import socket
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError

from modsift.batch.checkpoint import Checkpoint
from modsift.batch.comments import Part
from modsift.batch.scoring import Job, Submit, results
from modsift.core.errors import ModsiftError, NetworkError
from modsift.version import __version__

_SCHEMA = pa.schema({"key": pa.string(), "content": pa.large_binary()})


def _block(key: str, content: object) -> pa.Table:
    """One row is a whole part, so that Ray neither splits nor joins parts."""
    return pa.table([[key], [pickle.dumps(content)]], schema=_SCHEMA)


def _contents(block: pa.Table) -> Iterator[tuple[str, Any]]:
    return ((row["key"], pickle.loads(row["content"])) for row in block.to_pylist())


class _Scorer:
    def __init__(self, version: str, job: "ray.ObjectRef[Job]", collection: int) -> None:
        if version != __version__:
            raise ModsiftError(f"A node has modsift {__version__}, and this machine has {version}.")
        gc.set_threshold(collection)
        self._job = ray.get(job)

    def __call__(self, block: pa.Table) -> pa.Table:
        return pa.concat_tables(_block(key, results(self._job, part)) for key, part in _contents(block))


def _check_address(address: str) -> None:
    """Ray takes minutes to give up on a wrong address, and Ray Data does not run over ray://."""
    host, _, port = address.rpartition(":")
    if "/" in host or not (host and port.isdecimal() and int(port) < 2**16):
        raise ModsiftError("--ray takes the head's HOST:PORT, or auto. Run it on a machine of the cluster.")
    socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


@contextmanager
def _quiet() -> Iterator[None]:
    """Ray prints its workers' tracebacks and its nodes' state. The cluster's logs have them too."""
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logger = logging.getLogger("ray.data")
    logger.handlers = [each for each in logger.handlers if each.name != "console"]
    with redirect_stdout(io.StringIO()):
        yield


@contextmanager
def _connected(address: str) -> Iterator[None]:
    try:
        if address != "auto":
            _check_address(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, RayError) as error:
        raise NetworkError(
            f"Cannot join the Ray cluster at {address}. Is this machine one of its nodes? {error}"
        ) from error
    try:
        yield
    except RayError as error:
        raise ModsiftError(
            f"Ray could not score: {str(error).strip().splitlines()[-1]}\nEvery node needs modsift "
            f"{__version__} with its 'ray' extra. Run the command again to resume."
        ) from error
    finally:
        ray.shutdown()


def _spooled(parts: Iterable[tuple[str, Part]], path: Path) -> list[pa.Table]:
    """Return the parts as blocks that are mapped from a file, since a history need not fit in memory."""
    with path.open("wb") as file, pa.ipc.new_stream(file, _SCHEMA) as writer:
        for key, part in parts:
            writer.write_table(_block(key, part))
    blocks = list(map(pa.table, pa.ipc.open_stream(pa.memory_map(str(path)))))
    path.unlink()  # its space is freed with the last block
    return blocks


def _scored(job: Job, blocks: list[pa.Table]) -> Generator[tuple[str, pa.Table], None, None]:
    """Yield each part's key and results, in the order in which they are finished."""
    if not blocks:
        return
    actors = min(len(blocks), int(ray.cluster_resources().get("CPU", 0))) or 1
    dataset = ray.data.from_blocks(blocks).map_batches(
        _Scorer,
        fn_constructor_args=(__version__, ray.put(job), gc.get_threshold()[0]),
        # The pool may shrink, or a lost node's actor would wait for ever for a CPU to restart on.
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
        num_cpus=1,
        batch_format="pyarrow",
    )
    blocks.clear()
    for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from _contents(block)


def _wait(key: str, checkpoint: Checkpoint, scored: Iterator[tuple[str, pa.Table]]) -> pa.Table:
    while (saved := checkpoint.load(key)) is None:
        finished = next(scored, None)
        if finished is None:
            raise ModsiftError(
                "The input changed while it was being scored. Run the command again to resume."
            )
        checkpoint.save(*finished)
    return saved


@contextmanager
def ray_scorers(
    job: Job, checkpoint: Checkpoint, address: str, parts: Iterable[tuple[str, Part]]
) -> Iterator[Submit]:
    """Yield what waits for one of `parts`. Ray Data needs all of its input first, so they are read now."""
    missing = ((key, part.without_cells()) for key, part in parts if checkpoint.load(key) is None)
    with (
        _quiet(),
        _connected(address),
        closing(_scored(job, _spooled(missing, checkpoint.scratch / "texts"))) as scored,
    ):
        yield lambda key, _: partial(_wait, key, checkpoint, scored)
