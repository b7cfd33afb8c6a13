"""The hashes in `ingest.erased`, and what each keeps out of a dataset."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from modsift.data.decided import Decided
from modsift.data.erasure.traces import Span, Traces, borrowed_texts, cut, spaced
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
    """Keeps out a text's near-copies too. Only earlier releases wrote it."""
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
