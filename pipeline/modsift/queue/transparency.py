"""What was done in a period, in counts that name nobody: as text, as CSV and as a page.

Each step counts on the day on which it was taken, and histories are read only up to the period's end, so
nothing that happens later changes a count.
"""

import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache, partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select

from modsift.core.errors import ModsiftError, quoted
from modsift.core.files import atomic
from modsift.data.csv_writer import write_csv
from modsift.queue.records import TO_LABEL, Event
from modsift.queue.standing import PEOPLE, Appeal, Ruling, appeals_in, rulings, standing_decisions
from modsift.queue.store import schema
from modsift.queue.store.database import Database
from modsift.queue.store.items import CHUNK, chunks, histories
from modsift.queue.store.reports import CARRIED, UNSCORED
from modsift.queue.store.schema import events, items
from modsift.queue.store.statements import PastRules, for_the_database, on_arrival
from modsift.queue.store.upkeep import DAY

NO_RULE = "(no rule named)"
_CARRYING_SECONDS = 10
"""An edit's transaction brings a waiting appeal over to the new text within this time."""
_c = items.c
_VERDICT = _c["community", "reason", "action", "rule", "first_action", "first_rule"]
_ITEM = select(*_c["seq", "id", "caller_id", "editable", "edited", "time"], *_VERDICT)
_MEASURES = {"remove": "removed", "review": "held", "allow": "allowed"}
_DECIDERS = "rule", "precedent", "wave", "model", "moderator"
_MEANINGS = {
    "checked": "Comments that were scored. An edit counts again.",
    "held": "Hidden until a moderator decides",
    "removed": "Taken down, automatically or by a moderator",
    "confirmed": "Removals that a moderator looked at, and kept",
    "restored": "Removals that a moderator reversed",
    "undone": "Decisions from before the period that were taken back in it",
    "rule": "A rule's filter, such as a list of words",
    "precedent": "An automated repeat of a moderator's decision",
    "wave": "An automated check for bursts of near-identical comments",
    "model": "An automated classifier",
    "moderator": "A person",
    "site": "The site's own moderation",
    "granted": "The comment was allowed",
    "refused": "The comment was removed, or stayed so",
    "withdrawn": "The comment was edited or erased before an answer",
    "waiting": "Unanswered at the end of the period",
    "led to a removal": "Reported comments that were then removed",
    "dismissed": "Reported comments that were then allowed",
}
_STYLE = """
:root { color-scheme: light dark; }
:root { --faint: light-dark(#5b6470, #a3acb9); --line: light-dark(#dde1e6, #363c45); }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 44rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; line-height: 1.2; }
h2 { margin: 2.2rem 0 0.3rem; font-size: 1.2rem; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
thead, tbody { border-bottom: 1px solid var(--line); }
th, td { padding: 0.35rem 0 0.35rem min(1.6rem, 2.4vw); text-align: right; vertical-align: top; }
td, thead th { width: 1%; white-space: nowrap; }
th:first-child { width: auto; padding-left: 0; text-align: left; overflow-wrap: anywhere; }
thead th { font-size: 0.8rem; }
tbody th { font-weight: normal; }
.meaning { width: auto; padding: 0 0 0.35rem; line-height: 1.2; text-align: left; white-space: normal; }
.meaning, footer { color: var(--faint); font-size: 0.85rem; }
footer { margin: 2rem 0; }
.warning { border-left: 4px solid #e69f00; padding: 0.3rem 0.8rem; }
"""


def _date(text: str, option: str) -> date:
    """01/02/2026 is one day in London, and another in New York."""
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text.strip()):
        with suppress(ValueError):
            return date.fromisoformat(text.strip())
    raise ModsiftError(f"{option}: {quoted(text)} is no date of the form YYYY-MM-DD, such as 2026-01-31.")


class Period(NamedTuple):
    """Whole days in UTC, with the first and the last."""

    first: date
    last: date

    @classmethod
    def parse(cls, first: str, last: str) -> Self:
        period = cls(_date(first, "--from"), _date(last, "--to"))
        if period.last < period.first:
            raise ModsiftError(f"--to {period.last} is before --from {period.first}. Swap them.")
        return period

    @property
    def bounds(self) -> tuple[float, float]:
        """Its first second, and the one after its last."""
        first, last = (datetime(each.year, each.month, each.day, tzinfo=UTC).timestamp() for each in self)
        return first, last + DAY


class Table(NamedTuple):
    name: str
    title: str
    columns: Sequence[str]
    rows: dict[str, list[int]]


def _html_row(table: Table, name: str) -> str:
    """A meaning has a line of its own, since a phone has no room for it beside the counts."""
    label, meaning = (name, None) if table.name == "rule" else (name.capitalize(), _MEANINGS.get(name))
    cells = "".join(f"<td>{count:,}</td>" for count in table.rows[name])
    row = f'<tr><th scope="row"><bdi>{escape(label)}</bdi></th>{cells}</tr>'
    if meaning:
        row += f'<tr><td class="meaning" colspan="{1 + len(table.columns)}">{escape(meaning)}</td></tr>'
    return f"<tbody>{row}</tbody>"


@dataclass
class Counts:
    period: Period
    community: str | None
    """None stands for all."""
    cells: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """By table, row and column."""
    warnings: list[str] = field(default_factory=list)

    def add(self, table: str, row: str, column: str = "count", count: int = 1) -> None:
        self.cells[table, row, column] += count

    def _table(
        self, name: str, title: str, rows: Sequence[str], columns: Sequence[str] = ("count",)
    ) -> Table:
        """`rows` are shown even with no count. The others follow, the largest first."""
        others = {row for (table, row, _), count in self.cells.items() if table == name and count}
        cells = {row: [self.cells[name, row, each] for each in columns] for row in (*rows, *others)}
        others -= set(rows)
        order = [*rows, *sorted(others, key=lambda row: (row == NO_RULE, [-n for n in cells[row]], row))]
        return Table(name, title, columns, {row: cells[row] for row in order})

    def tables(self) -> list[Table]:
        found = [
            self._table("comments", "Comments", ["checked", "held", "removed", "confirmed", "restored"]),
            self._table("rule", "By rule", [], ["removed", "held", "confirmed"]),
            self._table("decided_by", "By who decided", _DECIDERS, ["removed", "held", "allowed"]),
            self._table("appeals", "Appeals", ["received", "granted", "refused", "withdrawn", "waiting"]),
            self._table("reports", "Users' reports", ["received", "led to a removal", "dismissed"]),
        ]
        return [table for table in found if table.rows]

    @property
    def scope(self) -> str:
        whose = "" if self.community is None else f", in {self.community or 'the unnamed community'}"
        return f"From {self.period.first} to {self.period.last}, both days included (UTC){whose}"

    def lines(self) -> list[str]:
        lines = [self.scope]
        for table in self.tables():
            rows = [(table.title, *table.columns)]
            for name, counts in table.rows.items():
                printable = "".join(each if each.isprintable() else " " for each in name)
                rows.append((f"  {printable}", *(f"{count:,}" for count in counts)))
            width = max(24, *(len(row[0]) for row in rows))
            lines += ["", *(row[0].ljust(width) + "".join(f"{n:>11}" for n in row[1:]) for row in rows)]
        return lines + [line for warning in self.warnings for line in ("", warning)]

    def page(self) -> str:
        """Return one HTML file that needs no other, and runs no script."""
        parts = [f"<h1>Transparency report</h1>\n<p>{escape(self.scope)}</p>"]
        parts += [f'<p class="warning">{escape(each)}</p>' for each in self.warnings]
        for table in self.tables():
            heads = "".join(f'<th scope="col">{each.capitalize()}</th>' for each in table.columns)
            parts.append(f'<h2>{escape(table.title)}</h2>\n<table id="{table.name}">')
            parts.append(f"<thead><tr><th></th>{heads}</tr></thead>")
            parts += [*(_html_row(table, name) for name in table.rows), "</table>"]
        parts.append(
            "<footer>Each step counts on the day on which it was taken, so a comment that was held and then "
            "removed counts as both. A decision that was undone within the period does not count.</footer>"
        )
        head = [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
            """style-src 'unsafe-inline'">""",
            f"<title>Transparency report, {self.period.first} to {self.period.last}</title>",
            f"<style>{_STYLE}</style>",
        ]
        return "\n".join([*head, *parts, "</html>\n"])

    def write(self, path: Path) -> None:
        if path.suffix.lower() in (".html", ".htm"):
            with atomic(path) as draft:
                draft.write_text(self.page(), encoding="utf-8")
            return
        # A file that is passed on must itself say that it is not the whole story.
        period = [str(self.period.first), str(self.period.last), "no" if self.warnings else "yes"]
        with write_csv(path) as writer:
            writer.write(["from", "to", "complete", "table", "name", "measure", "count"])
            for table in self.tables():
                for name, counts in table.rows.items():
                    for column, count in zip(table.columns, counts, strict=True):
                        writer.write([*period, table.name, name, column, str(count)])


class _Counter:
    def __init__(self, connection: Connection, counts: Counts, statements: TextIO | None) -> None:
        self._connection, self._counts, self._statements = connection, counts, statements
        self._start, self._end = counts.period.bounds
        self._own: list[ColumnElement[bool]] = [_c.action != TO_LABEL]
        if counts.community is not None:
            self._own.append(_c.community == counts.community)
        self._rules: Callable[[str], PastRules] = cache(partial(PastRules, connection))
        self._appeals = defaultdict[tuple[str, str], list[Appeal]](list)

    def _within(self, time: float | None) -> bool:
        return time is not None and self._start <= time < self._end

    def _add(self, community: str, ruling: Ruling, count: int = 1) -> None:
        measure, add = _MEASURES[ruling.action], partial(self._counts.add, count=count)
        # A rule that was renamed within the period is one row.
        rule = self._rules(community).cite(ruling.rule, self._end).name or NO_RULE
        if ruling.answers_reports:
            add("reports", "led to a removal" if ruling.removes else "dismissed")
        if ruling.previous == "remove" == ruling.action:
            # A precedent's copy changes with its rule, and nobody has looked at it.
            if ruling.by in PEOPLE:
                add("comments", "confirmed")
                add("rule", rule, "confirmed")
            return
        if ruling.previous == "remove" and ruling.action == "allow":
            add("comments", "restored")
        add("decided_by", ruling.by, measure)
        if ruling.action != "allow":
            add("comments", measure)
            add("rule", rule, measure)

    def _state(self, row: Row[Any], removal: Ruling) -> None:
        if self._statements:
            found = for_the_database(
                row, removal, self._rules(row.community).cite(removal.rule, removal.time)
            )
            self._statements.write(json.dumps(found) + "\n")

    def _arrivals(self) -> None:
        came = *self._own, _c.time >= self._start, _c.time < self._end, _c.reason.is_distinct_from(UNSCORED)
        kinds: Select[Any] = select(*_VERDICT).add_columns(
            func.min(_c.time).label("time"), func.count().label("size")
        )
        for kind in self._connection.execute(kinds.where(*came).group_by(*_VERDICT)).all():
            self._counts.add("comments", "checked", count=kind.size)
            self._add(kind.community, on_arrival(kind), kind.size)
        if self._statements:
            removed = _ITEM.where(*came, func.coalesce(_c.first_action, _c.action) == "remove").order_by(
                _c.seq
            )
            for row in self._connection.execute(removed.execution_options(yield_per=CHUNK)):
                self._state(row, on_arrival(row))

    def _histories(self) -> Iterator[tuple[Row[Any], list[Event]]]:
        """Yield the items that something happened to, and those that an earlier appeal may be waiting on."""
        touched = select(events.c.item).where(
            events.c.time < self._end, (events.c.time >= self._start) | (events.c.kind == "appeal")
        )
        query = _ITEM.where(_c.seq.in_(touched), *self._own).order_by(_c.seq)
        for rows in chunks(self._connection.execute(query.execution_options(yield_per=CHUNK))):
            found = histories(self._connection, [row.seq for row in rows])
            for row in rows:
                yield row, [each for each in found[row.seq] if each.time.timestamp() < self._end]

    def _steps(self, row: Row[Any], history: list[Event]) -> None:
        for ruling in rulings(on_arrival(row), history)[1:]:
            if self._within(ruling.time):
                self._add(row.community, ruling)
                if ruling.removes:
                    self._state(row, ruling)
        earlier = [each for each in history if each.time.timestamp() < self._start]
        standing = standing_decisions(history)
        self._counts.add(
            "comments", "undone", count=sum(each not in standing for each in standing_decisions(earlier))
        )
        reports = [each for each in history[len(earlier) :] if each.kind == "report" and each.by != CARRIED]
        self._counts.add("reports", "received", count=len(reports))

    def _note_appeals(self, row: Row[Any], history: list[Event]) -> None:
        appeals = appeals_in(history)
        if appeals and appeals[-1].closed is None and row.edited:
            same = _c.caller_id == row.caller_id, _c.community == row.community, _c.editable
            later = select(func.min(_c.time)).where(*same, _c.time >= appeals[-1].opened)
            edited = self._connection.scalar(later) or appeals[-1].opened
            if edited < self._end:
                appeals[-1] = Appeal(appeals[-1].opened, edited, "withdrawn")
        if appeals:
            self._appeals[row.community, row.caller_id if row.editable else row.id] += appeals

    def _count_appeals(self, of_texts: list[Appeal]) -> None:
        """One appeal may be on several texts of its comment: at once, or after an edit."""
        appeals = list[Appeal]()
        for appeal in sorted(of_texts, key=lambda each: each.opened):
            last = appeals[-1] if appeals else None
            slack = _CARRYING_SECONDS if last and last.outcome == "withdrawn" else 0
            if last and appeal.opened <= (last.closed or self._end) + slack:
                final = max(last, appeal, key=lambda each: each.closed or self._end)
                appeals[-1] = final._replace(opened=last.opened)
            else:
                appeals.append(appeal)
        for appeal in appeals:
            self._counts.add("appeals", "received", count=self._within(appeal.opened))
            self._counts.add(
                "appeals", appeal.outcome, count=not appeal.closed or self._within(appeal.closed)
            )

    def run(self) -> None:
        self._arrivals()
        for row, history in self._histories():
            self._steps(row, history)
            self._note_appeals(row, history)
        for appeals in self._appeals.values():
            self._count_appeals(appeals)


def _warnings(connection: Connection, period: Period, community: str | None) -> list[str]:
    (start, end), table, found = period.bounds, schema.communities.c, []
    own = [] if community is None else [table.name == community]
    expired = connection.scalar(select(func.max(table.expired_until)).where(*own))
    if expired and expired > start:
        day = datetime.fromtimestamp(expired, UTC).date()
        found.append(
            f"The counts up to {day} may be too low: comments were deleted after their retention period."
        )
    if end > time.time():
        found.append("The period is not over, so its counts may still change.")
    return found


def _check_community(connection: Connection, community: str) -> None:
    """A misspelled name would give a report of nothing but zeros."""
    known = {*connection.scalars(select(schema.communities.c.name))}
    if community not in known and not connection.scalar(
        select(_c.seq).where(_c.community == community).limit(1)
    ):
        names = ", ".join(map(quoted, sorted(known))) or "none"
        raise ModsiftError(f"--community: The queue has no community {quoted(community)}. It has {names}.")


def check_outputs(reports: Sequence[Path], statements: Path | None) -> None:
    for path in reports:
        if path.suffix.lower() not in (".html", ".htm", ".csv", ".tsv") or path.is_dir():
            raise ModsiftError(
                f"Cannot write the report to {path}. Give a file name that ends in .html or .csv."
            )
    if statements and (statements.suffix.lower() not in (".jsonl", ".ndjson") or statements.is_dir()):
        raise ModsiftError(f"Cannot write statements to {statements}. Give a file name that ends in .jsonl.")


def count(
    database: Database, period: Period, community: str | None = None, statements: Path | None = None
) -> Counts:
    """Count a period. `statements` gets a line for each removal, in the form of the EU's database."""
    counts = Counts(period, community)
    with database.reading() as connection, ExitStack() as stack:
        if community is not None:
            _check_community(connection, community)
        file = None
        if statements:
            file = stack.enter_context(stack.enter_context(atomic(statements)).open("w", encoding="utf-8"))
        _Counter(connection, counts, file).run()
        counts.warnings = _warnings(connection, period, community)
    return counts
