"""Scoring with a bound on the work that waits.

Short requests that arrive together are scored as one batch: by a light model on the event loop, and by a
heavy one on a thread. Large requests have a thread of their own, so they hold no short one up.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from modsift.bundle.verdicts import Verdict
from modsift.core.arrays import batches
from modsift.serve.live import Served
from modsift.serve.protocol import Refusal

SHORT_CHARACTERS, SHORT_TEXTS, BATCH_CHARACTERS = 2000, 16, 8000
LARGE_WEIGHT = 32
"""A large request takes this many of the waiting places."""
GATHER_SECONDS = 0.005

T = TypeVar("T")


class _Job(NamedTuple):
    texts: list[str]
    result: asyncio.Future[list[Verdict]]


def _size(texts: list[str]) -> int:
    return sum(map(len, texts)) + 20 * len(texts)


def is_large(texts: list[str]) -> bool:
    return len(texts) > SHORT_TEXTS or sum(map(len, texts)) > SHORT_CHARACTERS


async def gather(jobs: Sized, turns: int) -> None:
    """Wait for as long as jobs keep coming, since starting a batch costs as much as a dozen of them."""
    deadline, count = time.monotonic() + GATHER_SECONDS, 0
    while len(jobs) > count and time.monotonic() < deadline:
        count = len(jobs)
        for _ in range(turns):
            await asyncio.sleep(0)


class MicroBatcher:
    def __init__(self, max_waiting: int) -> None:
        self._max_waiting, self.short, self.large = max_waiting, 0, 0
        self._short_thread, self._large_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.admitted = 0
        self._lanes: dict[int, tuple[deque[_Job], asyncio.Task[None]]] = {}
        """For each model that has work: its jobs, and the task that scores them."""

    def _admit(self, taken: int) -> None:
        if taken >= self._max_waiting:
            raise Refusal(429, "Too many requests are waiting. Try again in a moment.")
        self.admitted += 1

    async def run(self, work: Callable[[], T]) -> T:
        self._admit(self.large * LARGE_WEIGHT)
        self.large += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._large_thread, work)
        finally:
            self.large -= 1

    async def beside(self, texts: list[str], work: Callable[[], T]) -> T:
        """Do more work on texts that were just scored, on the same thread."""
        thread = self._large_thread if is_large(texts) else self._short_thread
        return await asyncio.get_running_loop().run_in_executor(thread, work)

    async def alone(self, texts: list[str], work: Callable[[], T]) -> T:
        """Do work on these texts that cannot join another request's batch."""
        if is_large(texts):
            return await self.run(work)
        self._admit(self.short)
        self.short += 1
        try:
            return await self.beside(texts, work)
        finally:
            self.short -= 1

    async def score(self, model: Served, texts: list[str]) -> list[Verdict]:
        if is_large(texts):
            # A call into compiled code keeps the interpreter to itself, so none may be given much.
            parts = batches(texts, BATCH_CHARACTERS) if model.is_light else [slice(None)]
            return await self.run(lambda: [each for part in parts for each in model.judge(texts[part])])
        self._admit(self.short)
        if id(model) not in self._lanes:
            jobs = deque[_Job]()
            self._lanes[id(model)] = jobs, asyncio.create_task(self._score_waiting(model, jobs))
        job = _Job(texts, asyncio.get_running_loop().create_future())
        self._lanes[id(model)][0].append(job)
        self.short += 1
        try:
            return await job.result
        finally:
            self.short -= 1

    async def _score_waiting(self, model: Served, jobs: deque[_Job]) -> None:
        while jobs:
            await gather(jobs, turns=2)
            batch, size = [], 0
            while jobs and size < BATCH_CHARACTERS:
                batch.append(jobs.popleft())
                size += _size(batch[-1].texts)
            await self._score_together(model, batch)
        del self._lanes[id(model)]

    async def _score_together(self, model: Served, jobs: list[_Job]) -> None:
        texts, start = [text for job in jobs for text in job.texts], 0
        try:
            if model.is_light:
                verdicts = model.judge(texts)
            else:
                verdicts = await asyncio.get_running_loop().run_in_executor(
                    self._short_thread, model.judge, texts
                )
        except Exception as error:
            for job in jobs:
                if len(jobs) > 1:  # one text's fault is not the others'
                    await self._score_together(model, [job])
                elif not job.result.done():
                    job.result.set_exception(error)
            return
        for job in jobs:
            if not job.result.done():
                job.result.set_result(verdicts[start : start + len(job.texts)])
            start += len(job.texts)
