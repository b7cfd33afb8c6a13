"""Attributes that get no score. Some clients then let the comment through, so the operator must hear."""

import time
from collections import Counter
from collections.abc import Iterable

from modsift.data.attributes import ATTRIBUTES
from modsift.serve.errors import Refusal
from modsift.serve.live import log
from modsift.serve.metrics import Metrics

LOG_SECONDS, MAX_NAMES = 60, 50
UNKNOWN, LANGUAGE, UNREADABLE = "unknown", "language", "unreadable"
_ADVICE = {
    UNKNOWN: "no model has it. Add --general MODEL, or --attribute NAME=LABEL",
    LANGUAGE: "the request's language is not one of --language",
    UNREADABLE: "no model reads the comment's language. Add a multilingual --general MODEL, or a --queue",
}


def unknown_attribute(name: str, known: Iterable[str]) -> Refusal:
    message = f"Unknown requested attribute: {name[:80]}. This model has: {', '.join(known)}."
    return Refusal(400, message, errorType="UNKNOWN_ATTRIBUTE")


class RefusedAttributes:
    def __init__(self, metrics: Metrics) -> None:
        self._counter, self._names = metrics.refused_attributes, set(ATTRIBUTES)
        self._counts, self._logged = Counter[tuple[str, str]](), dict[tuple[str, str], float]()

    def note(self, name: str, reason: str) -> None:
        # A client may put anything in a name, so only some that look like an attribute's are shown.
        if len(self._names) < MAX_NAMES and name.isascii() and name.isidentifier() and name.isupper():
            self._names.add(name[:60])
        key = name if name in self._names else "other", reason
        self._counter.labels(*key).inc()
        self._counts[key] += 1
        if (now := time.monotonic()) >= self._logged.get(key, -LOG_SECONDS) + LOG_SECONDS:
            self._logged[key] = now
            log.warning(
                "Refused the attribute %s (%d so far): %s.", key[0], self._counts[key], _ADVICE[reason]
            )
