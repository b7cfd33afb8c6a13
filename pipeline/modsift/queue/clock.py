"""The time, for deleting things by their age."""

import time
from collections import deque

STEADY_SECONDS = 3600


class SteadyClock:
    """It follows a jump forward by an hour at most, until the jump has lasted for an hour."""

    def __init__(self, last_known: float) -> None:
        """`last_known` is a time that has passed, since the clock may be wrong from the start."""
        ticks = time.monotonic()
        self._offsets = deque([(ticks, last_known - ticks)])

    def now(self) -> float:
        ticks, wall = time.monotonic(), time.time()
        self._offsets.append((ticks, wall - ticks))
        # One reading from before the hour stays, however rarely the clock is read.
        while self._offsets[1][0] < ticks - STEADY_SECONDS:
            self._offsets.popleft()
        return min(wall, ticks + min(offset for _, offset in self._offsets) + STEADY_SECONDS)
