"""What only the paper's variants of lgc train with: a list of words, and five other classifiers."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from modsift.core.arrays import Floats
from modsift.core.errors import ModsiftError
from modsift.core.web import PinnedFile
from modsift.models.graph.lgc_settings import PT_LEXICON, Settings
from modsift.models.protocol import Arrays, WordList
from modsift.text.tokeniser import Tokeniser

_DATA = "https://raw.githubusercontent.com/rafaelanchieta/toxic/8add43f237d559fd031cdcd65aa3a4c2b6c43d9c/data"
_BAD_WORDS = PinnedFile(
    PT_LEXICON,
    f"{_DATA}/badword_list.json",
    "3e55c46e534f9982471839ceff12dad5865562e0254c59e08560895869e39cb5",
)
_VOCABULARY = PinnedFile(
    PT_LEXICON, f"{_DATA}/vocabulary.txt", "350e744ae6712816c603480d8000b5414631730792ef790ac61ba3f7b167cedd"
)
PT_LEXICON_NOTE = (
    "Uses the word list of Saraiva, Anchiêta, Neto and Moura (2021), which states no licence. "
    "It overlaps the keywords with which ToLD-Br was collected, which flatters results on that corpus."
)
SVM_GAMMA = 0.5


def pt_lexicon() -> list[str]:
    return json.loads(_BAD_WORDS.read()) + re.split(r"[,\n]", _VOCABULARY.read().decode())


def read_word_list(source: str, tokeniser: Tokeniser) -> WordList:
    """Return the list's entries, tokenised like the texts, and the note that goes with any result."""
    if source == PT_LEXICON:
        lines, note = pt_lexicon(), PT_LEXICON_NOTE
    else:
        try:
            lines = Path(source).read_text(encoding="utf-8-sig").splitlines()
        except UnicodeError as error:
            raise ModsiftError(f"The word list {source} is not UTF-8 text. Save it as UTF-8.") from error
        note = f"Uses the word list {Path(source).name}."
        for number, line in enumerate(lines, start=1):
            if any(separator in line.strip() for separator in ",;\t"):
                raise ModsiftError(
                    f"{source}, line {number}: a word list has one entry a line, with no separators."
                )
    return {"note": note, "entries": sorted({" ".join(tokeniser(line)) for line in lines} - {""})}


def new_estimator(settings: Settings) -> Any:
    seed, depth = settings.seed, settings.depth
    return {
        "mlp": MLPClassifier((32,), learning_rate_init=0.01, random_state=seed),
        "naive-bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(max_depth=depth, random_state=seed),
        "svm": SVC(gamma=SVM_GAMMA),
        "boosting": GradientBoostingClassifier(
            n_estimators=settings.trees, max_depth=depth, init="zero", random_state=seed
        ),
    }[settings.classifier]


def _forest(trees: list[Any], values: list[Floats]) -> Arrays:
    """Join trees into one table of nodes, in which a leaf has the children -1."""
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [np.stack([tree.children_left, tree.children_right], axis=1) for tree in trees]
    return {
        "roots": roots,
        "children": np.vstack(
            [np.where(each < 0, -1, each + root) for each, root in zip(children, roots, strict=True)]
        ),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]),
        "cut": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate(values),
    }


def as_arrays(estimator: Any) -> Arrays:
    """Return what `paper_probability` reads of a fitted estimator."""
    match estimator:
        case MLPClassifier():
            (inner, outer), (inner_bias, bias) = estimator.coefs_, estimator.intercepts_
            return {"inner": inner, "inner_bias": inner_bias, "weights": outer[:, 0], "bias": bias}
        case GaussianNB():
            # scikit-learn's own floor is relative, and so 0 where no seed shares a token with another.
            variance = estimator.var_.clip(1e-12)
            return {"mean": estimator.theta_, "variance": variance, "prior": estimator.class_prior_}
        case SVC():
            return {
                "support": estimator.support_vectors_,
                "gamma": np.array(estimator.gamma),
                "weights": estimator.dual_coef_[0],
                "bias": estimator.intercept_,
            }
        case DecisionTreeClassifier():
            return _forest([estimator.tree_], [estimator.tree_.value[:, 0, 1]])
        case _:
            trees = [each.tree_ for each in estimator.estimators_[:, 0]]
            return _forest(trees, [estimator.learning_rate * tree.value[:, 0, 0] for tree in trees])
