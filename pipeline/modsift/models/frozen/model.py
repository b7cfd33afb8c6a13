"""frozen and frozen-mlp: a small model on the vectors of an encoder that is not trained.

frozen's is a regression, which also reads n-grams, form and a prior's scores. frozen-mlp's is a network.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_array

from modsift.core.arrays import Floats, Scores
from modsift.core.builtin import BUILTIN
from modsift.core.files import ONNX
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.encoders.encoder import Encoder
from modsift.encoders.frozen_encoder import TUNED, frozen_vectors
from modsift.encoders.hub import manifest_of
from modsift.encoders.pieces import Reader
from modsift.features.form import form
from modsift.models.encoder_settings import WithEncoder
from modsift.models.frozen.regression import as_logits
from modsift.models.linear.model import Features as Terms
from modsift.models.linear.model import Settings as TermSettings
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import (
    BaseClassifier,
    Member,
    load_arrays,
    load_vocabularies,
    save_arrays,
    save_vocabularies,
)
from modsift.models.scores import from_logits, log_odds
from modsift.models.settings import AUTO, NeuralSettings, SearchSpace
from modsift.text.lexicon import Lexicon, Lookalikes

TERMS = TermSettings(features="bow", min_count=2)
"""A term of one comment alone is not stored, since a bundle outlives a comment that is erased."""
_TOKEN = regex.compile(r"\w+|[^\w\s]")
_OF_A_WORKSPACE = regex.compile(r"models/[^/]+/[^/]+")


class _Frozen(WithEncoder):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    encoder: str = BUILTIN
    """A compact or transformer bundle, or else as for any other family."""

    def watch(self) -> str | None:
        """A workspace's model may be yet to train."""
        return self.encoder if _OF_A_WORKSPACE.fullmatch(self.encoder) else super().watch()


class Settings(_Frozen):
    prior: str | None = AUTO
    """A bundle whose scores are features too. `auto` is the encoder if that has scores, or else builtin."""
    cross_validate: bool = True
    """Whether every label trains. If not, only the train split does, and other models can learn from this."""
    max_borrowed: PositiveInt = 2000
    """The most rows of other communities that are read. Each costs a pass through the encoder."""

    @property
    def reads_own_scores(self) -> bool:
        """Whether the encoder is the prior too, so that one pass gives the vectors and the scores."""
        is_tuned = _OF_A_WORKSPACE.fullmatch(self.encoder) or manifest_of(self.encoder).get("family") in TUNED
        return self.prior in (AUTO, self.encoder) and bool(is_tuned)

    def outside_model(self) -> str | None:
        if self.reads_own_scores:
            return None
        return BUILTIN if self.prior == AUTO else self.prior

    def cross_validates(self) -> bool:
        return self.cross_validate


class MlpSettings(_Frozen, NeuralSettings):
    hidden: PositiveInt = 256
    dropout: Dropout = 0.5
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 6
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.001
    weight_decay: NonNegativeFloat = 3
    """So high a value costs little on the training corpora, and gains on other communities and languages."""
    class_balance: Share = 0

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.0003, 0.001, 0.003),
        "weight_decay": (0.01, 0.3, 1, 3),
        "hidden": (64, 256, 512),
        "dropout": (0.1, 0.3, 0.5),
    }


def tokens(reader: Reader, texts: Sequence[str]) -> list[list[str]]:
    """The encoder knows a name when it sees one, and n-grams do not."""
    if reader.lexicon:
        texts = Lookalikes(reader.lexicon, reader.lexicon.counts)(texts)
    return list(map(_TOKEN.findall, reader(texts)))


class Inputs(NamedTuple):
    dense: NDArray[np.float32]
    counts: csr_array
    """Of words, word pairs and character n-grams."""
    widths: dict[str, int]
    """How many columns of `dense` are of each kind, in their order. The kinds are form, vectors and prior."""

    def with_own_scores(self, count: int) -> Self:
        """Return the same columns, of which the encoder's first few count as the prior's."""
        widths = {"form": self.widths["form"], "prior": count, "vectors": self.widths["vectors"] - count}
        return self._replace(widths=widths)

    @property
    def kinds(self) -> NDArray[np.str_]:
        """The kind of each column of `dense`."""
        return np.repeat(list(self.widths), list(self.widths.values()))

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(dense=self.dense[rows], counts=self.counts[rows])

    def tf_idf(self, idf: NDArray[np.float32]) -> csr_array:
        """It works on the arrays: for one text, SciPy's operators take half as long as the encoder."""
        counts = self.counts
        values = (1 + np.log(counts.data)) * idf[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        lengths = np.sqrt(np.bincount(rows, values**2)).clip(1e-12)
        values = (values / lengths[rows]).astype(np.float32)
        return csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


class Head(NamedTuple):
    dense: NDArray[np.float32]
    terms: NDArray[np.float32]
    bias: NDArray[np.float64]
    idf: NDArray[np.float32]

    def __call__(self, inputs: Inputs, space: LabelSpace) -> Scores:
        sums = inputs.dense.astype(np.float64) @ self.dense + inputs.tf_idf(self.idf) @ self.terms + self.bias
        return from_logits(as_logits(sums, space), space)


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """frozen-mlp has only `network`. frozen has `terms` and `head`, which also reads any prior's scores."""

    space: LabelSpace
    reader: Reader
    encoder: Encoder | None
    """None in a stored bundle that was trained without one."""
    network: Perceptron | None = None
    """In frozen, this is a prior that has the same encoder, and so costs no second pass."""
    prior: Member | None = None
    """Any other prior."""
    terms: Terms | None = None
    head: Head | None = None

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        assert self.encoder
        return frozen_vectors(self.encoder, self.reader(texts))

    def inputs(self, texts: Sequence[str]) -> Inputs:
        """Return what the head reads."""
        assert self.terms
        blocks = dict[str, NDArray[np.floating]](form=form(list(map(str.strip, texts))))
        if self.encoder:
            blocks["vectors"] = self.vectors(texts)
        if self.network:
            blocks["prior"] = self.network(blocks["vectors"])
        elif self.prior:
            blocks["prior"] = log_odds(self.prior.whole_scores(texts))
        dense = np.hstack(list(blocks.values()), dtype=np.float32)
        widths = {name: each.shape[1] for name, each in blocks.items()}
        return Inputs(dense, self.terms(tokens(self.reader, texts)), widths)

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        if self.head:
            return self.head(self.inputs(texts), self.space)
        assert self.network
        return from_logits(self.network(self.vectors(texts)), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats | None:
        return self.encoder.pieces.unread_share(texts) if self.encoder else None

    def as_onnx(self) -> Self:
        return self.with_members([each.exported() for each in self.members()])

    def lexicon(self) -> Lexicon | None:
        return self.reader.lexicon

    def members(self) -> Sequence[Member]:
        return [self.prior] if self.prior else []

    def with_members(self, members: Sequence[Member]) -> Self:
        return replace(self, prior=members[0]) if members else self

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        if self.encoder:
            self.encoder.save(folder)
        if self.terms:
            save_vocabularies(folder, self.terms.vocabularies)
        head = self.head._asdict() if self.head else {}
        network = self.network._asdict() if self.network else {}
        save_arrays(folder, head | network)

    @classmethod
    def load(cls, folder: Path, settings: Settings | MlpSettings, space: LabelSpace) -> Self:
        arrays = load_arrays(folder)
        encoder = Encoder.load(folder) if (folder / ONNX).is_file() else None
        network = Perceptron.among(arrays) if "first" in arrays else None
        classifier = cls(space, Reader.load(folder), encoder, network)
        if isinstance(settings, MlpSettings):
            return classifier
        head = Head(*(arrays[name] for name in Head._fields))
        return replace(classifier, terms=Terms(TERMS, load_vocabularies(folder), {}), head=head)
