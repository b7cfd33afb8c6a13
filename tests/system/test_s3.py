"""Sources and the registry on a real S3 server."""

import json
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

import pytest

import modsift
from helpers import ADD_OPTIONS, FIRST, NEW_EXPORT, OLD_EXPORT, PROBE, SECOND, STORED_REGISTRY, as_csv
from modsift.core.errors import NetworkError
from modsift.core.s3 import Bucket
from modsift.data.table import Table
from modsift.registry.models import ModelRegistry
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit

pytestmark = pytest.mark.usefixtures("s3", "workspace")


def test_a_prefix_of_several_pages_is_read_whole_and_followed(s3, cli):
    rows = (OLD_EXPORT + NEW_EXPORT)[:1010]
    for number, row in enumerate(rows):
        s3.put(f"many/{number % 3}/{number}.csv", as_csv([row]))
    s3.put("many/_SUCCESS", b"")
    s3.put("many-others/1.csv", as_csv([["not ours", "ok"]]))
    assert "1,010 rows" in cli("dataset", "add", "d", "s3://team/many", *ADD_OPTIONS)
    assert "downloaded 0 of 1,010" in cli("stage", "fetch", "d")

    s3.put("many/0/0.csv", as_csv([["rewritten", "ok"]]))
    s3.client.delete_object(Bucket="team", Key="many/1/1.csv")
    assert "downloaded 1 of 1,009" in cli("stage", "fetch", "d")
    cli("stage", "ingest", "d")
    assert set(Table.load(Path("data/ingested/d")).frame["text"]) == {
        "rewritten",
        *(text for text, _ in rows[2:]),
    }


def test_one_object_is_not_taken_for_a_prefix(s3, cli):
    s3.put("one.csv", as_csv(OLD_EXPORT))
    s3.put("one.csv.old", as_csv(NEW_EXPORT))
    assert "600 rows" in cli("dataset", "add", "d", "s3://team/one.csv", *ADD_OPTIONS)


@pytest.mark.parametrize(
    ("url", "key", "message"),
    [
        ("s3://team/absent", "dummy-access-key", "no file at or under"),
        ("s3://absent/a/", "dummy-access-key", "NoSuchBucket"),
        ("s3://team/ready", "dummy-wrong-key", "Check the URL and your AWS credentials"),
        ("s3://team/exports/", "dummy-reader-key", "Allow s3:ListBucket on arn:aws:s3:::team"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(cli, monkeypatch, url, key, message):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    monkeypatch.setattr("boto3.DEFAULT_SESSION", None)
    before = Path("params.yaml").read_text()
    error = cli("dataset", "add", "d", url, *ADD_OPTIONS, fails=True)
    assert message in error
    assert key not in error
    assert Path("params.yaml").read_text() == before


def flip(location, start):
    """Promote the two versions in turn, until that has changed the pointer four times."""
    registry, names, changes = ModelRegistry("d", location), cycle("12"), 0
    start.wait(120)
    while changes < 4:
        try:
            registry.promote(next(names), "race")
            changes += 1
        except modsift.ModsiftError as error:
            assert "live already" in str(error)


def test_racing_promotions_are_all_recorded_and_readers_see_whole_models(s3):
    for path in STORED_REGISTRY.rglob("*.*"):
        s3.put(f"race/{path.relative_to(STORED_REGISTRY)}", path.read_bytes())
    location, context = "s3://team/race", get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(4, context) as pool:
        start = manager.Barrier(4)
        writers = [pool.submit(flip, location, start) for _ in range(4)]
        while not all(each.done() for each in writers):
            assert modsift.load("d@live", registry=location).predict(PROBE) in (FIRST, SECOND)
    assert [each.exception() for each in writers] == [None] * 4
    decisions = ModelRegistry("d", location).index().decisions
    assert len(decisions) == 2 + 4 * 4
    assert [each.against for each in decisions[1:]] == [each.version for each in decisions[:-1]]


def test_a_write_with_an_old_tag_is_refused():
    bucket = Bucket("s3://team/swap")
    assert bucket.swap("key", b"one", None)
    old = bucket.get("key").tag
    assert bucket.swap("key", b"two", old)
    assert [bucket.swap("key", b"three", tag) for tag in (old, None)] == [False, False]
    assert not bucket.swap("key", b"two", old)  # two people who promote one version write the same bytes
    assert bucket.get("key").content == b"two"


def test_a_write_that_boto3_sends_twice_counts_as_written():
    bucket, statuses = Bucket("s3://team/twice"), []

    def lose_the_first_reply(response, attempts, **_):
        statuses.append(response[0].status_code)
        return 0 if attempts == 1 else None  # the seconds until the next attempt

    bucket._client.meta.events.register_first("needs-retry.s3.PutObject", lose_the_first_reply)
    assert bucket.swap("key", b"one", None)
    assert statuses == [200, 412]


def test_the_live_model_outlasts_a_server_killed_during_an_upload(s3, train, monkeypatch):
    monkeypatch.setenv("MODSIFT_REGISTRY", "s3://team/outage")
    train(OLD_EXPORT)
    swap = Bucket.swap

    def killing(self, key, *arguments):
        if key.endswith("weights.npz"):
            s3.kill()
        return swap(self, key, *arguments)

    with monkeypatch.context() as patch, pytest.raises(NetworkError, match="Cannot reach s3://team/outage"):
        patch.setattr(Bucket, "swap", killing)
        train(OLD_EXPORT + NEW_EXPORT)
    s3.start()
    assert modsift.load("d@live").predict(PROBE) == FIRST
    assert len(json.loads(Bucket("s3://team/outage").get("d/index.json").content)["versions"]) == 1
    assert submit(load_params(), "d", None).action == "promoted"
    assert modsift.load("d@live").predict(PROBE) == SECOND
