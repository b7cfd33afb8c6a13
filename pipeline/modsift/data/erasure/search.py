"""Which of a dataset's rows are some comments, or hold their words."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from modsift.data.decided import ORIGIN
from modsift.data.erasure import marks
from modsift.data.erasure.traces import Request, Traces, Written, is_distinctive, may_be, spaced
from modsift.data.rows import Row
from modsift.data.split import text_key
from modsift.data.store import RowStore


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
            rows = self.rows.among("text", [each.text for each in copies]) & ~self.rows.among(
                "file", [ORIGIN]
            )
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
            if (written := _written(row)) in found.comments or spaced(row.text) in named:
                found.comments.add(written)
                held.append(row)
                continue
            traces = own if self._is_own(row) else in_queues if row.file == ORIGIN else in_exports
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
            found.marks |= {*map(marks.id_mark, request.ids), *map(marks.group_mark, request.authors)}
        for text in request.texts:
            found.marks.add(marks.copy_mark(text))
            traces = Traces([text])
            if any(traces.include(row.text) or _trace_marks(row, traces) for row in held):
                found.texts.add(text)
        return found


def _trace_marks(row: Row, traces: Traces) -> set[str]:
    found = {marks.cut_mark(row.text, span) for span in traces.quotes(row.text, row.context)}
    if row.context and traces.include(row.context):
        found.add(marks.parent_mark(row.context))
    elif row.context:
        found |= {marks.cut_mark(row.context, span) for span in traces.quotes(row.context)}
    return found


def comment_marks(comment: Written, is_shared: bool) -> set[str]:
    """An id keeps out a later edit, and a text an export that numbers its rows anew."""
    found = {marks.id_mark(comment.id)} if comment.id else set()
    if comment.text.strip():
        found.add(marks.parent_mark(comment.text))
        if is_distinctive(comment.text) and not is_shared:
            found.add(marks.copy_mark(comment.text))
        else:
            found.add(marks.row_mark(*comment))
    return found
