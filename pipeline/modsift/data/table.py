"""The Parquet table that passes between stages."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from modsift.core.arrays import Mask
from modsift.core.files import atomic
from modsift.data.rows import Row
from modsift.data.settings import Columns
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.store import SCHEMA, RowStore, indicators

FILE = "rows.parquet"
_OF_INGEST = ["annotator", "anchor", "author", "author_name", "bot"]
"""The fields that no later stage reads."""
COLUMNS = {each.name: each.type for each in SCHEMA if each.name not in _OF_INGEST} | {
    "tokens": pa.list_(pa.string())  # null until preprocess
}
"""`Row` says what each holds. `labels` is null for an unlabelled row, and empty where no label applies."""
_SLICE_ROWS = 1 << 18
"""Rows are chosen a slice at a time, since Arrow would first copy a whole column into one piece."""


def _shared_strings(column: pa.ChunkedArray) -> list[list[str] | None]:
    """Return the lists with one object for each different token, which takes a fraction of the memory."""
    if column.null_count == len(column):
        return [None] * len(column)
    coded = pc.list_flatten(column).combine_chunks().dictionary_encode()
    tokens = coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()].tolist()
    ends = np.cumsum(pc.list_value_length(column).to_numpy()).tolist()
    return [tokens[start:end] for start, end in pairwise([0, *ends])]


def _shared_lists(column: pa.ChunkedArray) -> NDArray[np.object_]:
    """Return the lists of labels with one object for each different list."""
    coded = pc.binary_join(column, "\0").combine_chunks().dictionary_encode()
    lists: list[list[str]] = [each.split("\0") if each else [] for each in coded.dictionary.to_pylist()]
    return pd.Series([*lists, None], dtype=object).to_numpy()[coded.indices.fill_null(-1).to_numpy()]


def read_frame(table: pa.Table) -> pd.DataFrame:
    """Return a frame whose texts stay in Arrow's memory, and that has no Python object for each row."""
    lists = {
        name: _shared_strings(table[name]) if name == "tokens" else _shared_lists(table[name])
        for name in ("labels", "missing", "tokens")
        if name in table.column_names
    }
    frame = table.drop_columns(list(lists)).to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_map(kind) else None
    )
    return frame.assign(**{name: pd.Series(values, dtype=object) for name, values in lists.items()})


def _arrow(frame: pd.DataFrame, names: Sequence[str]) -> pa.Table:
    return pa.table({name: pa.array(frame[name], type=COLUMNS[name], from_pandas=True) for name in names})


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    space: LabelSpace
    about: dict[str, str] = field(default_factory=dict)
    """The source, its credit, licence and known bias, for model cards."""
    columns: Columns | None = None
    """The source's columns that were read. A catalog corpus has none."""

    @classmethod
    def from_rows(
        cls, rows: Iterable[Row], space: LabelSpace, about: dict[str, str], columns: Columns | None = None
    ) -> Self:
        stored = (rows if isinstance(rows, RowStore) else RowStore(rows)).arrow()
        frame = read_frame(stored.drop_columns(_OF_INGEST))
        return cls(frame.assign(tokens=None), space, about, columns)

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = pq.read_table(folder / FILE)
        frame, metadata = read_frame(table), table.schema.metadata
        # An erasure reads a table before the stages have run again, so it may lack a newer column.
        absent = {name: value for name, value in Row._field_defaults.items() if name in COLUMNS}
        return cls(
            frame.assign(**{name: value for name, value in absent.items() if name not in frame}),
            LabelSpace.model_validate_json(metadata[b"labels"]),
            json.loads(metadata.get(b"about", "{}")),
            Columns.model_validate_json(metadata[b"columns"]) if b"columns" in metadata else None,
        )

    def _slices(self, rows: Mask, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        frame = self.frame[list(names)]
        for start in range(0, max(len(frame), 1), _SLICE_ROWS):
            part, chosen = frame.iloc[start : start + _SLICE_ROWS], rows[start : start + _SLICE_ROWS]
            yield part if chosen.all() else part[chosen]

    def write(
        self, file: Path | pa.NativeFile, names: Sequence[str], rows: Mask, group_rows: int | None = None
    ) -> None:
        """Write some columns of some rows as Parquet, with row groups of at most `group_rows`."""
        metadata = {"labels": self.space.model_dump_json(), "about": json.dumps(self.about)}
        if self.columns:
            metadata["columns"] = self.columns.model_dump_json()
        schema = pa.schema({name: COLUMNS[name] for name in names}, metadata=metadata)
        with pq.ParquetWriter(file, schema) as writer:
            for part in filter(len, self._slices(rows, names)):
                writer.write_table(_arrow(part, names), group_rows)

    def store(self, fields: Sequence[str]) -> RowStore:
        """Return some fields of the rows. Their texts are not copied."""
        return RowStore.reading(_arrow(self.frame, fields))

    def save(self, folder: Path) -> None:
        with atomic(folder / FILE) as draft:
            self.write(draft, list(COLUMNS), np.ones(len(self.frame), dtype=bool))

    def where(self, rows: pd.Series | Mask) -> Self:
        if isinstance(rows, pd.Series) and not rows.index.equals(self.frame.index):
            rows = rows.loc[self.frame.index]
        return replace(self, frame=pd.concat(self._slices(np.asarray(rows, bool), self.frame.columns)))

    def labelled(self, split: str) -> Self:
        return self.where((self.frame["split"] == split) & self.frame["labels"].notna())

    def places(self, rows: pd.Series | Mask) -> list[int | str]:
        """Return where the selected rows are in the source: a line, or FILE:LINE if it has several files."""
        return self.store(["line", "file"]).places(np.asarray(rows, bool))

    def unlabelled(self) -> Self:
        return self.where(self.frame["labels"].isna())

    def _indicators(self, column: str) -> NDArray[np.bool_]:
        return indicators(_arrow(self.frame, [column])[column], self.space.labels)

    def targets(self) -> NDArray[np.bool_]:
        """Return the rows-by-labels indicator matrix of labelled rows. An unjudged cell is false."""
        return self._indicators("labels")

    def known(self) -> NDArray[np.bool_]:
        """Return which cells of `targets` someone has judged."""
        return ~self._indicators("missing")

    def chances(self) -> NDArray[np.float32] | None:
        """Return the soft targets as rows by labels, with NaN where there is none. Most tables have none."""
        if self.frame["chances"].isna().all():
            return None
        cells = pa.array(self.frame["chances"], COLUMNS["chances"])
        columns = [pc.map_lookup(cells, pa.scalar(label), "first") for label in self.space.labels]
        return np.column_stack([each.to_numpy(zero_copy_only=False) for each in columns])

    def weights(self) -> NDArray[np.float64]:
        """Return the rows' sampling weights, scaled to a mean of 1. They differ only in an audit sample."""
        weights = self.frame["weight"].to_numpy(dtype=np.float64)
        return weights / weights.mean() if len(weights) else weights

    def texts(self) -> list[str]:
        return self.frame["text"].tolist()

    def lengths(self) -> NDArray[np.int64]:
        """Return the number of characters in each text."""
        return self.frame["text"].str.len().to_numpy(dtype=np.int64)

    def contexts(self) -> list[str]:
        """Return the text that each row replies to, which is empty where there is none."""
        return [each if isinstance(each, str) else "" for each in self.frame["context"]]

    def features(self) -> dict[str, list[str]]:
        """Return the cells of each feature column, as the source wrote them."""
        names = self.columns.features if self.columns else []
        cells = pa.array(self.frame["features"], COLUMNS["features"]).to_pylist() if names else []
        rows = [dict(each or ()) for each in cells]
        return {name: [row.get(name, "") for row in rows] for name in names}

    def docs(self) -> list[list[str]]:
        return self.frame["tokens"].tolist()

    def tuning_rows(self) -> Self:
        """Return all that training may read: the train and validation splits, and unlabelled rows."""
        return self.where(self.frame["split"].isin([TRAIN, VALIDATION]) | self.frame["labels"].isna())

    def fitting_docs(self) -> list[list[str]]:
        """Return the texts that vectors and graphs are made from: training rows, then unlabelled ones."""
        return self.labelled(TRAIN).docs() + self.unlabelled().docs()
