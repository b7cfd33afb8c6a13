"""Perspective's conventions: its requests, its `fields` parameter, and refusing an attribute."""

import json
import re
import time
from collections import Counter
from collections.abc import Container, Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from modsift.data.space import ATTRIBUTES
from modsift.serve.live import log
from modsift.serve.metrics import Metrics
from modsift.serve.protocol import Refusal, Route

TAG, VERSION = "Perspective", "v1alpha1"
_STRING_OR_KEY = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?<![\w@])([A-Za-z_][\w@]*+)(?=\s*+:)', re.DOTALL)
LOG_SECONDS, MAX_NAMES, MAX_FIELDS = 60, 50, 1000
Paths = list[list[str]]
UNKNOWN, LANGUAGE, UNREADABLE = "unknown", "language", "unreadable"
_ADVICE = {
    UNKNOWN: "no model has it. Add --general builtin, or --attribute NAME=LABEL",
    LANGUAGE: "the request's language is not one of --language",
    UNREADABLE: "no model reads the comment's language. Add a --general MODEL that does, or a --queue",
}


class Message(BaseModel):
    """As in Google's APIs, a field may be in snake case too, or null, and an unknown one is an error."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", allow_inf_nan=False
    )


class TextEntry(Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "HTML", "TEXT_TYPE_UNSPECIFIED"] | None = None


class CommentRequest(Message):
    comment: TextEntry | None = None
    languages: Annotated[list[str], Field(fail_fast=True)] | str | None = None
    client_token: str | None = Field(None, description="With a queue, it is the caller's id of the comment.")
    community_id: str | None = Field(None, description="The model's name, if the server has several.")
    context: dict[str, Any] | None = Field(None, description="Ignored.")
    session_id: str | None = Field(None, description="Ignored.")

    @property
    def text(self) -> str:
        if not (self.comment and self.comment.text):
            raise Refusal(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
        return self.comment.text

    @property
    def is_html(self) -> bool:
        return bool(self.comment and self.comment.type == "HTML")


def _decode(body: bytes) -> Any:
    """Google takes keys with no quotes, and Perspective's quickstart has them."""
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        return json.loads(
            _STRING_OR_KEY.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], error.doc)
        )


def method(name: str, request: type[CommentRequest], answer: Any) -> Route:
    return Route(f"/{VERSION}/comments:{name}", TAG, request, answer, decode=_decode)


def unversioned(attribute: str, own: Container[str]) -> str:
    """TOXICITY@6 and TOXICITY_EXPERIMENTAL are versions of Google's model, which mean nothing here.

    A model's `own` attribute keeps its name.
    """
    name, _, version = attribute.partition("@")
    name = name if version.isdecimal() else attribute
    return name if name in own else name.removesuffix("_EXPERIMENTAL").removesuffix("_FAST")


def unknown_attribute(name: str, known: Iterable[str]) -> Refusal:
    message = f"Unknown requested attribute: {name[:80]}. This model has: {', '.join(known)}."
    return Refusal(400, message, errorType="UNKNOWN_ATTRIBUTE")


def parse_fields(fields: str | None) -> Paths | None:
    """Return the paths that `a/b,c(d,e)` stands for: a/b, c/d and c/e."""
    if not fields:
        return None
    paths, outer, path, before = Paths(), Paths([[]]), list[str](), ","
    for token in [*re.findall(r"[\w@*]+|\S", fields[: MAX_FIELDS + 1]), ","]:
        is_name, was_name = (bool(re.match(r"[\w@*]", each)) for each in (token, before))
        if is_name and before in ",(/.":
            path.append(token)
        elif token == "(" and was_name:
            outer, path = [*outer, outer[-1] + path], []
        elif (token == "," or (token == ")" and outer[1:])) and (was_name or before == ")"):
            paths, path = paths + [outer[-1] + path] * was_name, []
            outer = outer[:-1] if token == ")" else outer
        elif not (token in "/." and was_name):
            break
        before = token
    else:
        if not outer[1:] and len(fields) <= MAX_FIELDS:
            return paths
    raise Refusal(400, "Invalid field selection. Write it like attributeScores/TOXICITY,languages.")


def selected(value: Any, paths: Paths | None) -> Any:
    if paths is None or [] in paths:
        return value
    if isinstance(value, list):
        return [selected(each, paths) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {key: [rest for first, *rest in paths if first in (key, "*")] for key in value}
    return {key: selected(value[key], rests) for key, rests in inner.items() if rests}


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
        now = time.monotonic()
        if now >= self._logged.get(key, -LOG_SECONDS) + LOG_SECONDS:
            self._logged[key] = now
            log.warning(
                "Refused the attribute %s (%d so far): %s.", key[0], self._counts[key], _ADVICE[reason]
            )
