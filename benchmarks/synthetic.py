"""Comments in an invented language, in any number, whose vocabulary grows as that of real ones does.

Word frequencies follow Zipf's law with two exponents: 1 for a core vocabulary,
and 1.5 for a tail with no end. So the vocabulary grows as the number of words to the power 2/3.
"""

import csv
from collections.abc import Iterable
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from scipy.special import expit

CORE, TAIL_SHARE, MEAN_WORDS = 5000, 0.15, 14
_AT_ONCE = 1_000_000
_SYLLABLES = ["".join(each) for each in product("bcdfghjklmnprstvwz", "aeiou", ["", "n", "r", "s"])]


def _word(rank: int) -> str:
    """Rarer words are longer."""
    rank, last = divmod(rank, len(_SYLLABLES))
    return _SYLLABLES[last] + (_word(rank - 1) if rank else "")


def comments(rows: int, random: np.random.Generator) -> tuple[Iterable[str], Iterable[str], np.ndarray]:
    """Return the texts, their labels, and the ranks of the words in them."""
    lengths = 1 + random.negative_binomial(4, 4 / (MEAN_WORDS + 3), rows)
    core = 1 / (np.arange(CORE) + 3)
    ranks = random.choice(CORE, lengths.sum(), p=core / core.sum())
    rare = random.random(len(ranks)) < TAIL_SHARE
    ranks[rare] = np.minimum(CORE * (1 + random.pareto(0.5, rare.sum())), 1e12)
    # One word in 23 is rude, and the labels are noisy.
    ends = np.cumsum(lengths)
    rude = np.add.reduceat(ranks % 23 == 22, ends - lengths, dtype=int)
    labels = np.where(random.random(rows) < expit(4 * rude - 2.5), "rude", "ok")
    used, positions = np.unique(ranks, return_inverse=True)
    words = np.array([_word(rank) for rank in used.tolist()], dtype=object)[positions].tolist()
    return (" ".join(words[start:end]) for start, end in pairwise([0, *ends.tolist()])), labels.tolist(), used


def write_comments(path: Path, rows: int, seed: int = 0) -> int:
    """Write the columns id, text and label, and return the number of different words."""
    random, used = np.random.default_rng(seed), []
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for start in range(0, rows, _AT_ONCE):
            ids = range(start, min(start + _AT_ONCE, rows))
            texts, labels, ranks = comments(len(ids), random)
            writer.writerows(zip(ids, texts, labels, strict=True))
            used.append(ranks)
    return len(np.unique(np.concatenate(used)))
