"""The JSON API of the review page."""

from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, select

from modsift.core.errors import quoted
from modsift.queue.dashboard import Dashboard
from modsift.queue.records import Item, Learning, Outcome
from modsift.queue.store import moderating, schema
from modsift.queue.store.accounts import Account, Role
from modsift.queue.store.communities import learning_of, named
from modsift.queue.store.history import author_record
from modsift.queue.store.items import (
    Filter,
    Matches,
    State,
    count_items,
    find_items,
    find_matches,
    get_item,
    possible_ids,
)
from modsift.queue.store.moderating import MAX_COUNTED, Changes, Seen, Tab
from modsift.queue.store.rules import rules_at
from modsift.serve.protocol import Refusal, Reply
from modsift.serve.review.keys import Anyone, Moderator
from modsift.serve.review.queue import ReviewQueue
from modsift.serve.service import Service

MAX_AT_ONCE = 200
Note = Annotated[str, Field(min_length=1, max_length=5000)]
_Ids = Annotated[
    list[str], Field(min_length=1, max_length=MAX_AT_ONCE, description="Decision ids, whatever their state.")
]
_Seen = Annotated[
    dict[str, int],
    Field(min_length=1, max_length=MAX_AT_ONCE, description="By decision id, the `state` that you saw."),
]
_Tab = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,64}$", description="Tells your windows apart.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Chosen(Body):
    seen: _Seen | None = None
    ids: _Ids | None = None

    @model_validator(mode="after")
    def _names_items(self) -> Self:
        if bool(self.seen) == bool(self.ids):
            raise ValueError("give either 'seen' or 'ids'")
        return self

    @property
    def chosen(self) -> Seen:
        return self.seen or self.ids or []


class DecideRequest(_Chosen):
    action: Outcome
    labels: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        None, description="For a removal, if the model has several harmful labels."
    )
    rule: str | None = Field(None, max_length=100, description="For a removal: the rule that it breaks.")
    note: Note | None = None
    revise: bool = Field(False, description="With `ids`: replace another moderator's decision.")


class UndoRequest(_Chosen):
    tab: _Tab = ""


class NextRequest(Filter):
    tab: _Tab = ""


class ReleaseRequest(Body):
    tab: _Tab = ""


class SkipRequest(Body):
    id: str
    note: Note | None = None


class NoteRequest(Body):
    id: str
    note: Note


class AppealRequest(Body):
    reason: Note | None = None
    text: str | None = Field(None, description="The comment, if the queue did not keep it.")


class Search(Filter):
    state: State = "waiting"


class Listing(Search):
    limit: int = Field(50, ge=1, le=MAX_AT_ONCE)
    offset: int = Field(0, ge=0, le=100_000)


class Me(BaseModel):
    name: str
    role: Role
    communities: list[str]
    labels: list[str] = Field(description="The harmful labels of the live models.")
    learning: Learning | None = Field(description="Where `modsift start` stands, if it runs this server.")


class Next(BaseModel):
    item: Item | None
    waiting: int = Field(description=f"How many match the filter, counted up to {MAX_COUNTED}.")


class Items(BaseModel):
    items: list[Item]
    total: int


class Dashboards(BaseModel):
    dashboards: list[Dashboard]


def reply(content: BaseModel) -> Reply:
    return Reply(content.model_dump(mode="json"), headers={"Cache-Control": "no-store"})


def _changes(changes: Changes) -> Reply:
    if not changes.states:
        raise Refusal(409, next(iter(changes.refused.values())))
    return reply(changes)


def _card(queue: ReviewQueue, item: Item) -> Item:
    with queue.database.reading() as connection:
        return item.model_copy(update={"author_record": author_record(connection, item)})


def _shown_to(queue: ReviewQueue, account: Account, item: Item) -> Reply:
    return reply(item.for_site(account.name) if account.role == "site" else _card(queue, item))


def rule_names(connection: Connection, community: str) -> list[str]:
    """Return the rules that a comment can break."""
    return [rule.name for rule in rules_at(connection, community).rules if rule.action != "allow"]


def spelled(rule: str, names: list[str]) -> str:
    for name in names:
        if name.casefold() == rule.strip().casefold():
            return name
    known = f"The rules are: {', '.join(dict.fromkeys(names))}." if names else "Leave out `rule`."
    raise Refusal(400, f"rule: The community has no rule {quoted(rule)}. {known}", "rule")


def _broken_rule(queue: ReviewQueue, request: DecideRequest) -> str | None:
    """Return the rule as its community spells it. It may be one that only an item names, as a policy's is."""
    if request.rule is None:
        return None
    if request.action != "remove":
        raise Refusal(400, "rule: A comment that is allowed breaks no rule. Leave out `rule`.", "rule")
    table = schema.items.c
    query = select(table.community, table.action, table.rule, table.decided_rule).distinct()
    rule = request.rule
    with queue.database.reading() as connection:
        rows = connection.execute(query.where(table.id.in_(possible_ids(list(request.chosen))))).all()
        for community in sorted({row.community for row in rows}):
            own = [row for row in rows if row.community == community]
            named = [row.rule for row in own if row.action != "allow"] + [row.decided_rule for row in own]
            rule = spelled(rule, [*rule_names(connection, community), *filter(None, named)])
    return rule


def routes(service: Service, queue: ReviewQueue) -> APIRouter:
    router, database, moderation = APIRouter(tags=["review"]), queue.database, queue.moderation

    @router.get("/v1/review/me", response_model=Me)
    def me(_: Moderator, account: Anyone) -> Reply:
        """Whose key this is."""
        labels = dict.fromkeys(
            label for each in queue.endpoints for label in each.live.current.version.harmful
        )
        learning = learning_of(database, queue.endpoints[0].community)
        return reply(
            Me(
                name=account.name,
                role=account.role,
                communities=named(database),
                labels=list(labels),
                learning=Learning.model_validate(learning) if learning else None,
            )
        )

    @router.post("/v1/review/next", response_model=Next)
    def next_item(name: Moderator, request: NextRequest = NextRequest()) -> Reply:  # noqa: B008 (never changed)
        """Take the most urgent item that nobody holds. It is yours for ten minutes, or until the next."""
        item, waiting = moderating.take_next(database, Tab(name, request.tab), request)
        return reply(Next(item=item and _card(queue, queue.explained(item)), waiting=waiting))

    @router.post("/v1/review/release", status_code=204)
    def release(name: Moderator, request: ReleaseRequest = ReleaseRequest()) -> None:  # noqa: B008
        """Give back the item that you hold."""
        moderating.release(database, Tab(name, request.tab))

    @router.get("/v1/review/items", response_model=Items)
    def list_items(_: Moderator, listing: Annotated[Listing, Query()]) -> Reply:
        """Search and filter. Of waiting items the most urgent come first, and of others the latest."""
        found = find_items(database, listing.state, listing, listing.limit, listing.offset)
        is_all = not listing.offset and len(found) < listing.limit
        return reply(
            Items(items=found, total=len(found) if is_all else count_items(database, listing.state, listing))
        )

    @router.get("/v1/review/matches", response_model=Matches)
    def matches(_: Moderator, search: Annotated[Search, Query()]) -> Reply:
        """Every match of a search, to be decided as it is now."""
        return reply(find_matches(database, search.state, search))

    @router.post("/v1/review/decide", response_model=Changes)
    def decide(name: Moderator, request: DecideRequest) -> Reply:
        """Allow or remove some comments. The status is 409 if none of them could be decided."""
        rule = _broken_rule(queue, request)
        return _changes(
            moderation.decide(
                name, request.chosen, request.action, request.labels, request.note, request.revise, rule
            )
        )

    @router.post("/v1/review/undo", response_model=Changes)
    def undo(name: Moderator, request: UndoRequest) -> Reply:
        """Take back your latest decision on each of these comments."""
        return _changes(moderation.undo(name, request.chosen, request.tab))

    @router.post("/v1/review/skip", response_model=Item)
    def skip(name: Moderator, request: SkipRequest) -> Reply:
        """Leave an item to the other moderators for an hour."""
        return reply(moderation.remark(name, request.id, "skip", request.note))

    @router.post("/v1/review/note", response_model=Item)
    def note(name: Moderator, request: NoteRequest) -> Reply:
        """Add a note to an item's history."""
        return reply(_card(queue, moderation.remark(name, request.id, "note", request.note)))

    @router.get("/v1/review/dashboard", response_model=Dashboards)
    def dashboard(_: Moderator) -> Reply:
        """How each live model does."""
        return reply(Dashboards(dashboards=queue.monitor.dashboards()))

    @router.get("/v1/decisions/{decision_id}", response_model=Item)
    def decision(account: Anyone, decision_id: str) -> Reply:
        """Which model scored a comment, with which scores, thresholds and words, and who decided it."""
        return _shown_to(queue, account, queue.explained(get_item(database, decision_id)))

    @router.post("/v1/decisions/{decision_id}/appeal", response_model=Item)
    def appeal(account: Anyone, decision_id: str, request: AppealRequest = AppealRequest()) -> Reply:  # noqa: B008
        """Reopen an item, ahead of all others."""
        service.check_texts([request.text or ""], "text")
        item = moderation.appeal(account.name, decision_id, request.reason, request.text)
        return _shown_to(queue, account, item)

    return router
