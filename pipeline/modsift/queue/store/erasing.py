"""Finding the items that are a comment or hold its words, and blanking them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, select, true, update

from modsift.data.erasure.traces import GAP, Request, Traces, Written, borrowed_texts, cut, may_be, spaced
from modsift.data.split import text_key
from modsift.queue.arrivals import MAX_ID, Comment, decision_id
from modsift.queue.records import TO_LABEL
from modsift.queue.store import precedents
from modsift.queue.store.database import Database
from modsift.queue.store.items import CHUNK, Rows, among, chunks, possible_ids
from modsift.queue.store.moderating import withdraw
from modsift.queue.store.outbox import DISCOURSE, forget_problems
from modsift.queue.store.schema import events, items, sightings
from modsift.queue.store.waves import author_key
from modsift.text.fingerprints import exact_key

_DISCOURSE = f"{DISCOURSE}:"
"""What the id of a post has before it in the queue, and not in an export."""
_c = items.c
_ITEMS = select(
    _c.seq,
    _c.id,
    _c.community,
    _c.caller_id,
    _c.editable,
    _c.erased,
    _c.action,
    _c.author,
    _c.text,
    _c.parent,
)


@dataclass
class Found:
    """What a queue holds of a request, by the `seq` of each item or event."""

    items: Rows = field(default_factory=dict)
    """The comments themselves, with one item for each of their texts."""
    replies: dict[int, dict[str, str | None]] = field(default_factory=dict)
    """The text or parent that other people's comments are left with."""
    notes: dict[int, str] = field(default_factory=dict)
    comments: set[Written] = field(default_factory=set)
    """Those named by id or author. A text that is unknown is empty."""
    names: set[str] = field(default_factory=set)
    """The ids, authors and texts of the request that were found."""
    unread: int = 0
    """How many of the texts are unknown, so that not every quote of them can be found."""
    alike: list[str] = field(default_factory=list)
    """The texts of other people's copies and near-copies, which stay."""
    sightings: set[int] = field(default_factory=set)
    """The items that have left hashes of one of the texts or authors."""


def _stream(connection: Connection, query: Select[Any]) -> Iterator[Row[Any]]:
    with connection.execute(query.execution_options(yield_per=CHUNK)) as rows:
        yield from rows


def _texts(connection: Connection, scope: ColumnElement[bool]) -> Iterator[Row[Any]]:
    return _stream(connection, _ITEMS.where(scope, _c.text.is_not(None)))


def _ids_of(row: Row[Any]) -> set[str]:
    return {row.id, row.caller_id, row.caller_id.removeprefix(_DISCOURSE)} if row.caller_id else {row.id}


def _named(connection: Connection, scope: ColumnElement[bool], request: Request) -> Rows:
    query, ids = _ITEMS.where(scope), request.all_ids
    return (
        among(connection, query, _c.id, possible_ids(ids))
        | among(
            connection, query, _c.caller_id, [each[:MAX_ID] for id in ids for each in (id, _DISCOURSE + id)]
        )
        | among(connection, query, _c.author, request.authors)
    )


def communities_of(database: Database, request: Request) -> list[str]:
    """Return the communities that have one of the ids or authors."""
    with database.reading() as connection:
        return sorted({row.community for row in _named(connection, true(), request).values()})


def _under_other_ids(connection: Connection, scope: ColumnElement[bool], comments: list[Written]) -> Rows:
    """Return the items that an export's comments are, where the two do not share their ids."""
    copies, found = {spaced(each.text): list[Row[Any]]() for each in comments}, Rows()
    for row in _texts(connection, scope) if comments else ():
        copies.get(spaced(row.text), []).append(row)
    for comment in comments:
        rows = copies[spaced(comment.text)]
        if comment.id is None:  # a row to label is then known by its key
            found |= {row.seq: row for row in rows if row.caller_id == text_key(comment.text)}
        # Of a wave of comments with one text, none can be told for this one.
        likely = [row for row in rows if row.action != TO_LABEL and may_be(comment, row.author)]
        if len(likely) == 1:
            found[likely[0].seq] = likely[0]
    return found


def _comments(connection: Connection, scope: ColumnElement[bool], request: Request) -> Rows:
    """Return the items of the comments that are named by id or author, with those of their other texts."""
    found = _named(connection, scope, request)
    ids = {name for row in found.values() for name in _ids_of(row)}
    elsewhere = [each for each in request.comments if each.text.strip() and not (each.id and each.id in ids)]
    found |= _under_other_ids(connection, scope, elsewhere)
    editable = defaultdict[str, set[str]](set)
    for row in found.values():
        if row.editable:
            editable[row.community].add(row.caller_id)
    for community, callers in editable.items():
        found |= among(
            connection, _ITEMS.where(_c.community == community, _c.editable), _c.caller_id, callers
        )
    return found


def _recover(unread: list[Row[Any]], request: Request, guesses: Iterable[str]) -> dict[int, str]:
    """Return the texts that the queue did not keep. A decision id is a hash that tests a guess."""
    whole_ids, found = {id[:MAX_ID]: id for id in request.all_ids}, dict[int, str]()
    for text in guesses if unread else ():
        for row in unread:
            guess = Comment(text, whole_ids.get(row.caller_id, row.caller_id))
            if decision_id(row.community, guess) == row.id:
                found[row.seq] = text
        unread = [row for row in unread if row.seq not in found]
        if not unread:
            break
    return found


def _read_comments(
    connection: Connection, scope: ColumnElement[bool], request: Request, guesses: Iterable[str]
) -> Found:
    found = Found(_comments(connection, scope, request))
    unread = [row for row in found.items.values() if row.text is None and row.caller_id]
    borrowed = (text for row in _texts(connection, scope) for text in borrowed_texts(row.text, row.parent))
    known = [*request.texts, *(each.text for each in request.comments)]
    recovered = _recover(unread, request, chain(known, borrowed, guesses))
    for row in found.items.values():
        text = row.text or recovered.get(row.seq, "")
        # A token may be one for all of a site's comments, and so names no row of a dataset.
        is_token = row.caller_id and not row.editable and row.action != TO_LABEL
        ids = {None} if is_token and row.caller_id not in request.ids else _ids_of(row) - {row.id} or {row.id}
        found.comments |= {Written(id, row.author, text) for id in ids}
        found.names.update(_ids_of(row), [row.author] if row.author else [])
        found.unread += not (text or row.erased)
    found.names |= {id for id in request.ids if id[:MAX_ID] in found.names}
    return found


def _read_others(
    connection: Connection,
    found: Found,
    request: Request,
    communities: Collection[str],
    scope: ColumnElement[bool],
) -> None:
    """Add the items that have one of the request's texts, and all that is left in other people's words."""
    named = {spaced(text): text for text in request.texts}
    texts = [*named, *(each.text for each in (*request.comments, *found.comments) if each.text)]
    own, anywhere, keys = Traces(texts), Traces(named), set(map(text_key, texts))
    each_named, quoting = {text: Traces([text]) for text in request.texts}, dict[str, str]()
    for row in _texts(connection, scope):
        traces = own if row.community in communities else anywhere
        if spaced(row.text) in named:
            found.items[row.seq] = row
            found.names |= {text for text in request.texts if spaced(text) == spaced(row.text)}
        if row.seq in found.items:
            continue
        text, parent = traces.without(row.text, row.parent)
        if (text, parent) != (row.text, row.parent):
            found.replies[row.seq] = {"text": text, "parent": parent}
            if text != row.text:
                quoting[row.text] = text
            left = (row.text, row.parent)
            found.names |= {name for name, one in each_named.items() if one.without(*left) != left}
        elif text_key(row.text) in keys:
            found.alike.append(row.text)
    # A short quote is known only beside its parent, which a reply to the reply lacks.
    for row in among(connection, _ITEMS.where(scope), _c.parent, quoting).values():
        if row.seq not in found.items:
            found.replies.setdefault(row.seq, {"text": row.text})["parent"] = quoting[row.parent]
    notes = select(events.c.seq, events.c.note, _c.community).join(items)
    for event in _stream(connection, notes.where(scope, events.c.note.is_not(None))):
        traces = own if event.community in communities else anywhere
        note = GAP if traces.include(event.note) else cut(event.note, traces.quotes(event.note))
        if note != event.note:
            found.notes[event.seq] = note


def _read_sightings(
    connection: Connection,
    found: Found,
    request: Request,
    communities: Collection[str],
    scope: ColumnElement[bool],
) -> None:
    """For an hour, even an allowed comment has hashes that would confirm its text and its author."""
    sought = dict[str, dict[int, str]]()
    query = select(sightings.c.seq, sightings.c.author, sightings.c.exact, _c.community).join(items)
    for row in _stream(connection, query.where(scope)) if request.texts or request.authors else ():
        if row.community not in sought:
            authors = request.authors if row.community in communities else ()
            sought[row.community] = {exact_key(row.community, text): text for text in request.texts}
            sought[row.community] |= {author_key(row.community, author): author for author in authors}
        for key in sought[row.community].keys() & {row.author, row.exact}:
            found.sightings.add(row.seq)
            found.names.add(sought[row.community][key])


def find(
    database: Database,
    request: Request,
    communities: Collection[str],
    texts_anywhere: bool = True,
    guesses: Iterable[str] = (),
) -> Found:
    """Ids and authors are those of `communities`. `guesses` are texts that an allowed comment may have."""
    scope = _c.community.in_(communities)
    with database.reading() as connection:
        found = _read_comments(connection, scope, request, guesses)
        searched = true() if texts_anywhere and request.texts else scope
        _read_others(connection, found, request, communities, searched)
        _read_sightings(connection, found, request, communities, searched)
    return found


def erase(database: Database, found: Found) -> None:
    """Take away all that the comments' authors wrote. Scores and decisions stay, so a repeat adds nothing."""
    blank = dict.fromkeys(["text", "parent", "features", "author", "trust", "age_days", "url", "explanation"])
    with database.writing() as connection:
        for seq, note in found.notes.items():
            connection.execute(update(events).where(events.c.seq == seq).values(note=note))
        for seqs in chunks(sorted(found.items)):
            withdraw(connection, seqs)
            precedents.forget(connection, seqs)
            forget_problems(connection, [found.items[seq] for seq in seqs])
            connection.execute(update(items).where(_c.seq.in_(seqs)).values(blank))
            connection.execute(update(events).where(events.c.item.in_(seqs)).values(note=None, reporter=None))
        for seq, left in found.replies.items():
            # The server explains the reply anew. Another erasure may have blanked it meanwhile.
            reply = update(items).where(_c.seq == seq, _c.text.is_not(None))
            for row in connection.execute(reply.values(**left, explanation=None).returning(items)).all():
                precedents.remember(connection, row)
        for seqs in chunks(sorted({*found.items, *found.replies, *found.sightings})):
            connection.execute(delete(sightings).where(sightings.c.seq.in_(seqs)))
    database.scrub()
