"""How a stage tells the modsift that started DVC what it did, so that nothing reads DVC's own messages."""

import io
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import NamedTuple, Self

from modsift.core.errors import PRIVATE, ModsiftError, NetworkError, message_of

EVENTS = "MODSIFT_EVENTS"
"""Set for stages whose standard output another modsift reads."""
CACHED_ONLY = "MODSIFT_CACHED_ONLY"
"""Makes a stage refuse to run, where its result must come from the run cache."""
_MARK = "@modsift "


class NotCachedError(ModsiftError):
    """A stage would have had to run, and CACHED_ONLY forbids that."""


ERRORS = {kind.__name__: kind for kind in (NotCachedError, NetworkError, ModsiftError)}


class Event(NamedTuple):
    stage: str
    kind: str
    """'log', 'done', or a name in ERRORS."""
    text: str

    @classmethod
    def parse(cls, line: str) -> Self | None:
        return cls(*json.loads(line.removeprefix(_MARK))) if line.startswith(_MARK) else None


class _Lines(io.StringIO):
    def __init__(self, send: Callable[[str, str], None]) -> None:
        super().__init__()
        self._send, self._rest = send, ""

    def write(self, text: str) -> int:
        *lines, self._rest = (self._rest + text).split("\n")
        for line in lines:
            self._send("log", line)
        return len(text)


@contextmanager
def reporting(stage: str) -> Iterator[None]:
    """Send what the block prints, and how it ends, as events, if anything is reading them."""
    if not os.environ.get(EVENTS):
        yield
        return
    output, start = sys.stdout, time.perf_counter()

    def send(kind: str, text: str) -> None:
        print(_MARK + json.dumps([stage, kind, text]), file=output, flush=True)

    try:
        with redirect_stdout(_Lines(send)):
            yield
    except (ModsiftError, OSError) as error:
        send(
            next((name for name, kind in ERRORS.items() if isinstance(error, kind)), "ModsiftError"),
            message_of(error),
        )
        sys.exit(1)
    except Exception as error:
        if os.environ.get(PRIVATE):
            name = type(error).__name__
            send("ModsiftError", f"{name}. Its message may quote data; `modsift run` shows it.")
            raise
        send("ModsiftError", traceback.format_exc().strip())
        sys.exit(1)
    send("done", f"{time.perf_counter() - start:.1f}")
