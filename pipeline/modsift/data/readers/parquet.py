"""Parquet, read in batches. A struct's field is a column with a dotted name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from modsift.core.errors import ModsiftError
from modsift.data.readers.sheet import TypedSheet

_BATCH_ROWS = 4096


def _flat(table: pa.Table) -> pa.Table:
    return _flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table


def _values(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_float32(column.type):
        # Widened directly, 0.7 would be 0.699999988, and fall under a cut-off of 0.7.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


class ParquetFile(TypedSheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str]) -> None:
        super().__init__(name, columns)
        self.path = path
        with self._open() as file:
            self.header = _flat(file.schema_arrow.empty_table()).column_names

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.path.open("rb") as file:
            try:
                yield pq.ParquetFile(file)
            except (pa.ArrowException, OSError, ValueError) as error:
                raise ModsiftError(f"{self.name} is not a whole Parquet file. Export it again.") from error

    def values(self) -> Iterator[tuple[int, Sequence[Any]]]:
        with self._open() as file:
            batches = (_flat(pa.table(batch)).columns for batch in file.iter_batches(_BATCH_ROWS))
            rows = (row for columns in batches for row in zip(*map(_values, columns), strict=True))
            for number, row in enumerate(rows, start=1):
                if len(row) == 1 or any(value not in (None, "") for value in row):
                    yield number, row
