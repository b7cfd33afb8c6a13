"""The formats in which scored rows are written."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from modsift.core.errors import ModsiftError
from modsift.core.files import is_stream
from modsift.core.limits import MAX_LINE
from modsift.data.csv_writer import MAY_HOLD_FORMULA, OTHER_FORMATS, CsvWriter, separator_for

DECIMALS = 6
"""Of a score."""
_ROW_GROUP_BYTES = 32 * 10**6
_ADVICE = "Give a file name that ends in .csv, .tsv, .jsonl or .parquet."
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")

Write = Callable[[pa.Table], None]


def distinct(header: Sequence[str]) -> list[str]:
    """Return the names with a number after each repeat, which would replace the first in JSON."""
    given, names = set(header), list[str]()
    numbers: dict[str, Iterator[int]] = {}
    for name in header:
        if name in numbers:
            numbered = (f"{name}_{number}" for number in numbers[name])
            names.append(next(each for each in numbered if each not in given))
        else:
            numbers[name] = count(2)
            names.append(name)
    return names


def _holds_scores(path: Path) -> bool:
    with path.open("rb") as file:
        return b",prediction,score_" in file.readline(MAX_LINE).replace(b'"', b"")


def _as_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(column.type):
        return column
    return column.cast(pa.decimal128(DECIMALS + 1, DECIMALS)).cast(pa.string())


def _suspects(rows: pa.Table) -> list[int]:
    """Return the positions of the rows that may hold a formula."""
    found = set[int]()
    for column in rows.columns:
        if pa.types.is_string(column.type):
            found.update(pc.indices_nonzero(pc.match_substring_regex(column, MAY_HOLD_FORMULA)).to_pylist())
    return sorted(found)


@dataclass
class Output:
    """A file whose suffix gives its format. Making one checks that it can be written, and writes nothing."""

    path: Path
    verbatim: bool = False
    escaped: int = 0
    """The cells that a spreadsheet would have run as formulas."""

    def __post_init__(self) -> None:
        suffix = self.path.suffix.lower()
        formats = {".jsonl": self._json_lines, ".ndjson": self._json_lines, ".parquet": self._parquet}
        self._open = formats.get(suffix, self._csv)
        if self.path.is_dir() or suffix in OTHER_FORMATS.difference(formats):
            raise ModsiftError(f"Cannot write CSV, JSON Lines or Parquet to {self.path}. {_ADVICE}")
        if self.path.is_file() and not is_stream(self.path):
            self._check_replaceable(self.path.resolve())

    def _check_replaceable(self, file: Path) -> None:
        """Under any other name, such as params.yaml or a model's file, only scores are replaced."""
        if file.suffix.lower() not in _TABLES and file.stat().st_size and not _holds_scores(file):
            raise ModsiftError(f"{self.path} exists, and holds no scores. {_ADVICE}")

    def open(self, draft: Path, schema: pa.Schema) -> AbstractContextManager[Write]:
        """Yield what adds rows to `draft`. Each column of the schema holds texts or scores."""
        return self._open(draft, schema)

    @contextmanager
    def _csv(self, draft: Path, schema: pa.Schema) -> Iterator[Write]:
        def write(rows: pa.Table) -> None:
            columns = list(map(_as_texts, rows.columns))
            cells = list(zip(*(column.to_pylist() for column in columns), strict=True))
            writer.write_rows(cells, _suspects(rows))

        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = CsvWriter(file, separator_for(self.path), self.verbatim)
            writer.write(schema.names)
            yield write
        self.escaped += writer.escaped

    @contextmanager
    def _json_lines(self, draft: Path, schema: pa.Schema) -> Iterator[Write]:
        names, encode = distinct(schema.names), json.JSONEncoder(ensure_ascii=False).encode

        def write(rows: pa.Table) -> None:
            file.writelines(encode(row) + "\n" for row in rows.rename_columns(names).to_pylist())

        with draft.open("w", encoding="utf-8", newline="") as file:
            yield write

    @contextmanager
    def _parquet(self, draft: Path, schema: pa.Schema) -> Iterator[Write]:
        import pyarrow.parquet as pq

        empty = held = schema.empty_table().rename_columns(distinct(schema.names))

        def write(rows: pa.Table) -> None:
            nonlocal held
            if held.nbytes > _ROW_GROUP_BYTES:
                writer.write_table(held)
                held = empty
            held = pa.concat_tables([held, rows.rename_columns(empty.column_names)])

        with draft.open("wb") as file, pq.ParquetWriter(file, empty.schema) as writer:
            yield write
            writer.write_table(held)
