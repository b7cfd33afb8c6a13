"""How a stage tells the modsift that started DVC what it did, so that nothing reads DVC's own messages."""

import io
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from modsift.core.errors import PRIVATE, ModsiftError, NetworkError, message_of
from modsift.workspace.runner.process import Log, redact

EVENTS = "MODSIFT_EVENTS"
"""Set for stages whose standard output another modsift reads."""
CACHED_ONLY = "MODSIFT_CACHED_ONLY"
"""Makes a stage refuse to run, where its result must come from the run cache."""
_MARK = "@modsift "
READY = "@modsift-ready"
"""The line with which a worker asks for its next stage."""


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


@dataclass
class Listener:
    """Reads the output of one command, which may run stages."""

    log: Log = lambda _: None
    watch: Callable[[Event], None] | None = None
    """Is given the events in place of `log`, for a user who may see their data."""
    output: list[str] = field(default_factory=list)
    """The lines that are no events."""
    has_run: bool = False
    _failures: list[ModsiftError] = field(default_factory=list)

    @property
    def variables(self) -> dict[str, str]:
        return {EVENTS: "1"} if self.watch else {EVENTS: "1", PRIVATE: "1"}

    def read(self, line: str) -> None:
        event = Event.parse(line)
        if not event:
            self.output.append(line)
        elif event.kind in ERRORS:
            where = f"{event.stage} failed. " if self.watch else ""  # a flow's task has its name
            self._failures.append(ERRORS[event.kind](where + redact(event.text)))
        elif self.watch:
            self.watch(event)
        else:
            self.log(redact(event.text) if event.kind == "log" else f"Ran in {event.text} s.")

    def finish(self, command: str, status: int, errors: str, kind: type[ModsiftError] = ModsiftError) -> None:
        """Raise a stage's own error, or else one of this kind if the command has failed."""
        for line in errors.splitlines():
            self.log(line)
        if self._failures:
            raise self._failures[0]
        if status:
            raise kind("\n".join(errors.splitlines()[-10:]) or f"`{command}` ended with status {status}.")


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
