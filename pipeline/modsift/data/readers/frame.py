"""A table that is in memory already."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from modsift.core.errors import ModsiftError
from modsift.data.cells import as_text
from modsift.data.readers.sheet import TypedSheet


def as_frame(data: object) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise ModsiftError(f"The data is neither a path nor a table: {error}") from error


class FrameSheet(TypedSheet):
    def __init__(self, frame: pd.DataFrame, columns: Sequence[str]) -> None:
        super().__init__("The frame", columns)
        self.header, self._frame = [as_text(str(name)) for name in frame.columns], frame

    def values(self) -> Iterator[tuple[int, Sequence[Any]]]:
        values = self._frame.astype(object).where(self._frame.notna(), None)
        return enumerate(values.itertuples(index=False), start=1)
