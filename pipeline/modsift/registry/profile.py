"""What a version's data looked like when it was registered, and how far the data has moved since."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.model import Model
from modsift.core.arrays import Scores
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.evaluation.predictions import table_scores, unseen_predictions
from modsift.migrations.profiles import FORMAT_VERSION, Measuring, read_profile
from modsift.models.scores import stability_index
from modsift.registry.index import PROFILE, Drift
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Docs

FILE = PROFILE
MAX_DRIFT_ROWS = 20_000
_BINS = np.linspace(0, 1, 11)

Hashes = NDArray[np.uint64]


def hashes(values: Iterable[str]) -> Hashes:
    digests = (hashlib.blake2b(value.encode(), digest_size=8).digest() for value in values)
    return np.fromiter(digests, "S8").view("<u8")


def _hashed_tokens(docs: Docs) -> Hashes:
    return hashes(chain.from_iterable(docs))


def _unknown_share(tokens: Hashes, vocabulary: Hashes) -> float:
    return float((~np.isin(tokens, vocabulary)).sum() / max(len(tokens), 1))


def _histograms(model: Model, scores: Scores) -> NDArray[np.int64]:
    return np.array([np.histogram(scores[:, k], _BINS)[0] for k in model.manifest.space.decided])


@dataclass(frozen=True)
class Profile:
    """It holds hashes and counts, and no text."""

    texts: Hashes
    """Every text in the dataset."""
    fitted_texts: Hashes
    """Those that training could read: the train and validation splits, and unlabelled rows."""
    fitted_groups: Hashes
    vocabulary: Hashes
    label_shares: NDArray[np.float64]
    unknown_share: float
    """Of the validation split's tokens, like `histograms` a baseline for text that was not trained on."""
    histograms: NDArray[np.int64]
    measuring: Measuring

    @classmethod
    def of(cls, model: Model, table: Table, whole: Table | None = None) -> Self:
        """If `table` is a sample, `whole` has the keys and groups of all the rows."""
        train, tuned = table.labelled(TRAIN), table.labelled(VALIDATION)
        rows, fitted = (whole or table).frame, (whole or table).tuning_rows().frame
        vocabulary = np.unique(_hashed_tokens(model.tokens(train.texts())))
        return cls(
            texts=np.unique(hashes(rows["key"])),
            fitted_texts=np.unique(hashes(fitted["key"])),
            fitted_groups=np.unique(hashes(fitted["group"].dropna())),
            vocabulary=vocabulary,
            label_shares=np.average(train.targets(), axis=0, weights=train.weights()),
            unknown_share=_unknown_share(_hashed_tokens(model.tokens(tuned.texts())), vocabulary),
            histograms=_histograms(model, unseen_predictions(model, tuned).scores),
            measuring=Measuring(),
        )

    def to_bytes(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if name != "measuring"}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays, version=FORMAT_VERSION)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**read_profile(content))

    def fitted_on(self, table: Table) -> NDArray[np.bool_]:
        """Return which rows share their text or group with one that training could read."""
        keys, groups = hashes(table.frame["key"]), hashes(table.frame["group"].fillna(""))
        return np.isin(keys, self.fitted_texts) | np.isin(groups, self.fitted_groups)

    def _arrived(self, table: Table) -> NDArray[np.bool_]:
        return ~np.isin(hashes(table.frame["key"]), self.texts) & (table.frame["split"] != TEST).to_numpy()

    def drift(self, model: Model, table: Table, whole: Table | None = None) -> Drift:
        """Compare the rows that have arrived since with those of the time. `whole` is as for `of`."""
        rows = table.frame[self._arrived(table)]
        if rows.empty:
            return Drift(new_rows=0)
        some = rows.sample(min(len(rows), MAX_DRIFT_ROWS), random_state=0)
        labelled = Table(some[some["labels"].notna()], model.manifest.space)
        targets, weights = labelled.targets(), labelled.weights()
        shares = zip(self.label_shares, weights @ targets / len(targets), strict=True) if len(targets) else ()
        arrivals = replace(table, frame=some)
        texts = arrivals.texts()
        if self.measuring.with_lexicon:
            docs = model.tokens(texts)
        else:
            docs = Tokeniser(model.manifest.text, model.manifest.language).docs(texts)
        scores = table_scores(model, arrivals) if self.measuring.with_context else model.predict_proba(texts)
        return Drift(
            new_rows=int(self._arrived(whole or table).sum()),
            label_shares=dict(zip(model.labels, shares, strict=False)),
            unknown_tokens=(float(self.unknown_share), _unknown_share(_hashed_tokens(docs), self.vocabulary)),
            score_psi=max(map(stability_index, self.histograms, _histograms(model, scores))),
        )
