"""`modsift.Classifier`: training behind scikit-learn's interface."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.comments import as_strings
from modsift.bundle.settings import DecisionSettings
from modsift.core.arrays import Scores
from modsift.data.cells import as_text
from modsift.data.labels import harmless_class
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN, VALIDATION, text_key
from modsift.data.table import Table

_VALIDATION_EVERY = 9
"""One row in this many is held out, which is the ratio of a workspace's train and validation splits."""


def _texts(X: Any) -> list[str]:
    """Return the texts of a list, a Series, or a table of one column."""
    values = np.asarray(list(X) if isinstance(X, Iterator) else X, dtype=object)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError("X must be a list of texts, or a table with one column of texts.")
    return values.ravel().tolist()


def _splits(keys: list[str], labels: list[list[str]]) -> list[str]:
    """Hold out a share of the rows of each class, however few there are. Copies of a text stay together."""
    classes, held_out = defaultdict[tuple[str, ...], set[str]](set), set[str]()
    for key, each in dict(zip(keys, labels, strict=True)).items():
        classes[tuple(each)].add(key)
    for members in classes.values():
        held_out.update(sorted(members)[1::_VALIDATION_EVERY])
    return [VALIDATION if key in held_out else TRAIN for key in keys]


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn estimator that classifies raw texts.

    `fit` holds out one row in nine for early stopping, calibration and thresholds, and trains on the rest.
    The target is one class for each text, or a matrix of 0 and 1 with a column for each label.

    Args:
        model: A model family, such as "lstm". By default, the family that suits that many rows.
        settings: The family's settings. `set_params` and grids reach one as `settings__hidden`.
        language: The codes of the texts' languages, such as "en,pt".
        harmless: The class that calls for no action. Of two, by default the one so named, or the first.
        precision: The precision that the threshold aims for, in place of the best macro-F1.
        recall: The recall that the threshold aims for, in place of the best macro-F1.
        prevalence: The harmful share of real traffic, if it differs from that of the training rows.

    Attributes:
        model_ (Model): The trained model, which can be saved and served.
        classes_ (ndarray): The classes, in the order of the columns of `predict_proba`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        settings: Mapping[str, object] | None = None,
        language: str = "en",
        harmless: object = None,
        precision: float | None = None,
        recall: float | None = None,
        prevalence: float | None = None,
    ) -> None:
        self.model, self.settings, self.language, self.harmless = model, settings, language, harmless
        self.precision, self.recall, self.prevalence = precision, recall, prevalence

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags

    def set_params(self, **params: object) -> Self:
        """Set parameters. A name such as `settings__hidden` sets one of the family's settings."""
        nested = {
            key.removeprefix("settings__"): params.pop(key)
            for key in list(params)
            if key.startswith("settings__")
        }
        super().set_params(**params)
        if nested:
            self.settings = {**(self.settings or {}), **nested}
        return self

    def _label_names(self, y: Any) -> tuple[LabelSpace, list[list[str]]]:
        """Set `classes_`, and return the label space and each row's labels."""
        kind = type_of_target(y)
        if kind == "multilabel-indicator":
            self.classes_ = np.arange(np.shape(y)[1])
            names = list(map(str, y.columns if isinstance(y, pd.DataFrame) else self.classes_))
            return LabelSpace(task="multilabel", labels=names), [
                list(compress(names, row)) for row in np.asarray(y)
            ]
        self.classes_, codes = np.unique(np.ravel(y), return_inverse=True)
        if kind not in ("binary", "multiclass") or len(names := list(map(as_text, self.classes_))) < 2:
            raise ValueError("y must hold two or more classes, or a column of 0 and 1 for each label.")
        return LabelSpace(task="binary" if len(names) == 2 else "multiclass", labels=names), [
            [names[k]] for k in codes
        ]

    def fit(self, X: Iterable[str], y: ArrayLike) -> Self:
        """Train on the texts `X` and their labels `y`."""
        texts = as_strings(_texts(X))
        check_consistent_length(texts, y)
        if self.settings and not self.model:
            raise ValueError("Settings belong to one model family. Name it with model=.")
        space, labels = self._label_names(y)
        keys = list(map(text_key, texts))
        rows = [
            Row(line, text, each, key=key, split=split)
            for line, (text, each, key, split) in enumerate(
                zip(texts, labels, keys, _splits(keys, labels), strict=True), 1
            )
            if text.strip()
        ]
        guess = harmless_class(space.labels) if space.exclusive else None
        aims = {"precision": self.precision, "recall": self.recall, "prevalence": self.prevalence}
        harmless = guess if self.harmless is None else as_text(self.harmless)
        decisions = DecisionSettings.parse(aims | {"harmless": harmless}, "Classifier")
        decisions.harmless_column(space)
        table = Table.from_rows(rows, space, {})
        trained = fit_table(table, self.model, self.settings or {}, self.language, decisions.harmless)
        self.model_ = calibrated(trained, decisions)
        return self

    def predict_proba(self, X: Iterable[str]) -> Scores:
        """Return each text's calibrated probability of each of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(_texts(X))

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Return each text's class at the model's thresholds, or its row of 0 and 1."""
        scores = self.predict_proba(X)
        decisions = self.model_.decide(scores)
        return (
            self.classes_[decisions.argmax(axis=1)]
            if self.model_.rule.space.exclusive
            else decisions.astype(int)
        )
