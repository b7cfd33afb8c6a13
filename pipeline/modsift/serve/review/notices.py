"""The routes on which moderators learn of decisions that have not taken effect on the site."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from modsift.queue.store import outbox
from modsift.queue.store.database import Database
from modsift.serve.protocol import Reply
from modsift.serve.review.keys import Moderator
from modsift.serve.review.routes import Body, reply


class DismissRequest(Body):
    ids: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,64}$")]] = Field(
        min_length=1, max_length=outbox.MAX_NOTICES, description="Those of notices."
    )


def notice_routes(database: Database) -> APIRouter:
    router = APIRouter(tags=["review"])

    @router.get("/v1/review/notices", response_model=outbox.Notices)
    def notices(_: Moderator) -> Reply:
        """The messages that have not taken effect. One goes when a later one about its comment does."""
        return reply(outbox.notices(database))

    @router.post("/v1/review/notices/dismiss", response_model=outbox.Notices)
    def dismiss(name: Moderator, request: DismissRequest) -> Reply:
        """Say that you have dealt with these, and get the rest. It does not stop a message's retries."""
        outbox.dismiss(database, name, request.ids)
        return reply(outbox.notices(database))

    return router
