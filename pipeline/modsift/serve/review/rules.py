"""The routes on which moderators read a community's rules, and admins try and change them."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Row, Select, func, select

from modsift.bundle.model import Model
from modsift.bundle.rule import ACTIONS
from modsift.bundle.verdicts import Verdict
from modsift.core.arrays import batches
from modsift.core.errors import ModsiftError, quoted
from modsift.queue.audit import Bounds, Estimate, share_draws
from modsift.queue.records import SUGGESTER, TO_LABEL, Outcome, UnavailableError
from modsift.queue.store import rules as store
from modsift.queue.store.communities import named
from modsift.queue.store.database import Database
from modsift.queue.store.rules import Edition
from modsift.queue.store.schema import items
from modsift.registry.models import reference
from modsift.rules.book import Author, Rule, RuleBook, Rules
from modsift.serve.protocol import Refusal, Reply
from modsift.serve.review.keys import Admin, Moderator
from modsift.serve.review.queue import ReviewQueue, ready
from modsift.serve.review.routes import reply
from modsift.serve.service import Service

PREVIEW_SECONDS, PREVIEW_COMMENTS = 5, 100_000
_STRETCH, _BATCH_CHARACTERS, _EXAMPLES, _EXCERPT, _HISTORY = 1000, 4000, 5, 500, 20
_REFERENCE = re.compile(r"[a-z0-9][a-z0-9_-]*@\w+")
_Community = Annotated[str | None, Field(description="By default, that of the server's first model.")]
_Version = Annotated[int, Field(ge=0, lt=2**31)]
_c = items.c


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    community: _Community = None
    rules: list[dict[str, Any]] | None = Field(
        None, description="All of them, as in a rules file. A list of words or domains may be one a line."
    )
    appeal: str | None = None
    renamed: dict[str, str] | None = Field(None, description="The new name of each rule that has one.")
    restore: _Version | None = Field(None, description="In place of `rules`: an earlier version.")

    @model_validator(mode="after")
    def _names_rules(self) -> Self:
        if (self.rules is None) == (self.restore is None):
            raise ValueError("give either 'rules' or 'restore'")
        return self


class SaveRequest(Proposal):
    seen: _Version = Field(
        description="The `version` that you edited. If it is not the latest, nothing is saved."
    )
    note: Annotated[str, Field(min_length=1, max_length=5000)] | None = None


class Book(BaseModel):
    community: str
    version: int = Field(description="0 if the community has never had rules.")
    rules: list[Rule]
    appeal: str | None
    renames: dict[str, str] = Field(description="Today's name for each earlier one.")
    problems: dict[str, str] = Field(description="By a rule's name, why this server leaves its policy out.")


class Choices(BaseModel):
    rules: list[tuple[str, str]] = Field(
        description="The name and text of each rule that a comment can break."
    )
    renames: dict[str, str] = Field(description="Today's name for each earlier one.")


class AllChoices(BaseModel):
    communities: dict[str, Choices]


class Entry(BaseModel):
    version: int
    time: datetime
    by: str
    note: str | None
    changes: list[str]


class History(BaseModel):
    versions: list[Entry] = Field(description="The latest first.")
    more: bool


class Example(BaseModel):
    decision_id: str
    text: str = Field(description=f"Its first {_EXCERPT} characters.")
    was: str = Field(description="Its action under the rules in force.")
    outcome: Outcome | None = Field(description="A moderator's decision.")


class Effect(BaseModel):
    """The comments that would get another action because of one rule."""

    rule: str
    action: str
    comments: int = Field(description="Among those whose text is kept.")
    allowed: int = Field(description="How many of them a moderator allowed.")
    removed: int = Field(description="How many of them a moderator removed.")
    in_all_traffic: Estimate | None = Field(description="With a 95% interval. Null with no audit sample.")
    examples: list[Example] = Field(description="Those on which a moderator disagrees come first.")


class Preview(BaseModel):
    changes: list[str]
    effects: list[Effect]
    comments: int = Field(description="How many were replayed, from the latest back.")
    since: datetime | None = Field(description="When the earliest of them came.")
    complete: bool = Field(description="Whether those are all that the queue has.")
    read: int = Field(description="How many of them have their text kept.")
    unread: int = Field(description="How many were allowed, and have no text kept.")
    sampled: int = Field(description="The allowed comments of the audit sample, which stand for those.")
    unnoticed: float | None = Field(description="How many of those could change with none in the sample.")
    untried: list[str] = Field(
        description="Rules about trust or account age, of which no comment says anything."
    )


def _parse(proposal: Proposal) -> Rules:
    """A body may hold only so many values, so a long list comes as lines."""
    for values in proposal.rules or []:
        for key in ("words", "domains"):
            if isinstance(values.get(key), str):
                values[key] = list(filter(None, map(str.strip, values[key].splitlines())))
    return Rules.parse({"rules": proposal.rules, "appeal": proposal.appeal}, "The rules")


def _proposed(database: Database, community: str, proposal: Proposal) -> tuple[Edition, Edition, RuleBook]:
    """Return the version in force, the one that would follow it, and that one's rules as they would act."""
    with database.reading() as connection:
        old, file = store.in_force(connection, community), store.last_file(connection, community)
        restored = (
            None if proposal.restore is None else store.edition(connection, community, proposal.restore)
        )
    new = store.successor(old, restored.rules if restored else _parse(proposal), proposal.renamed)
    running = {rule.policy for rule in old.rules.rules}
    # Only whoever runs the server may point it at a folder.
    known = running | {rule.policy for rule in file.rules.rules}
    policies = {rule.name: rule.policy for rule in new.rules.rules if rule.policy}
    for name, policy in policies.items():
        if policy not in known and not (_REFERENCE.fullmatch(policy) and reference(policy)):
            raise ModsiftError(
                f"The rules: rule {name!r}: policy: name one from the registry, as in no-ads@live. "
                "Only a rules file can name a folder."
            )
    book, problems = ready(new)
    for name, problem in problems.items():
        # One that has failed since it was saved must not keep an admin from changing another rule.
        if policies[name] not in running:
            raise ModsiftError(f"The rules: rule {name!r}: policy: {problem}")
    return old, new, book


def _traffic(database: Database, community: str) -> Iterator[Sequence[Row[Any]]]:
    """Yield the comments in stretches, the latest first. One may be empty, so that none takes long."""
    scored = _c.id, _c.time, _c.action, _c.model_action, _c.reason, _c.audit_rate
    query: Select[Any] = select(*scored, _c.text, _c.author, _c.trust, _c.age_days, _c.outcome, _c.decided_by)
    query = query.where(_c.community == community, _c.action != TO_LABEL).order_by(_c.seq.desc())
    with database.reading() as connection:
        first, last = (connection.scalar(select(end(_c.seq))) or 0 for end in (func.min, func.max))
    for top in range(last, first - 1, -_STRETCH):
        with database.reading() as connection:
            rows = connection.execute(query.where(_c.seq.between(top - _STRETCH + 1, top))).all()
        yield rows


def _stands_for(row: Row[Any]) -> float:
    """Return for how many allowed comments with no text this one stands."""
    return float(1 / row.audit_rate - 1) if row.audit_rate and row.action == "allow" else 0


class _Change(NamedTuple):
    example: Example
    weight: float


class Replay:
    """Stored comments under two versions of the rules. The model's own action stays the one that it took."""

    def __init__(self, database: Database, model: Model, old: RuleBook, new: RuleBook) -> None:
        self._database, self._model, self._books = database, model, (old, new)
        self._changes = defaultdict[tuple[str, str], list[_Change]](list)
        self._weights = list[float]()
        self._comments = self._read = self._unread = 0
        self._since: datetime | None = None
        self._unknown = {"trust", "age_days"}

    def _before_rules(self, row: Row[Any]) -> Verdict:
        action = row.model_action if row.reason == "rule" and row.model_action else row.action
        # The stored scores may be another model's. They would choose a rule's name, and never an action.
        count = len(self._model.labels)
        return Verdict([0.0] * count, [False] * count, "", False, 0, action)

    def _add(self, rows: Sequence[Row[Any]]) -> None:
        kept = [row for row in rows if row.text is not None]
        self._comments, self._read = self._comments + len(rows), self._read + len(kept)
        self._unread += sum(row.text is None and row.action == "allow" for row in rows)
        self._weights += filter(None, map(_stands_for, kept))
        self._since = rows[-1].time
        self._unknown = {fact for fact in self._unknown if all(getattr(row, fact) is None for row in kept)}
        texts, verdicts = [row.text for row in kept], list(map(self._before_rules, kept))
        authors = [Author(row.author, row.trust, row.age_days) for row in kept]
        before, after = (book.apply(self._model, texts, verdicts, authors) for book in self._books)
        for row, old, new in zip(kept, before, after, strict=True):
            if old.action != new.action:
                outcome = None if row.decided_by == SUGGESTER else row.outcome
                example = Example(
                    decision_id=row.id, text=row.text[:_EXCERPT], was=old.action, outcome=outcome
                )
                rule = (new if new.reason == "rule" else old).rule or ""
                self._changes[rule, new.action].append(_Change(example, _stands_for(row)))

    def _run(self, community: str) -> bool:
        """Go back through the traffic for as long as a preview may. Return whether it got to the start."""
        deadline = time.monotonic() + PREVIEW_SECONDS
        for rows in _traffic(self._database, community):
            for part in batches([row.text or "" for row in rows], _BATCH_CHARACTERS):
                if self._comments and (time.monotonic() > deadline or self._comments >= PREVIEW_COMMENTS):
                    return False
                self._add(rows[part])
            if not rows and time.monotonic() > deadline:
                return False
        return True

    def _in_all_traffic(self, changes: Sequence[_Change]) -> Estimate | None:
        """Those with a text are counted. Among the others, the share is that of the audit sample."""
        if not self._unread:
            return Estimate(value=len(changes), low=len(changes), high=len(changes))
        if not self._weights:
            return None
        weights = np.array(self._weights)
        share = min(sum(each.weight for each in changes) / weights.sum(), 1)
        size = weights.sum() ** 2 / (weights**2).sum()  # Kish's
        draws = len(changes) + self._unread * share_draws(share, size, np.random.default_rng(0))
        return Bounds(draws, draws).estimate()

    def _effect(self, rule: str, action: str, changes: Sequence[_Change]) -> Effect:
        examples = [each.example for each in changes]
        against = "remove" if action == "allow" else "allow"
        return Effect(
            rule=rule,
            action=action,
            comments=len(examples),
            allowed=sum(each.outcome == "allow" for each in examples),
            removed=sum(each.outcome == "remove" for each in examples),
            in_all_traffic=self._in_all_traffic(changes),
            examples=sorted(examples, key=lambda each: each.outcome != against)[:_EXAMPLES],
        )

    def preview(self, community: str, old: Edition, new: Edition) -> Preview:
        is_complete = self._run(community)
        grouped = defaultdict[tuple[str, str], list[_Change]](list)
        for (rule, action), changes in self._changes.items():
            grouped[new.renames.get(rule, rule), action] += changes
        effects = [self._effect(rule, action, changes) for (rule, action), changes in grouped.items()]
        narrowed = {rule.name: rule.author.needs for rule in new.rules.rules if rule.author}
        untried = [name for name, needs in narrowed.items() if self._unknown.intersection(needs)]
        unnoticed = self._in_all_traffic([])
        return Preview(
            changes=store.changes_between(old, new),
            effects=sorted(effects, key=lambda each: (-ACTIONS.index(each.action), -each.comments)),
            comments=self._comments,
            since=self._since,
            complete=is_complete,
            read=self._read,
            unread=self._unread,
            sampled=len(self._weights),
            unnoticed=unnoticed.high if unnoticed else None,
            untried=untried,
        )


def rule_routes(service: Service, queue: ReviewQueue) -> APIRouter:
    router, database = APIRouter(tags=["rules"]), queue.database
    previewing = threading.Lock()  # a preview takes its time from the replies

    def communities() -> list[str]:
        return list(dict.fromkeys([*(each.community for each in queue.endpoints), *named(database), ""]))

    def chosen(community: str | None) -> str:
        if community is None:
            return queue.endpoints[0].community
        if community not in communities():
            raise Refusal(404, f"The queue has no community {quoted(community)}.", "community")
        return community

    def book(community: str, edition: Edition, is_in_force: bool = True) -> Reply:
        own = (each.problems for each in queue.rules if is_in_force and each.endpoint.community == community)
        return reply(
            Book(
                community=community,
                version=edition.version,
                rules=edition.rules.rules,
                appeal=edition.rules.appeal,
                renames=dict(edition.renames),
                problems=next(own, {}),
            )
        )

    @router.get("/v1/review/rules", response_model=Book)
    def read_rules(
        _: Moderator, community: _Community = None, version: Annotated[_Version | None, Query()] = None
    ) -> Reply:
        """The rules in force, or an earlier version."""
        community = chosen(community)
        with database.reading() as connection:
            if version is None:
                return book(community, store.in_force(connection, community))
            return book(community, store.edition(connection, community, version), is_in_force=False)

    @router.get("/v1/review/rules/choices", response_model=AllChoices)
    def rule_choices(_: Moderator) -> Reply:
        """For each community, the rules among which a moderator picks."""
        found, names = {}, communities()
        with database.reading() as connection:
            for community in names:
                edition = store.in_force(connection, community)
                rules = [(rule.name, rule.text) for rule in edition.rules.rules if rule.action != "allow"]
                found[community] = Choices(rules=rules, renames=dict(edition.renames))
        return reply(AllChoices(communities=found))

    @router.get("/v1/review/rules/history", response_model=History)
    def rule_history(
        _: Moderator, community: _Community = None, before: Annotated[_Version | None, Query()] = None
    ) -> Reply:
        """Who changed what, and when. With `before`, the versions before that one."""
        community = chosen(community)
        with database.reading() as connection:
            found = store.rulebook_history(connection, community, before, _HISTORY + 1)
        entries = [
            Entry.model_validate(new._asdict() | {"changes": store.changes_between(old, new)})
            for new, old in zip(found[:_HISTORY], [*found[1:], Edition()], strict=False)
        ]
        return reply(History(versions=entries, more=len(found) > _HISTORY))

    @router.post("/v1/review/rules/preview", response_model=Preview)
    def preview_rules(_: Admin, proposal: Proposal) -> Reply:
        """What these rules would have done to the latest traffic, beside those in force. Nothing is saved."""
        community = chosen(proposal.community)
        if not previewing.acquire(timeout=PREVIEW_SECONDS + 1):
            raise Refusal(429, "Other previews are running. Try again in a moment.")
        try:
            old, new, proposed = _proposed(database, community, proposal)
            own = (each for each in queue.endpoints if each.community == community)
            model = next(own, service.choose(None)).live.current.model
            return reply(Replay(database, model, ready(old)[0], proposed).preview(community, old, new))
        finally:
            previewing.release()

    @router.post("/v1/review/rules", response_model=Book)
    def save_rules(name: Admin, request: SaveRequest) -> Reply:
        """Put rules in force. The status is 409 if they have changed since the version that was `seen`."""
        community = chosen(request.community)
        rules = _proposed(database, community, request)[1].rules
        note = request.note or (request.restore and f"Restored version {request.restore}.") or None
        saved = store.save_rules(database, community, rules, name, note, request.seen, request.renamed)
        with suppress(UnavailableError):  # they are saved, and the chore will fetch them
            queue.follow_rules()
        return book(community, saved)

    return router
