"""The formats in which scored rows are written."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.files import is_stream
from modsift.core.limits import MAX_LINE
from modsift.data.csv_writer import OTHER_FORMATS, CsvWriter, separator_for

_ROW_GROUP_BYTES = 32 * 10**6
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")

Columns = Sequence[Sequence[str]]
Write = Callable[[Columns], None]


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


def _write_json_lines(
    write: Callable[[str], object], names: Sequence[str], numbers: Collection[str], columns: Columns
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    pairs = (
        map(f"{encode(name)}: ".__add__, cells if name in numbers else map(encode, cells))
        for name, cells in zip(names, columns, strict=True)
    )
    write("".join(["{" + ", ".join(row) + "}\n" for row in zip(*pairs, strict=True)]))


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
            raise ModsiftError(
                f"Cannot write CSV, JSON Lines or Parquet to {self.path}. "
                "Give a file name that ends in .csv, .tsv, .jsonl or .parquet."
            )
        if self.path.is_file() and not is_stream(self.path):
            self._check_replaceable(self.path.resolve())

    def _check_replaceable(self, file: Path) -> None:
        """Under any other name, such as params.yaml or a model's file, only scores are replaced."""
        if file.suffix.lower() not in _TABLES and file.stat().st_size and not _holds_scores(file):
            raise ModsiftError(
                f"{self.path} exists, and holds no scores. "
                "Give a file name that ends in .csv, .tsv, .jsonl or .parquet."
            )

    def open(self, draft: Path, header: list[str], numbers: Collection[str]) -> AbstractContextManager[Write]:
        """Yield what adds rows to `draft`. Where a format has types, all columns but `numbers` are text."""
        return self._open(draft, header, numbers)

    @contextmanager
    def _csv(self, draft: Path, header: list[str], _: Collection[str]) -> Iterator[Write]:
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = CsvWriter(file, separator_for(self.path), self.verbatim)
            writer.write(header)
            yield writer.write_columns
        self.escaped = writer.escaped

    @contextmanager
    def _json_lines(self, draft: Path, header: list[str], numbers: Collection[str]) -> Iterator[Write]:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield partial(_write_json_lines, file.write, distinct(header), numbers)

    @contextmanager
    def _parquet(self, draft: Path, header: list[str], numbers: Collection[str]) -> Iterator[Write]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        schema = pa.schema(
            (name, pa.float64() if name in numbers else pa.string()) for name in distinct(header)
        )
        held = schema.empty_table()

        def write(columns: Columns) -> None:
            nonlocal held
            if held.nbytes > _ROW_GROUP_BYTES:
                writer.write_table(held)
                held = schema.empty_table()
            texts = pa.table([pa.array(cells, pa.string()) for cells in columns], schema.names)
            held = pa.concat_tables([held, texts.cast(schema)])

        with draft.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            yield write
            writer.write_table(held)
