import gzip
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors

from modsift import ModsiftError
from modsift.features.settings import EmbedSettings
from modsift.features.vectors import Vectors, read_vectors


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("glove.txt", {"write_header": False}),
        ("glove.txt.gz", {"write_header": False}),
        ("word2vec.vec", {}),
        ("word2vec.bin", {"binary": True}),
        ("word2vec.bin.gz", {"binary": True}),
    ],
)
def test_files_that_gensim_writes(tmp_path, name, options):
    written = KeyedVectors(5)
    written.add_vectors(["the", "ação", "other", "😂"], np.random.default_rng(0).normal(size=(4, 5)))
    written.save_word2vec_format(str(tmp_path / name), **options)
    found = read_vectors(tmp_path / name, ["😂", "ação", "the", "absent"])
    assert found.keys() == {"the", "ação", "😂"}
    for word, vector in found.items():
        np.testing.assert_allclose(vector, written[word], rtol=1e-6)


def test_the_odd_tokens_of_published_glove_files(tmp_path):
    lines = [
        ", 0 0",
        ". . . 9 9",
        "to a@example.org 9 9",
        "\x85 9 9",
        "a\xa0b 9 9",
        ". 1 2 ",
        "to 3e-1 -4\r",
        "to 9 9",
    ]
    (tmp_path / "glove.txt").write_bytes("\n".join(lines).encode() + b"\n\xc3 9 9\n\n")
    found = read_vectors(tmp_path / "glove.txt", [".", "to", "a"])
    assert {word: vector.tolist() for word, vector in found.items()} == {
        ".": [1, 2],
        "to": pytest.approx([0.3, -4]),
    }


def test_the_original_binary_format_has_line_breaks(tmp_path):
    entries = [
        word + b" " + np.array([n, 10], "<f4").tobytes() + b"\n" for n, word in enumerate([b"a", b"b"])
    ]
    (tmp_path / "v.bin").write_bytes(b"2 2\n" + b"".join(entries))
    assert read_vectors(tmp_path / "v.bin", ["b"])["b"].tolist() == [1, 10]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"", "no vector"),
        ("v.txt", b"a 1 2\nb 1\n", "line 2 has 1 numbers, not 2"),
        ("v.txt", b"3 2\na 1 2\n", "after 1 of 3"),
        ("v.txt", b"a nan 2\n", "not finite"),
        ("v.txt", b"not a vector file\n", "not a whole"),
        ("v.bin", b"2 1\na \0\0\0\0b \0", "after 1 of 2"),
        ("v.txt.gz", gzip.compress(b"a 1 2\n", mtime=0)[:-6], "not a whole"),
    ],
)
def test_broken_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModsiftError, match=message):
        read_vectors(tmp_path / name, ["a"])


def test_unwanted_words_are_not_kept(tmp_path):
    path = tmp_path / "v.txt"
    path.write_text("".join(f"w{n}{' 0.125' * 50}\n" for n in range(20_000)))
    tracemalloc.start()
    found = read_vectors(path, ["w19999"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(found) == ["w19999"]
    assert peak < path.stat().st_size / 5


def test_an_unknown_word_has_a_seeded_vector_of_its_own(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2 3\n")

    def vector(docs, seed):
        vectors = Vectors.fit(docs, EmbedSettings(file=str(tmp_path / "v.txt"), min_count=1, seed=seed))
        return vectors.matrix[vectors.vocabulary.index["z"]].tolist()

    assert vector([["a", "z"]], 0) == vector([["a", "b", "c", "z"]], 0) != vector([["a", "z"]], 1)
    with pytest.raises(ModsiftError, match="none of"):
        vector([["z"]], 0)


def test_trained_vectors_put_words_of_one_context_together():
    docs = [[verb, noun] for verb in ("eat", "cook") for noun in ("soup", "rice")]
    docs += [[verb, noun] for verb in ("drive", "park") for noun in ("bus", "car")]
    vectors = Vectors.train(docs, EmbedSettings(dimensions=20))
    soup, rice, bus = (vectors.matrix[vectors.vocabulary.index[word]] for word in ("soup", "rice", "bus"))
    assert vectors.matrix.shape == (8, 20)
    assert (soup @ rice, soup @ bus) == pytest.approx((1, 0), abs=0.01)
