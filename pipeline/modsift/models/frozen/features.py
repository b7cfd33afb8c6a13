"""What the regression reads of a text. Nothing here is fitted to labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from modsift.encoders.frozen_encoder import FrozenEncoder
from modsift.encoders.reader import Reader
from modsift.features.form import form
from modsift.models.linear.features import Features as Terms
from modsift.models.linear.settings import Settings as TermSettings
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import Member
from modsift.models.scores import log_odds
from modsift.text.names import Lookalikes

TERMS = TermSettings(features="bow", min_count=1)
_TOKEN = regex.compile(r"\w+|[^\w\s]")


def tokens(reader: Reader, texts: Sequence[str]) -> list[list[str]]:
    """The encoder knows a name when it sees one, and n-grams do not."""
    if reader.lexicon:
        texts = Lookalikes(reader.lexicon, reader.lexicon.counts)(texts)
    return list(map(_TOKEN.findall, reader(texts)))


class Inputs(NamedTuple):
    dense: NDArray[np.float32]
    counts: csr_array
    """Of words, word pairs and character n-grams."""
    blocks: NDArray[np.str_]
    """For each column of `dense`, its kind: vectors, prior or form."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(dense=self.dense[rows], counts=self.counts[rows])

    def tf_idf(self, idf: NDArray[np.float32]) -> csr_array:
        weighted = self.counts.copy()
        weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
        return (diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1)).clip(1e-12)) @ weighted).astype(
            np.float32
        )


@dataclass(frozen=True)
class Features:
    reader: Reader
    terms: Terms
    encoder: FrozenEncoder | None
    """None if it could not be downloaded."""
    prior: Perceptron | Member | None
    """A prior that has the same encoder is kept as its network alone, and costs no second pass."""

    def __call__(self, texts: Sequence[str]) -> Inputs:
        blocks = dict[str, NDArray[np.floating]](form=form(list(map(str.strip, texts))))
        if self.encoder:
            blocks["vectors"] = self.encoder(self.reader(texts))
        if isinstance(self.prior, Perceptron):
            blocks["prior"] = self.prior(blocks["vectors"])
        elif self.prior:
            blocks["prior"] = log_odds(self.prior.whole_scores(texts))
        names = np.repeat(list(blocks), [each.shape[1] for each in blocks.values()])
        return Inputs(
            np.hstack(list(blocks.values()), dtype=np.float32), self.terms(tokens(self.reader, texts)), names
        )
