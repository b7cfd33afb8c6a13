"""Scoring the parts of a source, in this process or in several on this machine."""

import gc
import os
import pickle
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from modsift.batch.checkpoint import Checkpoint
from modsift.batch.comments import Part
from modsift.batch.outputs import DECIMALS
from modsift.bundle.model import Model
from modsift.core.cores import THREADS
from modsift.core.errors import ModsiftError
from modsift.rules.book import RuleBook

Submit = Callable[[str, Part], Callable[[], pa.Table]]
"""Takes a part and its key, and returns what waits for its results."""


class Job(NamedTuple):
    """All that a row's results depend on, but for the row."""

    model: Model
    band: bool
    book: RuleBook | None = None

    @property
    def names_rules(self) -> bool:
        return self.band and (self.book is not None or self.model.is_policy)


@cache
def _load(path: Path) -> Job:
    return pickle.loads(path.read_bytes())


def result_schema(job: Job) -> pa.Schema:
    """Return the columns that scoring adds to a row."""
    model, band, _ = job
    fields = {"prediction": pa.string()} | {f"score_{label}": pa.float64() for label in model.labels}
    if band:
        fields["action"] = pa.string()
    if model.is_policy:
        fields["policy_sentence"] = pa.string()
    if band:
        fields["reason"] = pa.string()
    if job.names_rules:
        fields["rule"] = pa.string()
    return pa.schema(fields)


def results(job: Job, part: Part) -> pa.Table:
    """Return those columns, and `unreadable`. Every process that scores calls this, so all give the same."""
    model, band, book = job
    verdicts = model.judge(part.texts, part.context, part.features)
    columns = [verdicts.labels, *verdicts.scores.astype(float).round(DECIMALS).T]
    actions, reasons, rules = verdicts.actions() if band else [], verdicts.reasons() if band else [], None
    if job.names_rules:
        ruled = (book or RuleBook()).apply(model, part.texts, list(verdicts), part.authors)
        actions, reasons = [each.action for each in ruled], [each.reason for each in ruled]
        rules = [each.rule or "" for each in ruled]
    if band:
        columns.append(actions)
    if model.is_policy:
        columns.append(model.match(part.texts))
    if band:
        columns.append([each or "" for each in reasons])
    if rules is not None:
        columns.append(rules)
    table = pa.table(columns, schema=result_schema(job))
    return table.append_column("unreadable", pa.array(verdicts.unreadable))


def without_removals(model: Model) -> Model:
    """Return a model with the same scores. One that may remove a comment judges its sentences too."""
    band = model.rule.band
    if not (band and band.removes):
        return model
    band = band.model_copy(update={"remove": [None] * len(band.remove)})
    return model.with_rule(replace(model.rule, band=band))


def _score(job: Job, checkpoint: Checkpoint, key: str, part: Part) -> pa.Table:
    scored = results(job, part)
    checkpoint.save(key, scored)
    return scored


def _score_in_worker(checkpoint: Checkpoint, key: str, part: Part) -> pa.Table:
    return _score(_load(checkpoint.scratch / "job"), checkpoint, key, part)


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
    os.environ.update({THREADS: "1", "TOKENIZERS_PARALLELISM": "false"})
    threadpool_limits(1)


@contextmanager
def local_scorers(job: Job, checkpoint: Checkpoint, jobs: int) -> Iterator[Submit]:
    """Yield what scores a part and saves its results in the checkpoint."""
    if jobs == 1:
        yield lambda key, part: partial(_score, job, checkpoint, key, part)
        return
    (checkpoint.scratch / "job").write_bytes(pickle.dumps(job))
    # A forked process would inherit the locks of the model's threads.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker, (gc.get_threshold(),))
    try:
        # Each starts a worker. The pool may hang if it starts one while it clears up after another's death.
        for _ in range(jobs):
            pool.submit(int)
        yield (lambda key, part: pool.submit(_score_in_worker, checkpoint, key, part.without_cells()).result)
    except BrokenExecutor as error:
        raise ModsiftError(
            "A scoring process died, perhaps for lack of memory. Run the command again to resume, "
            "with fewer --jobs if need be."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
