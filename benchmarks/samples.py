"""Samples of the catalog's corpora, as texts and whether each is harmful."""

from functools import cache
from random import Random
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from modsift.core.arrays import Mask
from modsift.data.catalog.corpora import CORPORA
from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION, SplitShares, assign_splits
from modsift.features.settings import FROZEN_ENCODER

ENGLISH, OTHER_LANGUAGES = ("olid", "ethos", "ucc"), ("told-br", "spanish-gold", "korean-hate")
"""Neither the built-in model nor its teacher trained on these."""


class Sample(NamedTuple):
    texts: list[str]
    harmful: Mask

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        return cls([row.text for row in rows], np.array([row.labels == [FLAGGED] for row in rows]))

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({"text": self.texts, "label": np.where(self.harmful, FLAGGED, OK)})


@cache
def rows_of(corpus: str, *splits: str) -> list[Row]:
    """Return the rows of these splits, one for each text, in a fixed random order."""
    placed = assign_splits(CORPORA[corpus].rows(), SplitShares())
    rows = list({row.key: row for row in placed if row.split in splits}.values())
    Random(0).shuffle(rows)
    return rows


def unseen_by(family: str, corpus: str) -> dict[str, object]:
    """Return settings with which a family may be tuned on a corpus's train split, which builtin may know."""
    is_known = family == "frozen" and corpus in CORPORA["general"].parts
    return {"encoder": FROZEN_ENCODER, "prior": None} if is_known else {}


def held_out(corpus: str, split: str, most: int) -> Sample:
    """The gate rows count as test rows here, since some corpora are small."""
    return Sample.of(rows_of(corpus, *((TEST, GATE) if split == TEST else (VALIDATION,)))[:most])


def balanced(corpus: str, size: int, draw: int, pool: int = 500) -> Sample:
    """Draw as many harmful training rows as harmless ones, from a pool that all draws share."""
    rows = rows_of(corpus, TRAIN)
    classes = [[row for row in rows if row.labels == [label]][: pool // 2] for label in (OK, FLAGGED)]
    return Sample.of([row for each in classes for row in Random(draw).sample(each, size // 2)])
