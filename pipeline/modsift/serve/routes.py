"""The routes that score. The guard calls them itself, since FastAPI's dispatch takes longer than a score."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from fastapi import FastAPI, Response
from pydantic import BaseModel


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
