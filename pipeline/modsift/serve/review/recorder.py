"""Writing the comments of many requests in one transaction, without ever making scoring wait long."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Arrival
from modsift.queue.records import UnavailableError
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.serve.batcher import gather
from modsift.serve.live import log

WAIT_SECONDS, WAIT_WHILE_FAILING = 2, 0.1
_TURNS = 4
"""Of the event loop, for a request to get here."""


Recorded = tuple[list[Verdict], bool | None]
"""The verdicts as they stand, and whether they are queued: None if the database fell silent meanwhile."""


def _unstored(arrivals: list[Arrival], in_doubt: bool = False) -> Recorded:
    return [each.verdict for each in arrivals], None if in_doubt else False


class _TooLateError(Exception):
    """The requests have been told that nothing was queued."""


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database, self._intake, self._thread = database, Intake(database), ThreadPoolExecutor(1)
        self._jobs: list[tuple[list[Arrival], asyncio.Future[Recorded]]] = []
        self._drain: asyncio.Task[None] | None = None
        self._stuck: asyncio.Future[Recorded] | None = None
        self.problem: str | None = None
        self.is_open = False
        """Whether the server knows its communities."""

    def note(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning(
                f"Scoring goes on, and nothing is queued. {problem}" if problem else "The queue works again."
            )
        self.problem = problem

    @property
    def _is_stuck(self) -> bool:
        return bool(self._stuck and not self._stuck.done())

    async def add(self, arrivals: list[Arrival], seconds: float | None = None) -> Recorded:
        """Return once the comments are stored, or are known not to be, or after `seconds`."""
        if not self.is_open or self._is_stuck:
            return _unstored(arrivals)
        result = asyncio.get_running_loop().create_future()
        self._jobs.append((arrivals, result))
        if not self._drain or self._drain.done():
            self._drain = asyncio.create_task(self._write_waiting())
        if seconds is None:
            return await result
        await asyncio.wait([result], timeout=seconds)
        return result.result() if result.done() else _unstored(arrivals, in_doubt=True)

    def _write(self, arrivals: list[Arrival], commit: Future[None]) -> Recorded:
        """`commit` can be cancelled until it runs, so a reply and the database cannot disagree."""

        def before_commit() -> None:
            if not (commit.running() or commit.set_running_or_notify_cancel()):
                raise _TooLateError

        try:
            try:
                verdicts = self._intake.add(arrivals, before_commit)
            except UnavailableError:  # a connection from before the database's restart fails once
                verdicts = self._intake.add(arrivals, before_commit)
        except _TooLateError:
            self.note(None)
            return _unstored(arrivals)
        except Exception as error:  # whatever it is, the scores are still good
            self.note(str(error) if isinstance(error, ModsiftError) else type(error).__name__)
            # PostgreSQL may have committed, and then lost its answer.
            return _unstored(arrivals, in_doubt=commit.running() and not self._database.is_sqlite)
        self.note(None)
        return verdicts, True

    async def _write_in_time(self, arrivals: list[Arrival]) -> Recorded:
        if self._is_stuck:
            return _unstored(arrivals)
        commit = Future[None]()
        work = asyncio.get_running_loop().run_in_executor(self._thread, self._write, arrivals, commit)
        await asyncio.wait([work], timeout=WAIT_WHILE_FAILING if self.problem else WAIT_SECONDS)
        if not work.done() and not commit.cancel():
            await asyncio.wait([work], timeout=WAIT_SECONDS)
        if work.done():
            return work.result()
        self.note(self.problem or f"The database did not answer within {WAIT_SECONDS} seconds.")
        self._stuck = work
        return _unstored(arrivals, in_doubt=not commit.cancelled())

    async def _write_waiting(self) -> None:
        while self._jobs:
            await gather(self._jobs, _TURNS)
            jobs, self._jobs = self._jobs, []
            verdicts, queued = await self._write_in_time([each for own, _ in jobs for each in own])
            stored = iter(verdicts)
            for own, result in jobs:
                theirs = list(islice(stored, len(own)))
                if not result.done():
                    result.set_result((theirs, queued))
