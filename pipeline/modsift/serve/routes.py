"""The routes that score. The guard calls them itself, since FastAPI's dispatch takes longer than a score."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, Self

from fastapi import FastAPI, Response
from pydantic import BaseModel

from modsift.serve.live import Served
from modsift.text.characters import unescape
from modsift.text.markup.reading import Located, locate, located_sentences, read_markup


class Call(NamedTuple):
    """A POST request."""

    path: str
    model: str | None
    """The name in a path that starts with /models/NAME."""
    query: Mapping[str, str]
    headers: Mapping[bytes, bytes]
    body: bytes


class Route(NamedTuple):
    path: str
    tag: str
    request: type[BaseModel]
    answer: Callable[[Any, Call], Awaitable[Response]]
    response: Any = None
    authenticate: Callable[[Call], None] | None = None
    """Takes the place of the API key."""
    decode: Callable[[bytes], Any] = json.loads

    def describe(self, app: FastAPI, **options: Any) -> None:
        """Put the route in the app's OpenAPI document."""

        async def described(request: self.request) -> None:  # type: ignore[name-defined]
            raise AssertionError("The guard answers this route.")

        app.post(
            self.path,
            name=self.answer.__name__,
            description=self.answer.__doc__,
            tags=[self.tag],
            response_model=self.response,
            **options,
        )(described)


class Submitted(NamedTuple):
    raw: str
    shown: str
    """As a reader sees it, and so as the queue keeps it."""
    is_html: bool

    @classmethod
    def of(cls, raw: str, is_html: bool) -> Self:
        return cls(raw, unescape(read_markup([raw]).whole)[0] if is_html else raw, is_html)

    def given_to(self, served: Served) -> str:
        """A model that reads markup needs the tags, to tell a quote from the author's own words."""
        return self.raw if served.model.manifest.text.markup else self.shown

    def sentences(self, served: Served) -> list[tuple[str, int, int]]:
        """Return each sentence, with its start and end in the raw text."""
        read = locate if self.is_html or served.model.manifest.text.markup else Located.as_written
        return list(located_sentences(read(self.raw)))
