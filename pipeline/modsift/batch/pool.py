"""Scoring parts in this process, or in several on this machine."""

import gc
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import get_context, parent_process
from threading import Thread

from threadpoolctl import threadpool_limits

from modsift.batch.checkpoint import Checkpoint
from modsift.batch.scoring import Part, Results, results
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError

Submit = Callable[[str, Part], Callable[[], Results]]
"""Takes a part and its key, and returns what waits for its results."""

_load = cache(Model.load)


def _score(model: Model, band: bool, checkpoint: Checkpoint, key: str, part: Part) -> Results:
    checkpoint.save(key, scored := results(model, part, band))
    return scored


def _score_in_worker(band: bool, checkpoint: Checkpoint, key: str, part: Part) -> Results:
    return _score(_load(checkpoint.scratch / "model"), band, checkpoint, key, part)


def _exit_with_parent() -> None:
    """A worker would wait for ever for the next part from a parent that was killed."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _start_worker(collection: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the pool
    Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(*collection)
    # Each worker has one core. The variables are for the libraries that the model has yet to load.
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    threadpool_limits(1)


@contextmanager
def local_scorers(model: Model, band: bool, checkpoint: Checkpoint, jobs: int) -> Iterator[Submit]:
    """Yield what scores a part and saves its results in the checkpoint."""
    if jobs == 1:
        yield lambda key, part: partial(_score, model, band, checkpoint, key, part)
        return
    model.save(checkpoint.scratch / "model")
    # A forked process would inherit the locks of the model's threads.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker, (gc.get_threshold(),))
    try:
        # Each starts a worker. The pool may hang if it starts one while it clears up after another's death.
        for _ in range(jobs):
            pool.submit(int)
        yield lambda key, part: pool.submit(_score_in_worker, band, checkpoint, key, part).result
    except BrokenExecutor as error:
        raise ModsiftError(
            "A scoring process died, perhaps for lack of memory. Run the command again to resume, "
            "with fewer --jobs if need be."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
