"""The rows that a dataset's sample leaves out. They stay in a file, and are read in parts."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modsift.core.arrays import Mask
from modsift.data.split import TRAIN
from modsift.data.table import Table, read_frame

TRAINING, KEYS = "unsampled.parquet", "unsampled_keys.parquet"
_TRAINING_COLUMNS, _KEY_COLUMNS = ["text", "labels", "missing"], ["key", "group", "split", "labels"]
_BLOCK_ROWS = 1024
"""A part is made of blocks from all over the file, since an export is often sorted by time or by label."""
_PART_CHARACTERS = 1 << 24


def _training(table: Table, left: Mask) -> Mask:
    """Borrowed rows stay out: whether they help is judged on the sample, and it has enough of them."""
    frame = table.frame
    return left & (frame["labels"].notna() & (frame["split"] == TRAIN) & ~frame["borrowed"]).to_numpy()


def save_unsampled(folder: Path, table: Table, left: Mask) -> None:
    """Write the keys of all the rows that are `left` out, and the texts and labels of those that train."""
    if left.any():
        table.write(folder / KEYS, _KEY_COLUMNS, left)
    if (training := _training(table, left)).any():
        table.write(folder / TRAINING, _TRAINING_COLUMNS, training, _BLOCK_ROWS)


def every_key(table: Table, folder: Path) -> Table:
    """Return the key, group, split and labels of each row of the dataset whose sample is in `folder`."""
    frames = [table.frame[_KEY_COLUMNS]]
    frames += [read_frame(pq.read_table(folder / KEYS))] if (folder / KEYS).is_file() else []
    return Table(pd.concat(frames, ignore_index=True), table.space)


@dataclass(frozen=True)
class Unsampled:
    """The labelled training rows that are not in the sample."""

    file: Path | pa.Buffer

    @classmethod
    def of(cls, table: Table, left: Mask) -> Self | None:
        if not (training := _training(table, left)).any():
            return None
        table.write(sink := pa.BufferOutputStream(), _TRAINING_COLUMNS, training, _BLOCK_ROWS)
        return cls(sink.getvalue())

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        return cls(folder / TRAINING) if (folder / TRAINING).is_file() else None

    @cached_property
    def _reader(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.file)

    @property
    def rows(self) -> int:
        return self._reader.metadata.num_rows

    @property
    def parts(self) -> int:
        blocks = map(self._reader.metadata.row_group, range(count := self._reader.num_row_groups))
        return min(sum(each.total_byte_size for each in blocks) // _PART_CHARACTERS + 1, count)

    def digest(self) -> bytes:
        with pa.input_stream(self.file, compression=None) as stream:
            return hashlib.file_digest(stream, "sha256").digest()

    def read(self, seed: int) -> Iterator[pd.DataFrame]:
        """Yield each part's texts, labels and missing labels."""
        order = np.random.default_rng(seed).permutation(self._reader.num_row_groups)
        for blocks in np.array_split(order, self.parts):
            yield read_frame(self._reader.read_row_groups(np.sort(blocks).tolist()))
