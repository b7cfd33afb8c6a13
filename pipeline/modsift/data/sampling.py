"""The sample of a dataset that is too large for memory, and the other rows, which are read in parts."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modsift.core.arrays import Floats, Mask
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.data.table import Table, read_frame

ROW_CHARACTERS = 30
"""What a row counts for beside its text, since a very short one takes memory too."""
HELD_OUT_SHARE = 0.2
"""The size of each held-out split's sample, beside that of the rows that train."""
TRAINING, KEYS = "unsampled.parquet", "unsampled_keys.parquet"
_TRAINING_COLUMNS, _KEY_COLUMNS = ["text", "labels", "missing"], ["key", "group", "split", "labels"]
_BLOCK_ROWS = 1024
"""A part is made of blocks from all over the file, since an export is often sorted by time or by label."""
_PART_CHARACTERS = 1 << 24


def _fair_share(sizes: Floats, budget: float) -> float:
    """Return the largest size to which the classes can be cut so that together they fit."""
    sizes = np.sort(sizes)
    smaller = np.cumsum(sizes) - sizes
    return float(np.max((budget - smaller) / np.arange(len(sizes), 0, -1)))


def chances(table: Table, kept: Mask, characters: int) -> Floats:
    """Return each kept row's chance of being in the sample.

    The classes of the training rows share the room evenly, so a rare label keeps all its rows. A row's class
    is its rarest label; rows with none, and unlabelled ones, are two more. A reviewed row always stays.
    """
    frame, targets = table.frame, table.targets()
    sizes, labelled = table.lengths() + ROW_CHARACTERS, frame["labels"].notna().to_numpy()
    found, fitted = kept.astype(float), kept & (~labelled | (frame["split"] == TRAIN).to_numpy())
    for split in (VALIDATION, GATE, TEST):
        rows = kept & labelled & (frame["split"] == split).to_numpy()
        found[rows] = min(HELD_OUT_SHARE * characters / max(sizes[rows].sum(), 1), 1)
    classes = np.where(labelled, targets.shape[1], targets.shape[1] + 1)
    for label in np.argsort(-targets[fitted].sum(axis=0), kind="stable"):
        classes[targets[:, label]] = label
    totals = np.bincount(classes[fitted], sizes[fitted], minlength=1).astype(float)
    if totals.sum() > characters:
        found[fitted] = np.minimum(_fair_share(totals, characters) / totals[classes[fitted]], 1)
    return np.where(kept & frame["reviewed"].to_numpy(), 1, found)


def sampled(table: Table, kept: Mask, characters: int) -> tuple[Table, Mask]:
    """Return the kept rows, or a sample of about this many characters, and the rows that it leaves out.

    A row of a sample weighs as much as the rows that it stands for.
    """
    chance = chances(table, kept, characters)
    chosen = np.random.default_rng(0).random(len(chance)) < chance
    sample = table.where(chosen)
    weights = sample.frame["weight"] / chance[chosen]
    return replace(sample, frame=sample.frame.assign(weight=weights)), kept & ~chosen


def describe_sample(table: Table, sample: Table, kept: Mask) -> str:
    whole, part = (
        each["split"].where(each["labels"].notna(), "unlabelled")[rows].value_counts()
        for each, rows in ((table.frame, kept), (sample.frame, slice(None)))
    )
    counts = [
        f"{part.get(name, 0):,} of the {whole[name]:,} {name} rows"
        for name in (TRAIN, "unlabelled", VALIDATION, GATE, TEST)
        if part.get(name, 0) < whole.get(name, 0)
    ]
    return (
        f"The dataset is too large to hold in memory, so modsift uses a random sample: {', '.join(counts)}. "
        "The families that stream, such as fast, still learn from every labelled train row. "
        "The setting validation.sample_characters changes the sample's size."
    )


def _training(table: Table, left: Mask) -> Mask:
    """Borrowed rows stay out: whether they help is judged on the sample, and it has enough of them."""
    frame = table.frame
    return left & (frame["labels"].notna() & (frame["split"] == TRAIN) & ~frame["borrowed"]).to_numpy()


def save_unsampled(folder: Path, table: Table, left: Mask) -> None:
    """Write the keys of all the rows that are `left` out, and the texts and labels of those that train."""
    if left.any():
        table.write(folder / KEYS, _KEY_COLUMNS, left)
    training = _training(table, left)
    if training.any():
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
        training = _training(table, left)
        if not training.any():
            return None
        sink = pa.BufferOutputStream()
        table.write(sink, _TRAINING_COLUMNS, training, _BLOCK_ROWS)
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
        count = self._reader.num_row_groups
        blocks = map(self._reader.metadata.row_group, range(count))
        return min(sum(each.total_byte_size for each in blocks) // _PART_CHARACTERS + 1, count)

    def digest(self) -> bytes:
        with pa.input_stream(self.file, compression=None) as stream:
            return hashlib.file_digest(stream, "sha256").digest()

    def read(self, seed: int) -> Iterator[pd.DataFrame]:
        """Yield each part's texts, labels and missing labels."""
        order = np.random.default_rng(seed).permutation(self._reader.num_row_groups)
        for blocks in np.array_split(order, self.parts):
            yield read_frame(self._reader.read_row_groups(np.sort(blocks).tolist()))
