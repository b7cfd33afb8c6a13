"""The texts that a student learns from, some shortened, padded or respelled, and their targets."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.protocol import TrainingData
from modsift.models.students.fast import Settings
from modsift.text.respelling import KINDS, respell

MAX_VARIANTS = 200_000
"""The most variants in all. A dataset that is large enough to reach this gains little from more."""
_RESPELLED_TEXTS, _RESPELLED_WORDS = 0.3, 0.3
_PADDED, _MOST_PADDING = 0.2, 6


class DistillationSet(NamedTuple):
    texts: list[str]
    targets: NDArray[np.float32]


def _variant(texts: Sequence[str], random: Random) -> str:
    """Return a part of one text, some of its words, or parts of two texts."""

    def part() -> list[str]:
        words = random.choice(texts).split()
        length = random.randint(0, len(words))
        start = random.randint(0, len(words) - length)
        return words[start : start + length]

    match random.randrange(3):
        case 0:
            return " ".join(part())
        case 1:
            return " ".join(word for word in random.choice(texts).split() if random.random() < 0.7)
    return " ".join(part() + part())


def _padded(texts: Sequence[str], harm: Floats, count: int, random: Random) -> tuple[list[str], list[int]]:
    """Return texts with mild ones around them, and for each the position of its worst part.

    Scoring the sentences of most texts would cost the student its speed, so it learns to ignore padding.
    """
    mild = np.argsort(harm, kind="stable")[: len(harm) // 8 + 1].tolist()
    # Half of them are mild throughout, or length itself would seem a sign of harm.
    cores = [random.choice(mild) if number % 2 else random.randrange(len(texts)) for number in range(count)]
    groups = [[core, *random.choices(mild, k=random.randint(1, _MOST_PADDING))] for core in cores]
    padded = [" ".join(texts[k] for k in random.sample(each, len(each))) for each in groups]
    return padded, [max(each, key=harm.__getitem__) for each in groups]


def _teacher_scores(data: TrainingData, texts: list[str]) -> Scores:
    """Return the teachers' mean probabilities, calibrated on the validation split."""
    if not data.others:
        raise ModsiftError("The fast model needs a teacher: another model of the same dataset.")

    def mean(texts: Sequence[str]) -> Scores:
        return np.mean([each.whole_scores(texts) for each in data.others.values()], axis=0)

    rows = data.validation
    scalings = fit_calibration(
        mean(rows.texts), rows.targets, rows.known, np.ones(len(rows.texts)), data.space
    )
    return calibrate(mean(texts), scalings, data.space)


def distillation_set(settings: Settings, data: TrainingData, texts: list[str]) -> DistillationSet:
    """Return `texts`, which are the training rows and then the unlabelled ones, followed by variants."""
    random, rows = Random(settings.seed), data.train
    variants = [_variant(texts, random) for _ in range(min(settings.variants * len(texts), MAX_VARIANTS))]
    targets = _teacher_scores(data, texts + variants)
    targets[: len(rows.targets)] += (
        settings.label_weight * rows.known * (rows.targets - targets[: len(rows.targets)])
    )
    harm = next(iter(data.others.values())).highest_harm(targets)
    if harm is not None:
        padded, sources = _padded(texts + variants, harm, round(_PADDED * len(variants)), random)
        variants, targets = variants + padded, np.vstack([targets, targets[sources]])
    # The teacher has read the plain text, so the student learns what a respelling stands for.
    variants = [
        respell(text, random.choice(list(KINDS.values())), _RESPELLED_WORDS, random)
        if random.random() < _RESPELLED_TEXTS
        else text
        for text in variants
    ]
    return DistillationSet(texts + variants, targets.astype(np.float32))
