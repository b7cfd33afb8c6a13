"""The Great Expectations suite, and the plain checks that stand for it in Python."""

import pytest

from helpers import SPACES
from modsift.data.rows import Row
from modsift.data.settings import ValidateSettings
from modsift.data.split import TEST, TRAIN, VALIDATION, SplitShares, assign_splits
from modsift.data.store import RowStore
from modsift.data.table import Table
from modsift.data.validation.facts import Facts, explain, stops
from modsift.data.validation.findings import inspect
from modsift.data.validation.suite import run_suite

GOOD = [
    Row(
        n,
        f"private words {n}",
        [["ok", "flagged"][n % 2]],
        split=[TRAIN, TRAIN, TRAIN, VALIDATION, TEST][n % 5],
    )
    for n in range(95)
]
BLANK, UNKNOWN = Row(98, " ", ["ok"], split=TRAIN), Row(99, "private", None, "private words as a label")
COPIES = [GOOD[0]._replace(labels=["flagged"]), GOOD[1]._replace(split=TEST)]
CASES = {
    "at the limit": ("binary", GOOD[2:] + COPIES + [BLANK] * 2 + [UNKNOWN] * 3, []),
    "over it": ("binary", GOOD + COPIES + [BLANK] * 3 + [UNKNOWN] * 3, ["set_aside"]),
    "placeholders": ("binary", GOOD + [BLANK._replace(placeholder=True)] * 90, []),
    "one class, no test": (
        "binary",
        [row for row in GOOD[::2] if row.split != TEST],
        ["label:flagged", "split:test"],
    ),
    "no label is ever absent": (
        "multilabel",
        [row._replace(labels=["rude", "spam"][: 1 + row.line % 2]) for row in GOOD],
        ["label:rude"],
    ),
    "nothing usable": (
        "binary",
        [UNKNOWN],
        ["label:flagged", "label:ok", "set_aside", "split:test", "split:train", "split:validation"],
    ),
}


@pytest.mark.parametrize(("task", "rows", "expected"), CASES.values(), ids=CASES)
def test_the_suite_agrees_with_the_plain_checks_and_quotes_no_comment(tmp_path, task, rows, expected):
    store, settings = RowStore(assign_splits(rows, SplitShares())), ValidateSettings()
    table = Table.from_rows(store, SPACES[task], {})
    of_run, of_add = Facts.of_table(table), Facts(store, SPACES[task], None)
    assert sorted(stops(of_run, settings)) == sorted(stops(of_add, settings)) == expected
    for stop in expected:
        assert explain(stop, of_add, settings) == explain(stop, of_run, settings)
    assert run_suite("d", table, inspect(table), settings, tmp_path) == expected
    pages = "".join(page.read_text() for page in tmp_path.rglob("*.html"))
    assert "Every row has a text" in pages
    assert "private words" not in pages
    assert "Traceback" not in pages
