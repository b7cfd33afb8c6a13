import os
import socket
import threading
from collections import Counter
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import SPACES
from modsift import ModsiftError
from modsift.core.web import MIRROR, PinnedFile
from modsift.data.catalog import corpora as catalog
from modsift.data.erasure.marks import id_mark, near_copy_mark
from modsift.data.rows import Row
from modsift.data.split import SplitShares, assign, assign_splits, text_key
from modsift.data.table import Table
from modsift.models.graph.lgc_paper_training import pt_lexicon

SHARES = SplitShares()
mirrored = pytest.mark.skipif(not Path(os.environ.get(MIRROR, "/none")).is_dir(), reason=f"needs {MIRROR}")


def table(texts, **fields):
    rows = [Row(n, text, ["ok"], **fields) for n, text in enumerate(texts)]
    return Table.from_rows(assign_splits(rows, SHARES), SPACES["binary"], {})


def test_the_key_is_frozen():
    assert text_key("Hello, world!") == "ef097c253ad89d4c"
    assert (near_copy_mark("Hello, world!"), id_mark("7")) == ("text-ef097c253ad89d4c", "id-e75017cace788f82")
    assert [assign(text_key(f"comment {n}"), None, SHARES)[:2] for n in range(12)] == [
        "tr",
        "tr",
        "va",
        "tr",
        "tr",
        "tr",
        "ga",
        "tr",
        "tr",
        "ga",
        "tr",
        "tr",
    ]
    assert [assign("0", f"thread {n}", SHARES)[:2] for n in range(12)] == [
        "tr",
        "tr",
        "tr",
        "tr",
        "tr",
        "tr",
        "tr",
        "ga",
        "tr",
        "tr",
        "tr",
        "va",
    ]


def test_near_copies_share_a_key():
    copies = [
        "Nice work & thanks",
        "nice  WORK &amp; thanks!",
        "RT @sam: nice work thanks https://example.org/1",
    ]
    assert len(set(map(text_key, copies))) == 1
    assert len(set(map(text_key, ["nice work", "nice walk", "😂", "🙄", "???", "!!!"]))) == 6


@given(st.lists(st.text(), min_size=1, max_size=8), st.lists(st.text(), max_size=8))
def test_a_row_keeps_its_split_as_the_data_grows(old, new):
    assert table(new + old).frame["split"].tolist()[len(new) :] == table(old).frame["split"].tolist()


def test_splits_have_their_shares():
    counts = table(f"comment {n}" for n in range(10_000)).frame["split"].value_counts(normalize=True)
    assert counts.to_dict() == pytest.approx(
        {"train": 0.7, "validation": 0.1, "gate": 0.1, "test": 0.1}, abs=0.015
    )


def test_a_group_stays_in_one_split():
    assert table((f"comment {n}" for n in range(50)), group="thread 1").frame["split"].nunique() == 1


def test_no_label_differs_from_no_labels_in_parquet(tmp_path):
    rows = [Row(2, "a", None), Row(3, "b", []), Row(4, "NA", ["spam"], id="007")]
    Table.from_rows(rows, SPACES["multilabel"], {}).save(tmp_path)
    loaded = Table.load(tmp_path)
    assert loaded.space == SPACES["multilabel"]
    assert loaded.unlabelled().frame["text"].tolist() == ["a"]
    assert loaded.frame.iloc[2][["text", "id"]].tolist() == ["NA", "007"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv(MIRROR, raising=False)
    (tmp_path / "rows.csv").write_bytes(b"content")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_downloads_are_verified(server):
    assert PinnedFile("c", f"{server}/rows.csv", sha256(b"content").hexdigest()).read() == b"content"
    with pytest.raises(ModsiftError, match="SHA-256"):
        PinnedFile("c", f"{server}/rows.csv", "0" * 64).read()
    with pytest.raises(ModsiftError, match=f"HTTP 404.*{MIRROR}"):
        PinnedFile("c", f"{server}/gone.csv", "").read()


def test_an_unreachable_url_names_the_mirror(monkeypatch):
    monkeypatch.delenv(MIRROR, raising=False)
    with socket.socket() as closed, pytest.raises(ModsiftError, match=f"c/rows.csv and set {MIRROR}"):
        closed.bind(("127.0.0.1", 0))
        PinnedFile("c", f"http://127.0.0.1:{closed.getsockname()[1]}/rows.csv", "").read()


def test_the_mirror_is_verified_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR, str(tmp_path))
    pinned = PinnedFile("c", f"{server}/rows.csv", sha256(b"content").hexdigest())
    with pytest.raises(ModsiftError, match="is missing"):
        pinned.read()
    (tmp_path / "c").mkdir()
    (tmp_path / "c/rows.csv").write_bytes(b"changed")
    with pytest.raises(ModsiftError, match="SHA-256"):
        pinned.read()


OFFICIAL = ("train", "validation", "test")


@mirrored
@pytest.mark.parametrize(
    ("name", "rows", "labels", "splits"),
    [
        ("davidson", 24_783, {"flagged": 20_620}, ()),
        ("davidson-classes", 24_783, {"hate": 1430, "offensive": 19_190, "neither": 4163}, ()),
        ("told-br", 21_000, {"flagged": 7375 + 908 + 972}, (16_800, 2100, 2100)),
        (
            "told-br-categories",
            21_000,
            {"homophobia": 344, "obscene": 6652, "racism": 138},
            (16_800, 2100, 2100),
        ),
        ("clickbait", 32_000, {"flagged": 15_999}, ()),
        ("convabuse", 4185, {}, ()),
        ("covid-constraint", 10_700, {"flagged": 5100}, (6420, 2140, 2140)),
        ("edos", 20_000, {"flagged": 4854}, (14_000, 2000, 4000)),
        ("ethos", 998, {"flagged": 433}, ()),
        ("hatecheck", 3728, {"flagged": 2563}, (0, 0, 3728)),
        ("jigsaw-rules", 2029, {}, ()),
        ("olid", 14_100, {"flagged": 4640}, (11_916, 1324, 860)),
        ("sms-spam", 5574, {"flagged": 747}, ()),
        ("tupy", 10_000, {}, ()),
        ("ucc", 8852, {}, (4427, 0, 4425)),
        ("youtube-spam", 1956, {"flagged": 1005}, ()),
    ],
)
def test_corpora_have_their_published_counts(name, rows, labels, splits):
    corpus = catalog.corpus(name)
    parsed = list(corpus.rows())
    counts, found = (
        Counter(label for row in parsed for label in row.labels),
        Counter(row.split for row in parsed),
    )
    assert len(parsed) == rows
    assert set(counts) == set(corpus.space.labels)
    assert counts.items() >= labels.items()
    assert tuple(found[split] for split in OFFICIAL) == (splits or (0, 0, 0))
    assert len({row.id for row in parsed}) >= rows - 3  # youtube-spam repeats three


@mirrored
def test_told_br_has_the_same_splits_in_both_forms():
    binary, six = (
        Counter((row.text, row.split) for row in catalog.corpus(name).rows())
        for name in ("told-br", "told-br-categories")
    )
    assert binary == six


@mirrored
def test_the_authors_word_list_joins_both_files():
    assert len(set(pt_lexicon()) - {""}) == 184
