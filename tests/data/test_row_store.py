"""The store of rows, against the same changes to a list."""

from collections import Counter
from functools import reduce
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modsift.data import store
from modsift.data.records import resolve_contexts
from modsift.data.rows import Row

IDS = st.none() | st.sampled_from("1234")
ROWS = st.lists(
    st.builds(
        lambda **fields: Row(**fields),  # given the class, Hypothesis would draw its other fields too
        line=st.integers(0, 99),
        text=st.sampled_from(["", " \u2003", "one", "Two!", "três 😂"]),
        labels=st.none() | st.lists(st.sampled_from(["rude", "spam"]), unique=True),
        id=IDS,
        split=st.none() | st.sampled_from(["train", "validation", "test"]),
        features=st.none() | st.just({"age": "3"}),
        context=IDS,
        anchor=IDS,
    ),
    max_size=20,
)


def stored(rows):
    with patch.object(store, "BATCH_ROWS", 3):
        return store.RowStore(rows)


@given(ROWS, st.randoms())
def test_rows_are_found_and_changed_across_batches(rows, random):
    kept = np.array([random.random() < 0.7 for _ in rows], dtype=bool)
    (held := stored(rows)).keep(kept)
    rows = [row for row, each in zip(rows, kept, strict=True) if each]
    some = np.array(sorted(random.sample(range(len(rows)), len(rows) // 2)), dtype=np.intp)
    for position in some:
        rows[position] = rows[position]._replace(text="new", labels=["rude"])
    held.put(some, [rows[position] for position in some])
    assert list(held) == rows
    assert held.take(some[::-1]) == [rows[position] for position in some[::-1]]
    assert held.written().tolist() == [bool(row.text.strip()) for row in rows]
    assert held.counts("labels", held.among("id", ["1", "2"])) == Counter(
        label for row in rows if row.id in ("1", "2") for label in row.labels or ()
    )


@given(ROWS)
def test_rows_that_share_a_code_become_one_in_the_place_of_the_first(rows):
    def join(versions):
        return reduce(lambda old, new: new._replace(text=old.text + new.text), versions)

    groups = {}
    for number, row in enumerate(rows):
        groups.setdefault(row.id or number, []).append(row)
    held = stored(rows)
    with patch.object(store, "BATCH_ROWS", 2):
        held.collapse(held.codes("id"), join, np.array([row.line for row in rows]))
    assert list(held) == [join(sorted(each, key=lambda row: row.line)) for each in groups.values()]


@given(ROWS)
def test_a_context_is_the_text_of_the_last_row_with_that_anchor(rows):
    parents = {row.anchor: row.text for row in rows if row.anchor and row.text.strip()}
    resolve_contexts(held := stored(rows))
    assert [row.context for row in held] == [parents.get(row.context) for row in rows]
