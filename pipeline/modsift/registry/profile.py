"""What a version's data looked like when it was registered, and how far the data has moved since."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.model import Model
from modsift.core.arrays import Scores
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.evaluation.predictions import table_scores, unseen_predictions
from modsift.models.scores import stability_index
from modsift.registry.index import Drift
from modsift.text.tokeniser import Tokeniser

FILE, FORMAT_VERSION = "profile.npz", 3
MAX_DRIFT_ROWS = 20_000
_BINS = np.linspace(0, 1, 11)

Hashes = NDArray[np.uint64]


def hashes(values: Iterable[str]) -> Hashes:
    digests = (hashlib.blake2b(value.encode(), digest_size=8).digest() for value in values)
    return np.fromiter(digests, "S8").view("<u8")


def _tokens(model: Model, texts: Iterable[str], version: int = FORMAT_VERSION) -> Hashes:
    """A profile of version 1 was made without the model's lexicon, and is compared with tokens made alike."""
    tokens = model.tokens if version > 1 else Tokeniser(model.manifest.text, model.manifest.language).docs
    return hashes(chain.from_iterable(tokens(list(texts))))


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
    version: int = 1

    @classmethod
    def of(cls, model: Model, table: Table, whole: Table | None = None) -> Self:
        """If `table` is a sample, `whole` has the keys and groups of all the rows."""
        train, tuned = table.labelled(TRAIN), table.labelled(VALIDATION)
        rows, fitted = (whole or table).frame, (whole or table).tuning_rows().frame
        vocabulary = np.unique(_tokens(model, train.frame["text"]))
        return cls(
            texts=np.unique(hashes(rows["key"])),
            fitted_texts=np.unique(hashes(fitted["key"])),
            fitted_groups=np.unique(hashes(fitted["group"].dropna())),
            vocabulary=vocabulary,
            label_shares=np.average(train.targets(), axis=0, weights=train.weights()),
            unknown_share=_unknown_share(_tokens(model, tuned.texts()), vocabulary),
            histograms=_histograms(model, unseen_predictions(model, tuned).scores),
            version=FORMAT_VERSION,
        )

    def to_bytes(self) -> bytes:
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **asdict(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return cls(**arrays)

    def fitted_on(self, table: Table) -> NDArray[np.bool_]:
        """Return which rows share their text or group with one that training could read."""
        keys, groups = hashes(table.frame["key"]), hashes(table.frame["group"].fillna(""))
        return np.isin(keys, self.fitted_texts) | np.isin(groups, self.fitted_groups)

    def _arrived(self, table: Table) -> NDArray[np.bool_]:
        return ~np.isin(hashes(table.frame["key"]), self.texts) & (table.frame["split"] != TEST).to_numpy()

    def drift(self, model: Model, table: Table, whole: Table | None = None) -> Drift:
        """Compare the rows that have arrived since with those of the time. `whole` is as for `of`."""
        if (rows := table.frame[self._arrived(table)]).empty:
            return Drift(new_rows=0)
        some = rows.sample(min(len(rows), MAX_DRIFT_ROWS), random_state=0)
        labelled = Table(some[some["labels"].notna()], model.manifest.space)
        targets, weights = labelled.targets(), labelled.weights()
        shares = zip(self.label_shares, weights @ targets / len(targets), strict=True) if len(targets) else ()
        unknown = _unknown_share(_tokens(model, some["text"], self.version), self.vocabulary)
        # Before version 3, a profile's scores were those of the texts without their context.
        arrivals = replace(table, frame=some)
        scores = table_scores(model, arrivals) if self.version > 2 else model.predict_proba(arrivals.texts())
        return Drift(
            new_rows=int(self._arrived(whole or table).sum()),
            label_shares=dict(zip(model.labels, shares, strict=False)),
            unknown_tokens=(float(self.unknown_share), unknown),
            score_psi=max(map(stability_index, self.histograms, _histograms(model, scores))),
        )
