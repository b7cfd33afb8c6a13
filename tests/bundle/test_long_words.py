"""One endless word costs a bounded amount of memory, and leaves none of it taken."""

import tracemalloc
from random import Random
from string import ascii_lowercase

import numpy as np
import pytest

import modsift
from helpers import ROOT
from modsift.bundle.explain import explanation
from modsift.core.arrays import BATCH_CHARACTERS

STORED = ROOT / "tests/stored/format-5"
ALPHABETS = {"latin": ascii_lowercase, "han": [chr(0x4E00 + k) for k in range(3000)]}


def word(alphabet, size):
    return "".join(Random(0).choices(ALPHABETS[alphabet], k=size))


@pytest.mark.parametrize(("family", "alphabet"), [("linear", "latin"), ("fast", "han"), ("gcn", "han")])
def test_a_word_of_200_000_letters_takes_little_memory(family, alphabet):
    model, text = modsift.load(STORED / family), word(alphabet, 200_000)
    model.judge(["a first text"])
    tracemalloc.start()
    try:
        scores = model.judge([text]).scores[0]
        explanation(model, "", text, scores, [1])
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 32e6
    assert kept < 3e6


@pytest.mark.parametrize("family", ["linear", "fast", "ensemble"])
def test_scoring_in_batches_changes_no_score(family):
    model, texts = modsift.load(STORED / family), ["you fool " * 10, "a new photo " * 10, ""]
    copies = BATCH_CHARACTERS // 100
    expected = np.tile(model.whole_scores(texts), (copies, 1))
    np.testing.assert_allclose(model.whole_scores(texts * copies), expected, atol=1e-6)


def test_all_of_a_long_text_counts_for_its_script():
    read, unread = "a new photo " * 20_000, word("han", 10_000)
    texts = [unread + " " + read, "a photo", read + unread * 10]
    assert modsift.load(STORED / "fast").unread(texts).tolist() == [False, False, True]
