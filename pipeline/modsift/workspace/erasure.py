"""Which rows an erasure covers, in every dataset of the workspace."""

from dataclasses import dataclass, field
from pathlib import Path

from modsift.config.errors import ModsiftError, quoted
from modsift.config.params import Params
from modsift.datasets.assemble import id_mark, text_mark
from modsift.datasets.split import text_key
from modsift.datasets.table import FILE, Table


@dataclass(frozen=True)
class Erasure:
    rows: int = 0
    marks: set[str] = field(default_factory=set)
    """For the dataset's `ingest.erased`."""


def plan(
    params: Params, dataset: str, ids: list[str], texts: list[str], groups: list[str]
) -> dict[str, Erasure]:
    """Return the named rows and the near-copies of their texts, for each dataset that holds one."""
    # A dataset that was removed from params.yaml has left its outputs behind.
    tables = {
        path.parent.name: Table.load(path.parent).frame
        for path in Path("data/ingested").glob(f"[!.]*/{FILE}")
    }
    earlier, own = set(params.dataset(dataset).ingest.erased), tables.get(dataset)
    marks, keys = {*map(id_mark, ids), *map(text_mark, texts)}, set(map(text_key, texts))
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
        elif mark not in earlier:
            raise ModsiftError(
                f"No row that {dataset} has ingested has the {column} {quoted(value)}. "
                "If it is new, run `dvc repro` "
                "first. If it has left the source, delete the stored versions with: "
                f"modsift erase {dataset} --gone"
            )
    erasures = {dataset: Erasure(0, marks)}
    for name, frame in tables.items():
        if len(rows := frame[frame["key"].isin(keys)]):
            # An id keeps out a later edit of the text.
            found_marks = {*map(text_mark, rows["text"]), *map(id_mark, rows["id"].dropna())}
            erasures[name] = Erasure(len(rows), found_marks | (marks if name == dataset else set()))
    return erasures
