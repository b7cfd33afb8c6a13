"""A table that is in memory already."""

from collections.abc import Sequence

import pandas as pd

from modsift.core.errors import ModsiftError
from modsift.data.cells import as_text
from modsift.data.readers.sheet import Rows, Sheet


def as_frame(data: object) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise ModsiftError(f"The data is neither a path nor a table: {error}") from error


class FrameSheet(Sheet):
    def __init__(self, frame: pd.DataFrame, columns: Sequence[str]) -> None:
        super().__init__("The frame", columns)
        self.header, self._frame = list(map(str, frame.columns)), frame

    def __iter__(self) -> Rows:
        values = self._frame.astype(object).where(self._frame.notna(), None)
        for number, cells in enumerate(values.itertuples(index=False), start=1):
            yield self._checked(number, list(map(as_text, cells)))
