"""Scoring off the event loop, with a bound on the work that waits.

Short requests that arrive together are scored as one batch. Large ones have a thread of their own, so
they hold no short one up.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple, TypeVar

from modsift.queue.arrivals import Judged
from modsift.serve.errors import Refusal
from modsift.serve.live import Served

SHORT_CHARACTERS, SHORT_TEXTS = 2000, 16
LARGE_WEIGHT = 32
"""A large request takes this many of the waiting places."""

T = TypeVar("T")


class _Job(NamedTuple):
    model: Served
    texts: list[str]
    result: asyncio.Future[list[Judged]]


def _is_large(texts: list[str]) -> bool:
    return len(texts) > SHORT_TEXTS or sum(map(len, texts)) > SHORT_CHARACTERS


class MicroBatcher:
    def __init__(self, max_waiting: int) -> None:
        self._max_waiting, self.short, self.large = max_waiting, 0, 0
        self._short_thread, self._large_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.admitted = 0
        self._jobs: list[_Job] = []
        self._drain: asyncio.Task[None] | None = None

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
        thread = self._large_thread if _is_large(texts) else self._short_thread
        return await asyncio.get_running_loop().run_in_executor(thread, work)

    async def alone(self, texts: list[str], work: Callable[[], T]) -> T:
        """Do work on these texts that cannot join another request's batch."""
        if _is_large(texts):
            return await self.run(work)
        self._admit(self.short)
        self.short += 1
        try:
            return await self.beside(texts, work)
        finally:
            self.short -= 1

    async def score(self, model: Served, texts: list[str]) -> list[Judged]:
        if _is_large(texts):
            return await self.run(lambda: model.judge(texts))
        self._admit(self.short)
        self._jobs.append(job := _Job(model, texts, asyncio.get_running_loop().create_future()))
        if not self._drain or self._drain.done():
            self._drain = asyncio.create_task(self._score_waiting())
        self.short += 1
        try:
            return await job.result
        finally:
            self.short -= 1

    async def _score_waiting(self) -> None:
        while self._jobs:
            jobs, self._jobs = self._jobs, []
            for _, group in groupby(jobs, lambda job: id(job.model)):
                await self._score_together(list(group))

    async def _score_together(self, jobs: list[_Job]) -> None:
        texts, start = [text for job in jobs for text in job.texts], 0
        work = asyncio.get_running_loop().run_in_executor(self._short_thread, jobs[0].model.judge, texts)
        await asyncio.wait([work])
        error = work.exception()
        for job in jobs:
            if error and len(jobs) > 1:  # one text's fault is not the others'
                await self._score_together([job])
            elif error and not job.result.done():
                job.result.set_exception(error)
            elif not job.result.done():
                job.result.set_result(work.result()[start : start + len(job.texts)])
            start += len(job.texts)
