"""Whether a comment's length changes its action, for each family that trains by default."""

import argparse
import warnings
from itertools import compress
from random import Random

import numpy as np
import pandas as pd

from actions import export
from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.core.cache import cache_folder
from modsift.data.catalog.corpora import CORPORA
from modsift.data.space import FLAGGED
from modsift.data.split import TEST, VALIDATION
from modsift.encoders.frozen_encoder import vector_cache
from modsift.models.families import DEFAULT_FAMILIES
from modsift.workspace.template import TEMPLATE
from samples import held_out, unseen_by

LABELS, DRAWS = 4000, 200
PREVALENCES = {"davidson": 0.83, "olid": None, "told-br": None}
"""Only a model that removes can show what length does to removals."""


def removals(model: Model, texts: list[str]) -> str:
    """Count the removable comments that allowed ones hide, and the allowed ones that are removed together."""
    actions, random = np.array(model.actions(texts)), Random(0)
    allowed, removable = (list(compress(texts, actions == each)) for each in ("allow", "remove"))
    if not (allowed and removable):
        return " | "
    hidden = joined = 0
    for between in (" ", "\n"):
        for count in (2, 25):
            fillers = [between.join(random.choices(allowed, k=count)) for _ in range(DRAWS // 2)]
            hidden += model.actions([each + between + random.choice(removable) for each in fillers]).count(
                "allow"
            )
            joined += model.actions(fillers).count("remove")
    cells = [f"{each} of {2 * DRAWS}" for each in (hidden, joined)]
    return " | ".join(cells)


def padding(model: Model, texts: list[str], harmful: list[bool], polite: list[str]) -> str:
    """Return the recall and false-positive rate, and how polite sentences in front change them."""
    random = Random(0)
    kinds = [[text for text, each in zip(texts, harmful, strict=True) if each == k][:DRAWS] for k in (1, 0)]

    def flagged(sentences: int) -> np.ndarray:
        padded = ([" ".join([*random.sample(polite, sentences), text]) for text in kind] for kind in kinds)
        return np.array([100 * np.equal(model.predict(each), FLAGGED).mean() for each in padded])

    plain = flagged(0)
    changes = (" / ".join(f"{each:+.0f}" for each in flagged(count) - plain) for count in (1, 3, 8))
    return " | ".join([" / ".join(f"{each:.0f}" for each in plain), *changes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=[VALIDATION, TEST], default=VALIDATION)
    parser.add_argument("--models", nargs="+", default=["frozen", *DEFAULT_FAMILIES])
    parser.add_argument("--corpora", nargs="+", choices=list(PREVALENCES), default=list(PREVALENCES))
    options, sample = parser.parse_args(), pd.read_csv(TEMPLATE / "data/sample/comments.csv")
    print("| Corpus | Model | As written | 1 polite sentence | 3 | 8 | Hidden | Removed when joined |")
    print(f"|---|---|{'--:|' * 6}")
    for corpus in options.corpora:
        language, (texts, harmful) = CORPORA[corpus].language, held_out(corpus, options.split, 2000)
        polite = sample["text"][(sample["label"] == "ok") & (sample["language"] == language)].tolist()
        for family in options.models:
            with (
                warnings.catch_warnings(action="ignore"),
                vector_cache(cache_folder() / "benchmarks" / corpus),
            ):
                trained = fit_table(
                    export(corpus, LABELS, 0, False), family, unseen_by(family, corpus), language
                )
                model = calibrated(trained, DecisionSettings(prevalence=PREVALENCES[corpus]))
                cells = padding(model, texts, harmful.tolist(), polite), removals(model, texts)
            print(f"| {corpus} | `{family}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
