"""Erasing rows, in every dataset of the workspace."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError, needs_extra, quoted
from modsift.data.assemble import id_mark, text_mark
from modsift.data.split import text_key
from modsift.data.table import FILE, Table
from modsift.workspace.editing import editing
from modsift.workspace.layout import KINDS, POLICIES, Layout
from modsift.workspace.params import Params, load_params
from modsift.workspace.runner.owed import read_debts
from modsift.workspace.runner.purge import purge

if TYPE_CHECKING:
    from modsift.queue.erasure import QueueErasure


@dataclass(frozen=True)
class Erasure:
    rows: int = 0
    marks: set[str] = field(default_factory=set)
    """For the dataset's `ingest.erased`."""


def _in_queues(urls: list[str], ids: list[str], keys: set[str], authors: list[str]) -> list["QueueErasure"]:
    if not urls:
        return []
    with needs_extra("queue", "The review queue"):
        from modsift.queue.erasure import QueueErasure
    return [QueueErasure.find(url, ids, keys, authors) for url in urls]


def _rows_to_erase(
    params: Params,
    dataset: str,
    ids: list[str],
    texts: list[str],
    groups: list[str],
    queued: list["QueueErasure"],
) -> dict[str, Erasure]:
    """Return the named rows and the near-copies of their texts, for each dataset that holds one."""
    # A dataset that was removed from params.yaml has left its outputs behind.
    tables = {
        path.parent.name: Table.load(path.parent).frame
        for path in Path("data/ingested").glob(f"[!.]*/{FILE}")
    }
    earlier, own = set(params.dataset(dataset).ingest.erased), tables.get(dataset)
    marks, keys = {*map(id_mark, ids), *map(text_mark, texts)}, set(map(text_key, texts))
    in_queue = {name for each in queued for name in (*each.found.names, *each.found.keys)}
    keys = keys.union(*(each.found.keys for each in queued))
    wanted = [("id", each, id_mark(each)) for each in ids] + [("group", each, "") for each in groups]
    for column, value, mark in wanted + [("text", each, text_mark(each)) for each in texts]:
        found = (
            None
            if own is None
            else own[own["key"] == text_key(value) if column == "text" else own[column] == value]
        )
        if found is not None and len(found):
            keys |= set(found["key"])
        # An erasure that is repeated, in another clone or after a fault, may find no row.
        elif (text_key(value) if column == "text" else value) in in_queue:
            continue
        elif mark not in earlier and (own is None or mark not in map(text_mark, own["context"].dropna())):
            raise ModsiftError(
                f"No row that {dataset} has ingested has the {column} {quoted(value)}. "
                "If it is new, run `modsift run` "
                "first. If it has left the source, delete the stored versions with: "
                f"modsift erase {dataset} --gone"
            )
    erasures = {dataset: Erasure(0, marks)}
    for name, frame in tables.items():
        # A text may also stand beside a reply to it, as that row's context.
        if quoting := set(map(text_mark, frame["context"].dropna())) & {f"text-{key}" for key in keys}:
            erasures[name] = Erasure(0, quoting | (marks if name == dataset else set()))
        if len(rows := frame[frame["key"].isin(keys)]):
            # An id keeps out a later edit of the text.
            found_marks = {*map(text_mark, rows["text"]), *map(id_mark, rows["id"].dropna())}
            erasures[name] = Erasure(len(rows), found_marks | erasures.get(name, Erasure()).marks)
    return erasures


def erase(
    dataset: str,
    ids: list[str],
    texts: list[str],
    groups: list[str],
    gone: bool,
    confirm: Callable[[str], object],
    queue: str | None = None,
) -> list[str]:
    """Keep rows out from now on, and delete every stored version of what was made from them."""
    params = load_params()
    if gone == bool(ids or texts or groups):
        raise ModsiftError("Name the rows with --id, --text or --group, or else give --gone alone.")
    # A removed dataset is known by what it left behind.
    left = {path.name for kind in KINDS for path in Path("data", kind).glob("*")}
    if not (gone and dataset in left.union(*(debt.datasets for debt in read_debts().values()))):
        params.dataset(dataset)
    erasures, queued = {dataset: Erasure()}, []
    if not gone:
        # An id or an author is one dataset's, but a text is the same in every queue.
        own = [url for url in dict.fromkeys([params.dataset(dataset).ingest.queue, queue]) if url]
        others = [url for each in params.datasets.values() if (url := each.ingest.queue) and url not in own]
        queued = _in_queues(own, ids, keys := set(map(text_key, texts)), groups)
        erasures = _rows_to_erase(params, dataset, ids, texts, groups, queued)
        marks = (mark for each in erasures.values() for mark in each.marks if mark.startswith("text-"))
        keys = keys.union(
            (mark.removeprefix("text-") for mark in marks), *(each.found.keys for each in queued)
        )
        queued = _in_queues(own, ids, keys, groups) + _in_queues(list(dict.fromkeys(others)), [], keys, [])
    # A task's vectors are in every start, and so in the policies.
    if any(Layout(name).data("tasks").is_dir() for name in erasures):
        erasures[POLICIES] = Erasure()
    names = ", ".join(erasures)
    found = [
        f"{name}: {each.rows:,} rows hold the text, or a near-copy."
        for name, each in erasures.items()
        if each.rows
    ] + [line for each in queued for line in each.describe()]
    question = (
        f"Delete every stored version of the data, models and reports of {names}, here and on the remotes?"
    )
    confirm("\n".join([*found, question]))
    with editing() as document:
        for name, erasure in erasures.items():
            if erasure.marks and name in params.datasets:
                ingest = document["datasets"][name]["ingest"]
                ingest["erased"] = sorted(erasure.marks.union(ingest.get("erased", [])))
    for each in queued:
        each.apply()
    return [
        *found,
        *(f"Deleted {files:,} files from {store}." for store, files in purge(erasures).items()),
        f"Deleted the outputs of {names}. Next: modsift run, and commit params.yaml and dvc.lock.",
        "Left to you: the source itself, sheets, scored files and others of your own, other clones, and the "
        "registry, whose versions keep words that occurred twice or more.",
    ]
