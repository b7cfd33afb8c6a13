"""Merging exports, reading times, and placing rows in splits."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SPACES
from modsift import ModsiftError
from modsift.data.assemble import assemble, merge
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.store import RowStore
from modsift.data.times import read_times

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC).timestamp()


def times(*values, order=None):
    rows = RowStore(Row(n, "", None, time=value) for n, value in enumerate(values, start=2))
    return read_times(rows, order).tolist()


def assembled(rows, **values):
    settings = IngestSettings(
        source="f", columns={"text": "t", "label": ["l"], "time": "w"}, cutoff=1, **values
    )
    return list(assemble(rows, SPACES["binary"], settings).rows)


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-05 12:00",
        "2024-03-05T09:00:00-03:00",
        "2024-03-05 12:00:00 UTC",
        "2024/03/05 12:00",
        "Tue Mar 05 12:00:00 +0000 2024",
        "5 March 2024 12:00 PM",
        "1709640000",
        "1709640000.0",
        "1709640000000",
    ],
)
def test_ways_to_write_a_time(value):
    assert times(value, "25/03/2024")[0] == NOON


def test_day_and_month_are_never_guessed():
    assert times("05/03/2024 12:00", "25/03/2024")[0] == times("3/5/24 12:00", "3/25/24")[0] == NOON
    assert times("05.03.2024 12:00", order="day-first") == [NOON]
    with pytest.raises(ModsiftError, match=r"'05/03/2024' \(line 2\).*--date-order"):
        times("05/03/2024")
    with pytest.raises(ModsiftError, match="different orders"):
        times("25/03/2024", "03/25/2024")
    with pytest.raises(ModsiftError, match="is not month-first"):
        times("25/03/2024", order="month-first")


@pytest.mark.parametrize("value", ["12:30", "March", "7", "yesterday", "2024-03-05 12:00 XYZ", "2024-13-45"])
def test_part_of_a_time_is_refused(value):
    with pytest.raises(ModsiftError, match="is not a time"):
        times(value)


@given(st.permutations(range(4)))
def test_the_latest_label_wins_in_any_order(order):
    versions = [
        Row(0, "first draft", ["ok"], id="7", time="2024-03-05T12:00:00Z"),
        Row(1, "edited", ["flagged"], id="7", time="2024-03-05T10:00:00-03:00"),
        Row(2, "edited", None, id="7", time="2024-04-01"),
        Row(3, "edited", ["ok"], id="8", time="2024-05-01"),
    ]
    changed = merge(rows := RowStore(versions[k] for k in order), None)
    assert ({row.id: (row.text, row.labels) for row in rows}, changed) == (
        {"7": ("edited", ["flagged"]), "8": ("edited", ["ok"])},
        1,
    )


def test_without_times_the_later_row_wins_label_by_label():
    rows = [
        Row(0, "a", ["rude", "spam"], id="7"),
        Row(1, "a", [], id="7", missing=["rude"]),
        Row(2, "a", []),
        Row(3, "a", []),
    ]
    merge(stored := RowStore(rows), None)
    assert [(row.labels, row.missing) for row in stored] == [
        (["rude"], None),
        ([], None),
        ([], None),
    ]


def test_the_test_split_is_the_latest_weeks_and_no_group_straddles():
    start = datetime(2024, 1, 1)
    rows = [
        Row(
            n,
            f"comment {n}",
            ["ok"],
            time=(start + timedelta(hours=n)).isoformat(),
            group=f"regular {n % 100}" if n % 2 else f"guest {n}",
        )
        for n in range(2000)
    ]
    placed, splits = assembled(rows, test_weeks=2), defaultdict(set)
    for row in placed:
        splits[row.group].add(row.split)
    assert all((row.split == "test") == (row.line >= 2000 - 2 * 7 * 24) for row in placed)
    assert all(len(each) == 1 for each in splits.values())
    assert len(splits) == 1050
    assert {"test", "train"} < set().union(*(each for group, each in splits.items() if "regular" in group))
    assert len(assembled([row._replace(group=None) for row in rows], test_weeks=2)) == 2000
    with pytest.raises(ModsiftError, match="less than 20 weeks"):
        assembled(rows, test_weeks=20)


def test_a_source_with_only_train_and_test_gives_validation_from_train():
    rows = assembled(
        [Row(n, f"comment {n}", ["ok"], split="test" if n < 100 else "train") for n in range(1100)]
    )
    assert {row.split for row in rows[:100]} == {"test"}
    assert {row.split for row in rows[100:]} == {"train", "validation"}
    assert 70 < sum(row.split == "validation" for row in rows) < 130


def test_a_split_column_that_divides_a_group_is_refused():
    with pytest.raises(ModsiftError, match=r"'ann' is in train \(line 2\) and in test \(line 3\)"):
        assembled(
            [Row(2, "a", ["ok"], group="ann", split="train"), Row(3, "b", ["ok"], group="ann", split="test")]
        )
