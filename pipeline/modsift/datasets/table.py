"""The Parquet table that passes between stages."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from modsift.config.dataset import SplitShares
from modsift.config.files import atomic
from modsift.config.labels import LabelSpace
from modsift.datasets.rows import Row
from modsift.datasets.split import TRAIN, assign, text_key

FILE = "rows.parquet"
COLUMNS = {
    "line": pa.int64(),  # in the source file
    "file": pa.string(),
    "id": pa.string(),
    "text": pa.string(),
    "labels": pa.list_(pa.string()),  # null: unlabelled; empty: none of a multi-label task's labels
    "unknown_label": pa.string(),  # the cell as written, where it names no label
    "time": pa.string(),
    "group": pa.string(),
    "key": pa.string(),
    "split": pa.string(),
    "official": pa.bool_(),  # the source gave the split
    "tokens": pa.list_(pa.string()),  # null until preprocess
}


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    space: LabelSpace

    @classmethod
    def from_rows(cls, rows: Iterable[Row], space: LabelSpace, shares: SplitShares) -> Self:
        frame = pd.DataFrame(rows, columns=Row._fields, dtype=object)
        frame["key"] = [text_key(text) for text in frame["text"]]
        frame["official"] = frame["split"].notna()
        frame["split"] = [
            split or assign(key, group, shares)
            for split, key, group in zip(frame["split"], frame["key"], frame["group"], strict=True)
        ]
        return cls(frame.assign(tokens=None), space)

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = pq.read_table(folder / FILE)
        return cls(table.to_pandas(), LabelSpace.model_validate_json(table.schema.metadata[b"labels"]))

    def save(self, folder: Path) -> None:
        schema = pa.schema(COLUMNS, metadata={"labels": self.space.model_dump_json()})
        columns = [pa.array(self.frame[name], type=kind, from_pandas=True) for name, kind in COLUMNS.items()]
        with atomic(folder / FILE) as draft:
            pq.write_table(pa.table(columns, schema=schema), draft)

    def labelled(self, split: str) -> Self:
        return type(self)(
            self.frame[(self.frame["split"] == split) & self.frame["labels"].notna()], self.space
        )

    def places(self, rows: pd.Series, most: int | None = None) -> list[int | str]:
        """Return where the selected rows are in the source: a line, or FILE:LINE if it has several files."""
        chosen = self.frame.loc[rows, ["file", "line"]][:most]
        several = self.frame["file"].nunique() > 1
        return [f"{file}:{line}" if several else line for file, line in chosen.itertuples(index=False)]

    def unlabelled(self) -> Self:
        return type(self)(self.frame[self.frame["labels"].isna()], self.space)

    def targets(self) -> NDArray[np.bool_]:
        """Return the rows-by-labels indicator matrix of labelled rows."""
        cells = [[name in labels for name in self.space.labels] for labels in map(set, self.frame["labels"])]
        return np.array(cells, dtype=bool).reshape(-1, len(self.space.labels))

    def docs(self) -> list[list[str]]:
        return [list(tokens) for tokens in self.frame["tokens"]]

    def fitting_docs(self) -> list[list[str]]:
        """Return the texts that vectors and graphs are made from: training rows, then unlabelled ones."""
        return self.labelled(TRAIN).docs() + self.unlabelled().docs()
