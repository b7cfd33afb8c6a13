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
from modsift.config.dataset import IngestSettings, SplitShares
from modsift.datasets import catalog
from modsift.datasets.download import MIRROR, PinnedFile
from modsift.datasets.labels import LabelReader
from modsift.datasets.rows import Row
from modsift.datasets.split import assign, text_key
from modsift.datasets.table import Table

SHARES = SplitShares()
mirrored = pytest.mark.skipif(not Path(os.environ.get(MIRROR, "/none")).is_dir(), reason=f"needs {MIRROR}")


def table(texts, **fields):
    return Table.from_rows(
        [Row(n, text, ["ok"], **fields) for n, text in enumerate(texts)], SPACES["binary"], SHARES
    )


def test_the_key_is_frozen():
    assert text_key("Hello, world!") == "ef097c253ad89d4c"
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
    Table.from_rows(rows, SPACES["multilabel"], SHARES).save(tmp_path)
    loaded = Table.load(tmp_path)
    assert loaded.space == SPACES["multilabel"]
    assert loaded.unlabelled().frame["text"].tolist() == ["a"]
    assert loaded.frame.iloc[2][["text", "id"]].tolist() == ["NA", "007"]


def reader(label=("label",), **values):
    return LabelReader(IngestSettings(source="f.csv", columns={"text": "text", "label": label}, **values))


def test_label_spellings():
    read = reader(positive=["1"], negative=["0"])
    assert [read([cell]) for cell in ("1", "1.0", "1,0", " TRUE", "yes")] == [(["flagged"], None)] * 5
    assert [read([cell]) for cell in ("No", " ", "10")] == [(["ok"], None), (None, None), (None, "10")]
    read = reader(positive=["tóxico"], negative=["ok"])
    assert [read([cell])[0] for cell in ("to\u0301xico", "ｏｋ")] == [["flagged"], ["ok"]]


def test_an_empty_cell_is_never_negative():
    read = reader(label=["rude", "spam"])
    assert [read(cells) for cells in (["1", "0"], ["0", "0"], ["", ""], ["1", ""])] == [
        (["rude"], None), ([], None), (None, None), (None, "1 | "),
    ]  # fmt: skip


def test_one_value_cannot_mean_two_classes():
    with pytest.raises(ModsiftError, match="two classes"):
        reader(positive=["yes"], negative=["1"])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv(MIRROR, raising=False)
    (tmp_path / "rows.csv").write_bytes(b"content")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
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


@mirrored
@pytest.mark.parametrize(
    ("name", "flagged", "rows"),
    [
        ("davidson", {None: 20_620}, 24_783),
        ("told-br", {"train": 7375, "validation": 908, "test": 972}, 21_000),
    ],
)
def test_corpora_have_their_published_counts(name, flagged, rows):
    corpus = catalog.corpus(name)
    parsed = list(corpus.rows())
    assert len(parsed) == rows
    assert Counter(row.split for row in parsed if row.labels == ["flagged"]) == flagged


@mirrored
def test_the_authors_word_list_joins_both_files():
    assert len(set(catalog.pt_lexicon()) - {""}) == 184
