"""Erasing comments from a dataset, and from whatever else in the workspace holds their words."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow.compute as pc

from modsift.core.errors import ModsiftError, needs_extra, quoted
from modsift.data import decided, table
from modsift.data.erasure import marks
from modsift.data.erasure.marks import Holdings, Search, comment_marks
from modsift.data.erasure.traces import Request, Written, describe_alike, is_distinctive, spaced
from modsift.data.records import read_rows, resolve_contexts, rows_of
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.source import Sheets, open_source
from modsift.data.store import RowStore
from modsift.workspace.editing import editing
from modsift.workspace.layout import KINDS, Layout
from modsift.workspace.params import Params
from modsift.workspace.runner.owed import read_debts
from modsift.workspace.runner.purge import made_from, purge
from modsift.workspace.upgrade import current_params

if TYPE_CHECKING:
    from modsift.queue.erasure import QueueErasure

_FIELDS = ["text", "id", "group", "context"]


def holders(params: Params) -> list[str]:
    """Return the datasets, and those that were removed from params.yaml and have left their rows behind."""
    left = [
        *Path("data/ingested").glob(f"[!.]*/{table.FILE}"),
        *Path("data/decided").glob(f"[!.]*/{decided.FILE}"),
    ]
    return list(dict.fromkeys([*params.datasets, *sorted(path.parent.name for path in left)]))


def _source_rows(settings: IngestSettings) -> RowStore | None:
    """The source has what the table lacks: earlier texts of an edited comment, and rows that are new."""
    if not (settings.source and settings.columns):
        return None
    with suppress(ModsiftError, OSError):  # the caller says so, if there is no table either
        rows = RowStore(read_rows(settings))
        if settings.columns.context:
            resolve_contexts(rows)
        return rows
    return None


def has_authors(settings: IngestSettings) -> bool:
    return bool(settings.format or (settings.columns and settings.columns.group))


def written_by(settings: IngestSettings, authors: Collection[str]) -> set[Written]:
    """Return these authors' comments in a platform's export, whose groups may be its threads."""
    found = set[Written]()
    if not (authors and settings.format and settings.source and settings.columns):
        return found
    source = open_source(settings.source, settings.columns.names, settings.reading)
    with suppress(ModsiftError, OSError), source as sheets:
        for name, sheet in sheets.items():
            columns = settings.columns.model_copy(update={"group": sheet.roles and sheet.roles.author})
            rows = rows_of(Sheets({name: sheet}), settings.model_copy(update={"columns": columns}))
            found |= {Written(row.id, row.group, row.text) for row in rows if row.group in authors}
    return found


def _table_rows(folder: Path, beside: RowStore) -> RowStore:
    """Return the rows that are not `beside` too. A borrowed row goes when its lender's does."""
    frame = table.Table.load(folder).frame
    cells = frame.loc[~frame["borrowed"], [*_FIELDS, "file"]].itertuples(index=False, name=None)
    values = ([each if isinstance(each, str) else None for each in row] for row in cells)
    rows = RowStore(
        Row(0, text or "", None, id=id, group=group, context=context, file=file)
        for text, id, group, context, file in values
    )
    ours, theirs = rows.arrow(), beside.arrow()
    is_known = [
        pc.is_in(ours[name], theirs[name].combine_chunks()).to_numpy() | ~rows.given(name) for name in _FIELDS
    ]
    rows.keep(~np.all(is_known, axis=0) | rows.among("file", [decided.ORIGIN]))
    return rows


def held_rows(params: Params, name: str) -> tuple[RowStore, bool]:
    """Return a dataset's rows from wherever they are, and whether they include those of its source."""
    layout, dataset = Layout(name), params.datasets.get(name)
    source = _source_rows(dataset.ingest) if dataset else None
    rows, has_table = source or RowStore(), (layout.data("ingested") / table.FILE).is_file()
    if has_table:
        rows.extend(_table_rows(layout.data("ingested"), rows))
    if (layout.data("decided") / decided.FILE).is_file():
        rows.extend(
            Row(0, each.text, None, id=each.id, context=each.parent, file=decided.ORIGIN)
            for each in decided.read_decided(layout.data("decided"))
        )
    return rows, has_table or source is not None or not (dataset and dataset.ingest.source)


class _Plan(NamedTuple):
    """All that an erasure has found, before it changes anything."""

    request: Request
    queues: list["QueueErasure"]
    marks: dict[str, set[str]]
    holders: list[str]
    """The datasets that hold the words."""
    lines: list[str]


def _queues(
    params: Params, dataset: str, given: str | None, community: str | None
) -> tuple[list["QueueErasure"], set[str]]:
    """Return every queue, and the datasets that read the same community of one as this dataset does."""
    urls = {name: each.ingest.queue for name, each in params.datasets.items() if each.ingest.queue}
    if not (urls or given):
        return [], {dataset}
    with needs_extra("queue", "The review queue"):
        from modsift.queue.erasure import QueueErasure, communities_read
        from modsift.workspace.queues import stored_url

    def read_by(name: str, url: str) -> list[str]:
        return communities_read(url, name, params.datasets[name].ingest.community)

    if given:  # it may have the password that params.yaml lacks
        urls = {name: given if url == stored_url(given) else url for name, url in urls.items()}
    scopes = {url: list[str]() for url in urls.values()}
    for url in filter(None, [urls.get(dataset), given]):
        scopes[url] = [community] if url == given and community is not None else read_by(dataset, url)
    sharing = {name for name, url in urls.items() if set(scopes[url]) & set(read_by(name, url))}
    return [QueueErasure(url, communities) for url, communities in scopes.items()], {dataset, *sharing}


def _check_found(params: Params, dataset: str, request: Request, found: set[str]) -> None:
    """An erasure that is repeated, in another clone or after a fault, may find only its marks."""
    earlier = marks.Marks(params.dataset(dataset).ingest.erased)
    missing = [
        *(("id", id) for id in request.ids if earlier.keeps(id, None, "")),
        *(("group", group) for group in request.authors if earlier.keeps(None, group, "")),
        *(("text", text) for text in request.texts if not earlier.has_text(text)),
    ]
    for kind, value in missing:
        if value not in found:
            raise ModsiftError(
                f"No row of {dataset} has the {kind} {quoted(value)}, so nothing was erased. "
                "If it is new, run `modsift run` first. If it has left the source, delete the stored "
                f"versions with: modsift erase {dataset} --gone"
            )


def _describe(name: str, held: Holdings) -> list[str]:
    lines = []
    if held.comments or held.replies:
        count = len({each.id or each for each in held.comments})
        lines.append(f"{name} has {count:,} such comments, and {len(held.replies):,} replies to them.")
    if held.alike:
        lines.append(describe_alike(name, len(held.alike)))
    return lines


def _marks_for_unseen(request: Request) -> set[str]:
    distinctive = [each._replace(id=None) for each in request.comments if is_distinctive(each.text)]
    return set(map(marks.copy_mark, request.texts)).union(
        *(comment_marks(each, False) for each in distinctive)
    )


def _plan(params: Params, dataset: str, request: Request, queue: str | None, community: str | None) -> _Plan:
    queues, sharing = _queues(params, dataset, queue, community)
    settings = params.dataset(dataset).ingest
    source = settings.source
    own_rows = held_rows(params, dataset)
    own = Search(own_rows[0], shares_export=True, shares_queue=True)
    # The export may know texts that the queue did not keep, and the queue authors that the export lacks.
    request = request.knowing(written_by(settings, request.authors))
    request = request.knowing(own.comments(request))
    for each in queues:
        guesses = filter(None, chain(own.rows.values("text"), own.rows.values("context")))
        request = request.knowing(each.find(request, guesses).comments)
    request = request.knowing(own.comments(request))
    queued = [each.find(request) for each in queues]
    names = {name for each in request.comments for name in (each.id, each.author) if name}
    names = names.union(*(each.names for each in queued))
    shared = {spaced(text) for each in queued for text in each.alike}
    plan = _Plan(request, queues, {}, [dataset], [])
    for name in holders(params):
        rows, is_whole = own_rows if name == dataset else held_rows(params, name)
        same_source = (
            bool(source) and name in params.datasets and params.datasets[name].ingest.source == source
        )
        held = Search(rows, name == dataset or same_source, name in sharing).holdings(request, shared)
        names |= held.texts
        plan.lines.extend(_describe(name, held))
        if name == dataset or held.comments or held.replies:
            plan.marks[name] = held.marks
            plan.holders.append(name)
        if not is_whole:
            plan.marks.setdefault(name, set()).update(
                held.marks if same_source else _marks_for_unseen(request)
            )
            plan.lines.append(f"The source of {name} could not be searched. Repeat this after `modsift run`.")
    _check_found(params, dataset, request, names)
    if request.authors and source and not has_authors(settings):
        plan.lines.append(
            f"The source of {dataset} is read without its authors, so --group finds only the rows that the "
            "queue knows. Give the ids of any others with --id."
        )
    if queued:
        from modsift.queue import erasure as messages

        plan.lines.extend(line for each in queued for line in messages.describe(each))
        plan.lines.extend([messages.NO_AUTHOR] if request.authors else [])
    return plan


def _readings(params: Params) -> Iterable[tuple[str, str]]:
    """Yield a path that a stage reads and one that it writes, wherever words pass between two datasets."""
    for lender, borrower in params.loans.values():
        yield Layout(lender).data("validated").as_posix(), Layout(borrower).data("lent").as_posix()
    for run in params.runs.values():
        for path in run.settings.own_files():
            yield path, run.trained.as_posix()


def _store_marks(found: Mapping[str, set[str]]) -> None:
    with editing() as document:
        for name, new in found.items():
            if name in document["datasets"]:
                holder, key = document["datasets"][name]["ingest"], "erased"
            else:
                holder, key = document["erased"], name
            if new:
                holder[key] = sorted(new.union(holder.get(key, [])))


def erase(
    dataset: str,
    request: Request,
    gone: bool,
    confirm: Callable[[str], object],
    queue: str | None = None,
    community: str | None = None,
) -> list[str]:
    """Keep comments out from now on, and delete every stored version of what was made from them."""
    params = current_params()
    if gone == bool(request.ids or request.texts or request.authors):
        raise ModsiftError("Name the rows with --id, --text or --group, or else give --gone alone.")
    if community is not None and not queue:
        raise ModsiftError("--community chooses among a queue's items, so it needs --queue.")
    # A removed dataset is known by what it left behind.
    left = {path.name for kind in KINDS for path in Path("data", kind).glob("*")}
    if not (
        gone and dataset in left.union(params.erased, *(debt.datasets for debt in read_debts().values()))
    ):
        params.dataset(dataset)
    plan = (
        _Plan(request, [], {}, [dataset], []) if gone else _plan(params, dataset, request, queue, community)
    )
    datasets = made_from(plan.holders, _readings(params))
    lines = plan.lines + [
        f"{name} has learned from what is erased." for name in datasets if name not in plan.holders
    ]
    names = ", ".join(datasets)
    question = (
        f"Delete every stored version of the data, models and reports of {names}, here and on the remotes?"
    )
    confirm("\n".join([*lines, question]))
    _store_marks(plan.marks)
    try:
        for each in plan.queues:
            each.apply(plan.request)
    finally:  # a second try could not find what the queue has forgotten by then
        deleted = purge(datasets)
    return [
        *lines,
        *(f"Deleted {files:,} files from {store}." for store, files in deleted.items()),
        f"Deleted the outputs of {names}. Next: modsift run, and commit params.yaml and dvc.lock.",
        "Left to you: the source itself, sheets, scored files and others of your own, other clones, and the "
        "registry, whose versions keep words that several comments had. An older modsift kept rarer ones.",
    ]
