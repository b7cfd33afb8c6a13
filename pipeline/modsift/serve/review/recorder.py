"""Writing the comments of many requests in one transaction, without ever making scoring wait long."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Arrival, Receipt
from modsift.queue.errors import UnavailableError
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.serve.live import log

WAIT_SECONDS, WAIT_WHILE_FAILING = 2, 0.1
GATHER_SECONDS, _TURNS = 0.005, 4
"""A request takes this many turns of the event loop to get here."""
_Job = tuple[list[Arrival], asyncio.Future[list[Receipt] | None]]


class Recorder:
    def __init__(self, database: Database) -> None:
        self._intake, self._thread, self._jobs = Intake(database), ThreadPoolExecutor(1), list[_Job]()
        self._drain: asyncio.Task[None] | None = None
        self._stuck: asyncio.Future[list[Receipt] | None] | None = None
        self.problem: str | None = None

    def note(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning(
                f"Scoring goes on, and nothing is queued. {problem}" if problem else "The queue works again."
            )
        self.problem = problem

    async def add(self, arrivals: list[Arrival], seconds: float | None = None) -> list[Receipt] | None:
        """Return the receipts once the comments are stored, or None if they could not be stored in time."""
        if self._stuck and not self._stuck.done():
            return None
        self._jobs.append((arrivals, result := asyncio.get_running_loop().create_future()))
        if not self._drain or self._drain.done():
            self._drain = asyncio.create_task(self._write_waiting())
        if seconds is None:
            return await result
        await asyncio.wait([result], timeout=seconds)
        return result.result() if result.done() else None

    def _write(self, arrivals: list[Arrival]) -> list[Receipt] | None:
        try:
            try:
                receipts = self._intake.add(arrivals)
            except UnavailableError:  # a connection from before the database's restart fails once
                receipts = self._intake.add(arrivals)
        except Exception as error:  # whatever it is, the scores are still good
            self.note(str(error) if isinstance(error, ModsiftError) else type(error).__name__)
            return None
        self.note(None)
        return receipts

    async def _gather(self) -> None:
        """Wait while comments keep coming. Starting a transaction costs as much as dozens of rows."""
        deadline = time.monotonic() + GATHER_SECONDS
        while time.monotonic() < deadline:
            count = len(self._jobs)
            for _ in range(_TURNS):
                await asyncio.sleep(0)
            if len(self._jobs) == count:
                return

    async def _write_waiting(self) -> None:
        while self._jobs:
            await self._gather()
            jobs, self._jobs = self._jobs, []
            arrivals = [each for own, _ in jobs for each in own]
            work = asyncio.get_running_loop().run_in_executor(self._thread, self._write, arrivals)
            await asyncio.wait([work], timeout=WAIT_WHILE_FAILING if self.problem else WAIT_SECONDS)
            if not work.done():
                self.note(self.problem or f"The database did not answer within {WAIT_SECONDS} seconds.")
                self._stuck, jobs, self._jobs = work, jobs + self._jobs, []
            receipts = work.result() if work.done() else None
            stored = iter(receipts or ())
            for own, result in jobs:
                theirs = None if receipts is None else list(islice(stored, len(own)))
                if not result.done():
                    result.set_result(theirs)
