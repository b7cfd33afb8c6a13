"""The Parquet table that passes between stages."""

import json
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

from modsift.core.files import atomic
from modsift.data.columns import Columns
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN, VALIDATION

FILE = "rows.parquet"
COLUMNS = {
    "line": pa.int64(),  # in the source file
    "file": pa.string(),
    "id": pa.string(),
    "text": pa.string(),
    "labels": pa.list_(pa.string()),  # null: unlabelled; empty: none of a multi-label task's labels
    "missing": pa.list_(pa.string()),  # of a multi-label task's labels, those that nobody has judged
    "unknown_label": pa.string(),  # the cell as written, where it names no label
    "time": pa.string(),
    "group": pa.string(),
    "key": pa.string(),
    "split": pa.string(),
    "official": pa.bool_(),  # the source gave the split
    "reviewed": pa.bool_(),  # the row was chosen for review, so it only trains
    "borrowed": pa.bool_(),  # the row is another community's, which `file` names
    "placeholder": pa.bool_(),  # the source has [removed] or the like, and the text is empty
    "weight": pa.float64(),  # how much of real traffic the row stands for, beside the others
    "context": pa.string(),
    "features": pa.map_(pa.string(), pa.string()),
    "tokens": pa.list_(pa.string()),  # null until preprocess
}


def _shared_strings(column: pa.ChunkedArray) -> list[list[str] | None]:
    """Return the lists with one object for each different token, which takes a fraction of the memory."""
    if column.null_count == len(column):
        return [None] * len(column)
    coded = pc.list_flatten(column).combine_chunks().dictionary_encode()
    tokens = coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()].tolist()
    ends = np.cumsum(pc.list_value_length(column).to_numpy()).tolist()
    return [tokens[start:end] for start, end in pairwise([0, *ends])]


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
        cls, rows: list[Row], space: LabelSpace, about: dict[str, str], columns: Columns | None = None
    ) -> Self:
        frame = pd.DataFrame(rows, columns=Row._fields, dtype=object)
        return cls(
            frame.drop(columns=["annotator", "anchor"])
            .astype(
                dict.fromkeys(["official", "reviewed", "borrowed", "placeholder"], bool) | {"weight": float}
            )
            .assign(tokens=None),
            space,
            about,
            columns,
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = pq.read_table(folder / FILE)
        frame, metadata = table.drop_columns("tokens").to_pandas(), table.schema.metadata
        frame["tokens"] = pd.Series(_shared_strings(table["tokens"]), dtype=object)
        # A table of release 0.1.0 lacks these.
        absent = {"borrowed": False, "placeholder": False, "weight": 1.0, "context": None, "features": None}
        return cls(
            frame.assign(**{name: value for name, value in absent.items() if name not in frame}),
            LabelSpace.model_validate_json(metadata[b"labels"]),
            json.loads(metadata.get(b"about", "{}")),
            Columns.model_validate_json(metadata[b"columns"]) if b"columns" in metadata else None,
        )

    def save(self, folder: Path) -> None:
        metadata = {"labels": self.space.model_dump_json(), "about": json.dumps(self.about)}
        if self.columns:
            metadata["columns"] = self.columns.model_dump_json()
        schema = pa.schema(COLUMNS, metadata=metadata)
        columns = [pa.array(self.frame[name], type=kind, from_pandas=True) for name, kind in COLUMNS.items()]
        with atomic(folder / FILE) as draft:
            pq.write_table(pa.table(columns, schema=schema), draft)

    def where(self, rows: pd.Series | NDArray[np.bool_]) -> Self:
        return replace(self, frame=self.frame[rows])

    def labelled(self, split: str) -> Self:
        return self.where((self.frame["split"] == split) & self.frame["labels"].notna())

    def places(self, rows: pd.Series, most: int | None = None) -> list[int | str]:
        """Return where the selected rows are in the source: a line, or FILE:LINE if it has several files."""
        selected = self.frame.loc[rows, ["file", "line"]][:most]
        several = self.frame["file"].nunique() > 1
        return [f"{file}:{line}" if several else line for file, line in selected.itertuples(index=False)]

    def unlabelled(self) -> Self:
        return self.where(self.frame["labels"].isna())

    def _indicators(self, column: str) -> NDArray[np.bool_]:
        lists = pa.array(self.frame[column].to_numpy(), type=COLUMNS[column], from_pandas=True)
        labels = pc.index_in(pc.list_flatten(lists), pa.array(self.space.labels)).fill_null(-1)
        # The extra column takes any label that is not in the space.
        matrix = np.zeros((len(lists), len(self.space.labels) + 1), dtype=bool)
        matrix[pc.list_parent_indices(lists).to_numpy(), labels.to_numpy()] = True
        return matrix[:, :-1].copy()

    def targets(self) -> NDArray[np.bool_]:
        """Return the rows-by-labels indicator matrix of labelled rows. An unjudged cell is false."""
        return self._indicators("labels")

    def known(self) -> NDArray[np.bool_]:
        """Return which cells of `targets` someone has judged."""
        return ~self._indicators("missing")

    def weights(self) -> NDArray[np.float64]:
        """Return the rows' sampling weights, scaled to a mean of 1. They differ only in an audit sample."""
        weights = self.frame["weight"].to_numpy(dtype=np.float64)
        return weights / weights.mean() if len(weights) else weights

    def texts(self) -> list[str]:
        return self.frame["text"].tolist()

    def contexts(self) -> list[str]:
        """Return the text that each row replies to, which is empty where there is none."""
        return [each if isinstance(each, str) else "" for each in self.frame["context"]]

    def features(self) -> dict[str, list[str]]:
        """Return the cells of each feature column, as the source wrote them."""
        names = self.columns.features if self.columns else []
        rows = [dict(each or ()) for each in self.frame["features"]] if names else []
        return {name: [row.get(name, "") for row in rows] for name in names}

    def docs(self) -> list[list[str]]:
        return self.frame["tokens"].tolist()

    def tuning_rows(self) -> Self:
        """Return all that training may read: the train and validation splits, and unlabelled rows."""
        return self.where(self.frame["split"].isin([TRAIN, VALIDATION]) | self.frame["labels"].isna())

    def fitting_docs(self) -> list[list[str]]:
        """Return the texts that vectors and graphs are made from: training rows, then unlabelled ones."""
        return self.labelled(TRAIN).docs() + self.unlabelled().docs()
