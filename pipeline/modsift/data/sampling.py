"""The sample of a dataset that is too large for a model to hold in memory."""

from dataclasses import replace

import numpy as np

from modsift.core.arrays import Floats, Mask
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.data.table import Table

ROW_CHARACTERS = 30
"""What a row counts for beside its text, since a very short one takes memory too."""
HELD_OUT_SHARE = 0.2
"""The size of each held-out split's sample, beside that of the rows that train."""


def _fair_share(sizes: Floats, budget: float) -> float:
    """Return the largest size to which the classes can be cut so that together they fit."""
    sizes = np.sort(sizes)
    smaller = np.cumsum(sizes) - sizes
    return float(np.max((budget - smaller) / np.arange(len(sizes), 0, -1)))


def chances(table: Table, kept: Mask, characters: int) -> Floats:
    """Return each kept row's chance of being in the sample.

    The classes of the training rows share the room evenly, so a rare label keeps all its rows. A row's class
    is its rarest label; rows with none, and unlabelled ones, are two more. A reviewed row always stays.
    """
    frame, targets = table.frame, table.targets()
    sizes, labelled = table.lengths() + ROW_CHARACTERS, frame["labels"].notna().to_numpy()
    found, fitted = kept.astype(float), kept & (~labelled | (frame["split"] == TRAIN).to_numpy())
    for split in (VALIDATION, GATE, TEST):
        rows = kept & labelled & (frame["split"] == split).to_numpy()
        found[rows] = min(HELD_OUT_SHARE * characters / max(sizes[rows].sum(), 1), 1)
    classes = np.where(labelled, targets.shape[1], targets.shape[1] + 1)
    for label in np.argsort(-targets[fitted].sum(axis=0), kind="stable"):
        classes[targets[:, label]] = label
    totals = np.bincount(classes[fitted], sizes[fitted], minlength=1).astype(float)
    if totals.sum() > characters:
        found[fitted] = np.minimum(_fair_share(totals, characters) / totals[classes[fitted]], 1)
    return np.where(kept & frame["reviewed"].to_numpy(), 1, found)


def sampled(table: Table, kept: Mask, characters: int) -> tuple[Table, Mask]:
    """Return the kept rows, or a sample of about this many characters, and the rows that it leaves out.

    A row of a sample weighs as much as the rows that it stands for.
    """
    chance = chances(table, kept, characters)
    chosen = np.random.default_rng(0).random(len(chance)) < chance
    sample = table.where(chosen)
    weights = sample.frame["weight"] / chance[chosen]
    return replace(sample, frame=sample.frame.assign(weight=weights)), kept & ~chosen


def describe_sample(table: Table, sample: Table, kept: Mask) -> str:
    whole, part = (
        each["split"].where(each["labels"].notna(), "unlabelled")[rows].value_counts()
        for each, rows in ((table.frame, kept), (sample.frame, slice(None)))
    )
    counts = [
        f"{part.get(name, 0):,} of the {whole[name]:,} {name} rows"
        for name in (TRAIN, "unlabelled", VALIDATION, GATE, TEST)
        if part.get(name, 0) < whole.get(name, 0)
    ]
    return (
        f"The dataset is too large to hold in memory, so modsift uses a random sample: {', '.join(counts)}. "
        "The families that stream, such as fast, still learn from every labelled train row. "
        "The setting validation.sample_characters changes the sample's size."
    )
