"""The JSON API of the review page, and the routes on which a site answers an appeal."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from modsift.queue.dashboard import Dashboard
from modsift.queue.records import Item, Outcome
from modsift.queue.store.accounts import Account, account_of
from modsift.queue.store.items import Filter, find_items, get_item
from modsift.queue.store.moderating import MAX_COUNTED, Changed
from modsift.serve.errors import Refusal, Reply, refusing
from modsift.serve.review.queue import ReviewQueue

MAX_AT_ONCE = 200
_Note = Annotated[str, Field(min_length=1, max_length=5000)]
_Ids = Annotated[list[str], Field(min_length=1, max_length=MAX_AT_ONCE, description="Decision ids.")]
_bearer = HTTPBearer(auto_error=False, scheme_name="account", description="A key from `modsift account add`.")
_Offered = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class DecideRequest(_Request):
    ids: _Ids
    action: Outcome
    labels: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        None, description="For a removal, if the model has several harmful labels."
    )
    note: _Note | None = None
    revise: bool = Field(False, description="Replace another moderator's decision.")


class UndoRequest(_Request):
    ids: _Ids


class SkipRequest(_Request):
    id: str
    note: _Note | None = None


class NoteRequest(_Request):
    id: str
    note: _Note


class AppealRequest(_Request):
    reason: _Note | None = None
    text: str | None = Field(None, description="The comment, if the queue did not keep it.")


class Listing(Filter):
    state: Literal["waiting", "decided", "all"] = "waiting"
    limit: int = Field(50, ge=1, le=MAX_AT_ONCE)
    offset: int = Field(0, ge=0, le=100_000)


class Me(BaseModel):
    name: str
    role: str
    communities: list[str]
    labels: list[str] = Field(description="The harmful labels of the live models.")


class Next(BaseModel):
    item: Item | None
    waiting: int = Field(description=f"How many match the filter, counted up to {MAX_COUNTED}.")


class Items(BaseModel):
    items: list[Item]


class Changes(BaseModel):
    done: list[str]
    refused: dict[str, str] = Field(description="Why each other item was left as it was.")


class Dashboards(BaseModel):
    dashboards: list[Dashboard]


def _reply(content: BaseModel) -> Reply:
    return Reply(content.model_dump(mode="json"), headers={"Cache-Control": "no-store"})


def _changes(changed: Changed) -> Reply:
    if not changed.done:
        raise Refusal(409, next(iter(changed.refused.values())))
    return _reply(Changes(**changed._asdict()))


def _signed_in(request: Request, offered: _Offered) -> Iterator[Account]:
    """The route runs inside this, so its errors get their statuses too."""
    with refusing():
        if not (account := offered and account_of(request.app.state.queue.database, offered.credentials)):
            raise Refusal(
                401, "The queue needs your own key, as a bearer token. The scoring key will not do."
            )
        yield account


Anyone = Annotated[Account, Depends(_signed_in)]


async def _moderator(account: Anyone) -> str:
    if account.role != "moderator":
        raise Refusal(403, "This is a site's key, which only reads decisions and appeals them.")
    return account.name


Moderator = Annotated[str, Depends(_moderator)]


def routes(queue: ReviewQueue) -> APIRouter:
    router, moderation = APIRouter(tags=["review"]), queue.moderation

    @router.get("/v1/review/me", response_model=Me)
    def me(name: Moderator) -> Reply:
        """Whose key this is."""
        labels = dict.fromkeys(
            label for each in queue.endpoints for label in each.live.current.version.harmful
        )
        communities = [each.community for each in queue.endpoints if each.community]
        return _reply(Me(name=name, role="moderator", communities=communities, labels=list(labels)))

    @router.post("/v1/review/next", response_model=Next)
    def next_item(name: Moderator, only: Filter = Filter()) -> Reply:  # noqa: B008 (never changed)
        """Take the most urgent item that nobody holds. It is yours for ten minutes, or until the next."""
        item, waiting = moderation.next(name, only)
        return _reply(Next(item=item and queue.explained(item), waiting=waiting))

    @router.post("/v1/review/release", status_code=204)
    def release(name: Moderator) -> None:
        """Give back the item that you hold."""
        moderation.release(name)

    @router.get("/v1/review/items", response_model=Items)
    def list_items(_: Moderator, listing: Annotated[Listing, Query()]) -> Reply:
        """Search and filter. Of waiting items the most urgent come first, and of others the latest."""
        return _reply(
            Items(items=find_items(queue.database, listing.state, listing, listing.limit, listing.offset))
        )

    @router.post("/v1/review/decide", response_model=Changes)
    def decide(name: Moderator, request: DecideRequest) -> Reply:
        """Allow or remove some comments. The status is 409 if none of them could be decided."""
        return _changes(
            moderation.decide(name, request.ids, request.action, request.labels, request.note, request.revise)
        )

    @router.post("/v1/review/undo", response_model=Changes)
    def undo(name: Moderator, request: UndoRequest) -> Reply:
        """Take back your latest decision on each of these comments."""
        return _changes(moderation.undo(name, request.ids))

    @router.post("/v1/review/skip", response_model=Item)
    def skip(name: Moderator, request: SkipRequest) -> Reply:
        """Leave an item to the other moderators for an hour."""
        return _reply(moderation.remark(name, request.id, "skip", request.note))

    @router.post("/v1/review/note", response_model=Item)
    def note(name: Moderator, request: NoteRequest) -> Reply:
        """Add a note to an item's history."""
        return _reply(moderation.remark(name, request.id, "note", request.note))

    @router.get("/v1/review/dashboard", response_model=Dashboards)
    def dashboard(_: Moderator) -> Reply:
        """How each live model does."""
        return _reply(Dashboards(dashboards=queue.dashboards()))

    @router.get("/v1/decisions/{decision_id}", response_model=Item)
    def decision(_: Anyone, decision_id: str) -> Reply:
        """Which model scored a comment, with which scores, thresholds and words, and who decided it."""
        return _reply(queue.explained(get_item(queue.database, decision_id)))

    @router.post("/v1/decisions/{decision_id}/appeal", response_model=Item)
    def appeal(account: Anyone, decision_id: str, request: AppealRequest = AppealRequest()) -> Reply:  # noqa: B008
        """Reopen an item, ahead of all others."""
        return _reply(moderation.appeal(account.name, decision_id, request.reason, request.text))

    return router
