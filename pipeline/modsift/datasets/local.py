"""A user's CSV files as rows."""

from collections.abc import Iterator
from pathlib import Path

from modsift.config.dataset import IngestSettings
from modsift.config.errors import ModsiftError, quoted
from modsift.datasets.csvfile import csv_files
from modsift.datasets.labels import LabelReader
from modsift.datasets.rows import Row
from modsift.datasets.split import SPLITS, TRAIN, VALIDATION

_SPLIT_NAMES = (
    {name: name for name in SPLITS} | {"training": TRAIN} | dict.fromkeys(["dev", "val", "valid"], VALIDATION)
)


def read_rows(settings: IngestSettings) -> Iterator[Row]:
    columns = settings.columns
    assert columns
    optional = {role: name for role in ("id", "time", "group", "split") if (name := getattr(columns, role))}
    source, read_labels = Path(settings.source), LabelReader(settings)
    files = csv_files(source, [columns.text, *columns.label, *optional.values()], settings.encoding)
    for file, line, cells in ((each, *row) for each in files for row in each):
        labels, unknown = read_labels([cells[file.positions[name]] for name in columns.label])
        extra = {role: cells[file.positions[name]].strip() or None for role, name in optional.items()}
        # Only a row without a label may leave the split column empty.
        if columns.split and (extra["split"] or labels is not None):
            written = extra["split"] or ""
            if written.casefold() not in _SPLIT_NAMES:
                raise ModsiftError(
                    f"{file.path}, line {line}: {quoted(written)} is not a split. "
                    f"Use one of {', '.join(SPLITS)}."
                )
            extra["split"] = _SPLIT_NAMES[written.casefold()]
        name = None if file.path == source else file.path.relative_to(source).as_posix()
        yield Row(line, cells[file.positions[columns.text]], labels, unknown, file=name, **extra)
