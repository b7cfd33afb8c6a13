"""Each community's rules, in every version that they have had. The latest is in force."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Text, cast, func, insert, select

from modsift.core.errors import quoted
from modsift.queue.records import ConflictError, NotFoundError
from modsift.queue.store.database import Database
from modsift.queue.store.schema import rulebooks
from modsift.rules.book import Rule, Rules

FILE = "(file)"
"""Who saved a version that came from `--rules`. No account can have such a name."""
_NAMED = 5
"""How many of the words that a change adds or takes are quoted."""
_c = rulebooks.c
_VERSIONS = select(_c.seq, _c.time, _c.by, _c.note, cast(_c.rules, Text).label("rules"))


class Edition(NamedTuple):
    """One version of a community's rules. Version 0 is that of a community that has never had any."""

    version: int = 0
    time: float = 0
    by: str = ""
    note: str | None = None
    rules: Rules = Rules()
    renames: Mapping[str, str] = {}
    """For each name that a rule once had, its name in this version."""


@lru_cache(16)
def _parsed(stored: str) -> tuple[Rules, Mapping[str, str]]:
    """Checking thousands of words takes far longer than reading them."""
    values = json.loads(stored)
    renamed = values.pop("renames", {})
    return Rules.parse(values, "The queue's rules"), renamed


def _edition(row: Row[*tuple[Any, ...]]) -> Edition:
    return Edition(row.seq, row.time, row.by, row.note, *_parsed(row.rules))


def _latest(connection: Connection, community: str, *conditions: ColumnElement[bool]) -> Edition:
    query = _VERSIONS.where(_c.community == community, *conditions).order_by(_c.seq.desc()).limit(1)
    row = connection.execute(query).first()
    return _edition(row) if row else Edition()


def in_force(connection: Connection, community: str) -> Edition:
    return _latest(connection, community)


def rules_at(connection: Connection, community: str, time: float | None = None) -> Rules:
    """Return the rules that were in force at a time, or those that are now."""
    return _latest(connection, community, *([] if time is None else [_c.time <= time])).rules


def last_file(connection: Connection, community: str) -> Edition:
    return _latest(connection, community, _c.by == FILE)


def renames(connection: Connection, community: str) -> dict[str, str]:
    """Return today's name for each earlier one. Items and events keep the name that they were given."""
    return dict(in_force(connection, community).renames)


def edition(connection: Connection, community: str, version: int) -> Edition:
    found = _latest(connection, community, _c.seq == version)
    if not found.version:
        raise NotFoundError(f"This community's rules have no version {version}.")
    return found


def latest_version(connection: Connection, community: str) -> int:
    return connection.execute(select(func.max(_c.seq)).where(_c.community == community)).scalar() or 0


def rulebook_history(
    connection: Connection, community: str, before: int | None = None, count: int | None = None
) -> list[Edition]:
    """Return the versions, the latest first."""
    query = _VERSIONS.where(_c.community == community, *([] if before is None else [_c.seq < before]))
    return list(map(_edition, connection.execute(query.order_by(_c.seq.desc()).limit(count))))


def _content(rule: Rule) -> dict[str, Any]:
    return rule.model_dump(exclude={"name"}, exclude_defaults=True)


def _renamed(old: Edition, rules: Rules, given: Mapping[str, str] | None) -> dict[str, str]:
    """Return the new name of each of the old rules that has one.

    Where that is not `given`, a rule is renamed if it is back at an earlier name, or only its name differs.
    """
    before, after = ({rule.name: rule for rule in each.rules} for each in (old.rules, rules))
    found = {was: now for was, now in (given or {}).items() if was in before and now in after and was != now}
    for was in [name for name in before if name not in after and name not in found]:
        content = _content(before[was])
        for now in [name for name in after if name not in before and name not in found.values()]:
            is_same = was.casefold() == now.casefold() or old.renames.get(now) == was
            if is_same or (given is None and content.keys() - {"action"} and content == _content(after[now])):
                found[was] = now
                break
    return found


def successor(old: Edition, rules: Rules, renamed: Mapping[str, str] | None = None) -> Edition:
    """Return the version that these rules would be. A name that is in use stands for its own rule."""
    step, names = _renamed(old, rules, renamed), {rule.name for rule in rules.rules}
    former = {was: step.get(then, then) for was, then in old.renames.items()} | step
    return Edition(rules=rules, renames={was: now for was, now in former.items() if was not in names})


def _some(entries: Sequence[str]) -> str:
    more = f" and {len(entries) - _NAMED:,} more" if len(entries) > _NAMED else ""
    return ", ".join(map(quoted, entries[:_NAMED])) + more


def _edits(old: Rule, new: Rule) -> Iterator[str]:
    for field in Rule.model_fields:
        was, now = getattr(old, field), getattr(new, field)
        if was == now:
            continue
        if isinstance(now, list):
            had, has = set(was), set(now)
            added, dropped = [k for k in now if k not in had], [k for k in was if k not in has]
            if added:
                yield f"added to its {field} {_some(added)}"
            if dropped:
                yield f"took from its {field} {_some(dropped)}"
            if had == has:
                yield f"reordered its {field}"
        elif field == "name":
            yield f"renamed it from '{was}'"
        elif field == "action":
            yield f"changed its action from {was} to {now}"
        else:
            yield f"changed its {'conditions on the author' if field == 'author' else field}"


def changes_between(old: Edition, new: Edition) -> list[str]:
    """Say what has changed from one version to the next, in a sentence for each rule."""
    before = {new.renames.get(rule.name, rule.name): rule for rule in old.rules.rules}
    after = {rule.name: rule for rule in new.rules.rules}
    changes = [f"Added '{name}'." for name in after if name not in before]
    for name, rule in before.items():
        if name not in after:
            changes.append(f"Deleted '{rule.name}'.")
        elif edits := list(_edits(rule, after[name])):
            changes.append(f"'{name}': {'; '.join(edits)}.")
    if [name for name in before if name in after] != [name for name in after if name in before]:
        changes.append("Changed the order.")
    if old.rules.appeal != new.rules.appeal:
        changes.append("Changed how to appeal.")
    return changes


def _add(connection: Connection, community: str, new: Edition, by: str, note: str | None = None) -> Edition:
    stored = new.rules.model_dump(mode="json", exclude_defaults=True) | {"renames": new.renames}
    row = insert(rulebooks).values(community=community, time=time.time(), by=by, note=note, rules=stored)
    connection.execute(row)
    return in_force(connection, community)


def save_rules(
    database: Database,
    community: str,
    rules: Rules,
    by: str,
    note: str | None = None,
    seen: int | None = None,
    renamed: Mapping[str, str] | None = None,
) -> Edition:
    """Put rules in force, unless a version has come since the one that was `seen`. It is safe to repeat."""
    with database.writing() as connection:
        database.take_turns(connection, [f"rules of {community}"])
        old = in_force(connection, community)
        if old.rules == rules:
            return old
        if seen not in (None, old.version):
            who = {FILE: "The rules file", "": "Somebody"}.get(old.by, old.by)
            raise ConflictError(f"{who} has changed the rules meanwhile. Nothing was saved.")
        return _add(connection, community, successor(old, rules, renamed), by, note)


def adopt_file(database: Database, community: str, rules: Rules) -> None:
    """Put a file's rules in force if the file has changed. Else a restart would undo an admin's edits."""
    with database.writing() as connection:
        database.take_turns(connection, [f"rules of {community}"])
        last = last_file(connection, community)
        if not last.version or last.rules != rules:
            _add(connection, community, successor(in_force(connection, community), rules), FILE)
