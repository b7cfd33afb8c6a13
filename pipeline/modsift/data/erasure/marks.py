"""The hashes in `ingest.erased`: which of them a dataset gets, and what each keeps out of it."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from modsift.data.decided import ORIGIN, Decided
from modsift.data.erasure.traces import (
    Request,
    Span,
    Traces,
    Written,
    borrowed_texts,
    cut,
    is_distinctive,
    may_be,
    spaced,
)
from modsift.data.rows import Row
from modsift.data.split import text_key
from modsift.data.store import RowStore

PORTABLE = ("text-", "copy-", "row-", "cut-")
"""The marks that mean the same in any dataset. An id or an author is one community's."""
_CUT = re.compile(r"(cut-\w+)-(\d+)-(\d+)")


def _mark(kind: str, value: str) -> str:
    return f"{kind}-{hashlib.blake2b(value.encode(), digest_size=8).hexdigest()}"


def id_mark(id: str) -> str:
    return _mark("id", id)


def group_mark(group: str) -> str:
    return _mark("group", group)


def copy_mark(text: str) -> str:
    """Keeps out every row with this text, whoever wrote it."""
    return _mark("copy", spaced(text))


def row_mark(id: str | None, group: str | None, text: str) -> str:
    """Keeps out one text of one comment, and leaves the same words by others."""
    return _mark("row", json.dumps([id or group, spaced(text)]))


def parent_mark(text: str) -> str:
    """Keeps a text out only where it is another row's context or quote."""
    return _mark("parent", spaced(text))


def cut_mark(text: str, span: Span) -> str:
    """Keeps a quote out of a reply, when the source no longer has the comment that it quotes."""
    return f"{_mark('cut', text)}-{span[0]}-{span[1]}"


def near_copy_mark(text: str) -> str:
    """Keeps out a text's near-copies too. No erasure writes it now, and a hash cannot be migrated."""
    return f"text-{text_key(text)}"


class Marks:
    """One dataset's marks, applied to its rows: first `leave_out` and `left_of`, then `remove_traces`."""

    def __init__(self, marks: Iterable[str]) -> None:
        self._marks = set(marks)
        self._kinds = {mark.partition("-")[0] for mark in self._marks}
        self._cuts = defaultdict[str, list[Span]](list)
        for found in filter(None, map(_CUT.fullmatch, self._marks)):
            self._cuts[found[1]].append((int(found[2]), int(found[3])))
        self._met = set[str]()

    def has_text(self, text: str) -> bool:
        if "copy" in self._kinds and copy_mark(text) in self._marks:
            return True
        return "text" in self._kinds and near_copy_mark(text) in self._marks

    def keeps(self, id: str | None, group: str | None, text: str) -> bool:
        """Return whether a row stays. The text of one that does not is noted, for `remove_traces`."""
        if not self._marks:
            return True
        is_erased = (
            (id and id_mark(id) in self._marks)
            or (group and group_mark(group) in self._marks)
            or row_mark(id, group, text) in self._marks
            or self.has_text(text)
        )
        if is_erased:
            self._met.add(text)
        return not is_erased

    def leave_out(self, rows: RowStore) -> None:
        if self._marks:
            kept = (self.keeps(row.id, row.group, row.text) for row in rows.read("id", "group", "text"))
            rows.keep(np.fromiter(kept, bool))

    def left_of(self, decided: Iterable[Decided]) -> list[Decided]:
        return [each for each in decided if self.keeps(each.id, None, each.text)]

    def remove_traces(self, rows: RowStore) -> None:
        """Empty the contexts that were erased, and cut out quotes. A reply keeps its key and its split."""
        if not self._marks:
            return
        for row in rows.read("text", "context"):
            for text in borrowed_texts(row.text, row.context):
                if parent_mark(text) in self._marks or self.has_text(text):
                    self._met.add(text)
        traces = Traces(self._met)

        def without_quotes(text: str, parent: str | None = None) -> str:
            spans = traces.quotes(text, parent)
            # A later erasure may have seen only what an earlier one left of the reply.
            for _ in range(len(self._cuts) + 1):
                spans += self._cuts.get(_mark("cut", text), [])
                if not spans:
                    break
                text, spans = cut(text, spans), []
            return text

        rows.assign("text", map(without_quotes, rows.values("text"), rows.values("context")))
        contexts = (None if traces.include(each) else each for each in rows.values("context"))
        rows.assign("context", (each and without_quotes(each) for each in contexts))


@dataclass
class Holdings:
    """What one dataset holds of a request."""

    comments: set[Written] = field(default_factory=set)
    replies: set[Written] = field(default_factory=set)
    """Other people's, with the text as their context or in a quote."""
    alike: set[Written] = field(default_factory=set)
    """Other people's copies and near-copies, which stay."""
    texts: set[str] = field(default_factory=set)
    """Those of the request that were found."""
    marks: set[str] = field(default_factory=set)


def _written(row: Row) -> Written:
    return Written(row.id or None, row.group, row.text)


class Search:
    """A dataset's rows. `shares_export` and `shares_queue` say which of them are of the request's community.

    Any other export may be that community's too, so a distinctive text counts wherever an export has it.
    """

    def __init__(self, rows: RowStore, shares_export: bool, shares_queue: bool) -> None:
        self.rows, self._shares_export, self._shares_queue = rows, shares_export, shares_queue

    def _read(self) -> Iterator[Row]:
        return self.rows.read("id", "group", "text", "context")

    def _is_own(self, row: Row) -> bool:
        return self._shares_queue if row.file == ORIGIN else self._shares_export

    def comments(self, request: Request) -> set[Written]:
        """Return every text of the comments that the request names by id or author."""
        ids, authors = request.all_ids, set(request.authors)
        found, copies = set[Written](), defaultdict[str, set[Written]](set)
        known = {spaced(each.text) for each in request.comments}
        for row in self._read():
            if self._is_own(row) and (row.id in ids or row.group in authors):
                found.add(_written(row))
            elif row.file != ORIGIN and spaced(row.text) in known:
                copies[spaced(row.text)].add(_written(row))
        present = {(each.id, spaced(each.text)) for each in found}
        for comment in request.comments:
            if (comment.id, spaced(comment.text)) not in present:
                found |= self._under_other_names(comment, copies[spaced(comment.text)])
        taken = {each.id for each in found if each.id} - ids
        return found | {_written(row) for row in self._read() if row.id in taken and row.file != ORIGIN}

    def _under_other_names(self, comment: Written, copies: set[Written]) -> set[Written]:
        if self._shares_export and copies == {Written(None, None, each.text) for each in copies}:
            in_export = ~self.rows.among("file", [ORIGIN])
            rows = in_export & self.rows.among("text", [each.text for each in copies])
            if rows.sum() == 1:  # even a short text is this comment, if no other row has it
                return copies
        same_id = {each for each in copies if each.id and each.id == comment.id}
        if same_id and is_distinctive(comment.text):
            return same_id
        return {each for each in copies if may_be(comment, each.author)}

    def holdings(self, request: Request, is_shared: Collection[str] = ()) -> Holdings:
        """`is_shared` are the texts that other people have written too, as `spaced` gives them."""
        found = Holdings(self.comments(request))
        named = set(map(spaced, request.texts))
        texts = {each.text for each in (*request.comments, *found.comments)}
        keys = set(map(text_key, [*texts, *named]))
        own, in_exports = Traces([*texts, *named]), Traces([*filter(is_distinctive, texts), *named])
        in_queues, held = Traces(named), list[Row]()
        for row in self._read():
            written = _written(row)
            if written in found.comments or spaced(row.text) in named:
                found.comments.add(written)
                held.append(row)
                continue
            elsewhere = in_queues if row.file == ORIGIN else in_exports
            traces = own if self._is_own(row) else elsewhere
            if left := _trace_marks(row, traces):
                found.replies.add(written)
                found.marks |= left
                held.append(row)
            elif text_key(row.text) in keys:
                found.alike.add(written)
        shared = {*is_shared, *(spaced(each.text) for each in found.alike)}
        for each in {*found.comments, *(request.comments if self._shares_export else ())}:
            found.marks |= comment_marks(each, spaced(each.text) in shared)
        if self._shares_export:
            found.marks |= {*map(id_mark, request.ids), *map(group_mark, request.authors)}
        for text in request.texts:
            found.marks.add(copy_mark(text))
            traces = Traces([text])
            if any(traces.include(row.text) or _trace_marks(row, traces) for row in held):
                found.texts.add(text)
        return found


def _trace_marks(row: Row, traces: Traces) -> set[str]:
    found = {cut_mark(row.text, span) for span in traces.quotes(row.text, row.context)}
    if row.context and traces.include(row.context):
        found.add(parent_mark(row.context))
    elif row.context:
        found |= {cut_mark(row.context, span) for span in traces.quotes(row.context)}
    return found


def comment_marks(comment: Written, is_shared: bool) -> set[str]:
    """An id keeps out a later edit, and a text an export that numbers its rows anew."""
    found = {id_mark(comment.id)} if comment.id else set()
    if comment.text.strip():
        found.add(parent_mark(comment.text))
        if is_distinctive(comment.text) and not is_shared:
            found.add(copy_mark(comment.text))
        else:
            found.add(row_mark(*comment))
    return found
