"""A source's rows in Arrow's columns, where each takes about a hundred bytes beside its text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from modsift.core.arrays import Indices, Mask
from modsift.data.rows import Row

BATCH_ROWS = 1 << 15
"""Only this many rows at a time are Python objects."""
_TYPES = {
    "line": pa.int64(),
    "weight": pa.float64(),
    "features": pa.map_(pa.string(), pa.string()),
    "chances": pa.map_(pa.string(), pa.float32()),
    **dict.fromkeys(["labels", "missing"], pa.list_(pa.string())),
    **dict.fromkeys(["official", "reviewed", "borrowed", "placeholder", "bot"], pa.bool_()),
}
SCHEMA = pa.schema({name: _TYPES.get(name, pa.large_string()) for name in Row._fields})


def _batch(rows: Sequence[Row]) -> pa.RecordBatch:
    columns = zip(zip(*rows, strict=True), SCHEMA.types, strict=True)
    return pa.record_batch([pa.array(values, kind, from_pandas=False) for values, kind in columns], SCHEMA)


def _values(column: pa.Array) -> Iterable[Any]:
    if column.null_count == len(column):
        return repeat(None, len(column))
    values = column.to_pylist()
    return [each and dict(each) for each in values] if pa.types.is_map(column.type) else values


def _rows(batch: pa.RecordBatch, fields: Sequence[str]) -> Iterator[Row]:
    blank = Row(0, "", None)._asdict()
    columns = (_values(batch[name]) if name in fields else repeat(blank[name]) for name in Row._fields)
    return map(Row._make, zip(*columns, strict=False))


def indicators(lists: pa.Array | pa.ChunkedArray, labels: Sequence[str]) -> Mask:
    """Return which of the labels each list holds, as rows by labels."""
    at = pc.index_in(pc.list_flatten(lists), pa.array(labels, pa.string())).fill_null(-1)
    # The extra column takes any other label.
    matrix = np.zeros((len(lists), len(labels) + 1), dtype=bool)
    matrix[pc.list_parent_indices(lists).to_numpy(), at.to_numpy()] = True
    return matrix[:, :-1].copy()


class RowStore:
    """Rows in their order. A change replaces one batch at a time, so memory never holds the rows twice."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._batches: list[pa.RecordBatch] = []
        self._schema = SCHEMA
        self.extend(rows)

    @classmethod
    def reading(cls, table: pa.Table) -> Self:
        """Return a store for reading, which has only the fields that are columns of `table`."""
        store = cls()
        store._batches, store._schema = table.to_batches(BATCH_ROWS), table.schema
        return store

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    def __iter__(self) -> Iterator[Row]:
        return self.read(*Row._fields)

    def read(self, *fields: str) -> Iterator[Row]:
        """Yield the rows with only their place and these fields, which is quicker than whole ones."""
        return chain.from_iterable(_rows(batch, ("line", "file", *fields)) for batch in self._batches)

    def values(self, field: str) -> Iterator[Any]:
        return chain.from_iterable(_values(batch[field]) for batch in self._batches)

    def arrow(self) -> pa.Table:
        return pa.Table.from_batches(self._batches, self._schema)

    def given(self, field: str) -> Mask:
        """Return which rows have a value."""
        return self.arrow()[field].is_valid().to_numpy()

    def among(self, field: str, values: Iterable[object]) -> Mask:
        """Return which rows have one of these values."""
        return pc.is_in(self.arrow()[field], pa.array(values, SCHEMA.field(field).type)).to_numpy()

    def written(self) -> Mask:
        """Return which rows have a text that is more than white space."""
        texts = self.arrow()["text"]
        return (pc.binary_length(texts).to_numpy() > 0) & ~pc.utf8_is_space(texts).to_numpy()

    def codes(self, field: str) -> NDArray[np.int32]:
        """Return a number from 0 for each different value, and -1 for none."""
        chunks = self.arrow()[field].dictionary_encode().chunks
        return pa.chunked_array([each.indices for each in chunks], pa.int32()).fill_null(-1).to_numpy()

    def counts(self, field: str, rows: Mask) -> Counter[str]:
        """Count the values of these rows, or the items of their lists."""
        column = self.arrow()[field].filter(rows)
        values = pc.list_flatten(column) if pa.types.is_list(column.type) else column.drop_null()
        return Counter({each["values"]: each["counts"] for each in values.value_counts().to_pylist()})

    def places(self, rows: Mask, most: int | None = None) -> list[int | str]:
        """Return where these rows are, or the first of them: a line, or FILE:LINE among several files."""
        some = self.take(np.flatnonzero(rows)[:most], ["line", "file"])
        return [f"{row.file}:{row.line}" if row.file else row.line for row in some]

    def find(self, field: str, among: str) -> NDArray[np.int64]:
        """Return for each row the last row whose `among` is this row's `field`, or else -1."""
        table = self.arrow()
        found = pc.index_in(table[field], table[among][::-1], skip_nulls=True).fill_null(len(table))
        return len(table) - 1 - found.to_numpy().astype(np.int64)

    def _spans(self) -> Iterator[tuple[int, slice]]:
        """Yield each batch's number and its positions."""
        ends = np.cumsum([0, *map(len, self._batches)]).tolist()
        return ((number, slice(*ends[number : number + 2])) for number in range(len(self._batches)))

    def _located(self, positions: Indices) -> Iterator[tuple[int, Indices, slice]]:
        """For rising positions, yield a batch's number, its rows among them, and where they stand in them."""
        for number, span in self._spans():
            first, last = np.searchsorted(positions, [span.start, span.stop])
            if first < last:
                yield number, positions[first:last] - span.start, slice(first, last)

    def take(self, positions: Indices, fields: Sequence[str] = Row._fields) -> list[Row]:
        order = np.argsort(positions, kind="stable")
        parts = (self._batches[number].take(rows) for number, rows, _ in self._located(positions[order]))
        rising = [row for part in parts for row in _rows(part, fields)]
        return [rising[each] for each in np.argsort(order).tolist()]

    def extend(self, rows: Iterable[Row]) -> None:
        rows = iter(rows)
        while some := list(islice(rows, BATCH_ROWS)):
            self._batches.append(_batch(some))

    def put(self, positions: Indices, rows: Sequence[Row]) -> None:
        """Replace the rows at these rising positions."""
        for number, within, part in self._located(positions):
            old = self._batches[number]
            order = np.arange(len(old))
            order[within] = len(old) + np.arange(len(within))
            both = pa.Table.from_batches([old, _batch(rows[part])])
            (self._batches[number],) = both.take(order).combine_chunks().to_batches()

    def assign(self, field: str, values: Iterable[object]) -> None:
        """Set one field of every row. `values` may be worked out from `self.values` as they are needed."""
        values, at = iter(values), SCHEMA.get_field_index(field)
        for number, batch in enumerate(self._batches):
            column = pa.array(list(islice(values, len(batch))), SCHEMA.types[at], from_pandas=False)
            self._batches[number] = batch.set_column(at, field, column)

    def keep(self, rows: Mask) -> None:
        for number, span in self._spans():
            if not rows[span].all():
                self._batches[number] = self._batches[number].filter(rows[span])

    def collapse(
        self, codes: NDArray[np.integer], join: Callable[[list[Row]], Row], order: NDArray[Any] | None = None
    ) -> None:
        """Make one row of those that share a code, in the place of the first. A negative code is unshared.

        `join` gets the rows as they stand, or else as `order` sorts them.
        """
        (shared,) = np.nonzero((codes >= 0) & (np.bincount(codes + 1, minlength=1)[codes + 1] > 1))
        _, first, group = np.unique(codes[shared], return_index=True, return_inverse=True)
        homes = shared[first][group]
        sorting = np.lexsort((shared if order is None else order[shared], homes))
        members, (homes, starts) = shared[sorting], np.unique(homes[sorting], return_index=True)
        starts = np.append(starts, len(members))
        for start in range(0, len(homes), BATCH_ROWS):
            cuts = starts[start : start + BATCH_ROWS + 1]
            rows = iter(self.take(members[cuts[0] : cuts[-1]]))
            self.put(homes[start : start + BATCH_ROWS], [join(list(islice(rows, n))) for n in np.diff(cuts)])
        kept = np.ones(len(self), dtype=bool)
        kept[members], kept[homes] = False, True
        self.keep(kept)
