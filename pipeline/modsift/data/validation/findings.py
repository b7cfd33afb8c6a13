"""What is wrong with each row, and which rows go on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from modsift.core.arrays import Mask, sharing
from modsift.data.sampling import describe_sample, sampled
from modsift.data.settings import ValidateSettings
from modsift.data.shortcuts import shortcuts_among
from modsift.data.split import SPLITS, TRAIN
from modsift.data.table import Table
from modsift.data.validation.summary import Leak, Located, SplitCounts, Summary, Unlabelled

SHOWN_LINES = 20


def inspect(table: Table) -> pd.DataFrame:
    """Return a frame with a true-or-false column for each finding, aligned with the table."""
    rows = table.frame
    keys, groups = (rows[name].factorize()[0] for name in ("key", "group"))
    placeholder, official = (rows[name].to_numpy() for name in ("placeholder", "official"))
    found = {"placeholder": placeholder}
    found["no_text"] = ~placeholder & ((rows["text"] == "") | rows["text"].str.isspace()).to_numpy()
    found["unknown_label"] = ~placeholder & rows["unknown_label"].notna().to_numpy()
    found["set_aside"] = found["no_text"] | found["unknown_label"]
    found["usable"] = usable = ~found["set_aside"] & ~placeholder
    found["labelled"] = labelled = usable & rows["labels"].notna().to_numpy()
    training = (rows["split"] == TRAIN).to_numpy()

    found["duplicate"] = usable & pd.Series(np.where(usable, keys, -1)).duplicated().to_numpy()
    found["conflict"] = np.zeros(len(rows), dtype=bool)
    for yes, known in zip(table.targets().T, table.known().T, strict=True):
        found["conflict"] |= labelled & sharing(keys, labelled & yes) & sharing(keys, labelled & known & ~yes)
    found["leak"] = labelled & ~training & sharing(keys, labelled & training)

    # Unlabelled text is fitted on, so it may share neither text nor group with a held-out row.
    scored = labelled & ~training & (official | ~found["leak"])
    held_out = sharing(keys, scored) | sharing(groups, scored)
    found["unlabelled"] = usable & ~labelled
    joins = found["unlabelled"] & ~held_out & (training | ~official)
    found["kept"] = (labelled & training) | scored | joins
    return pd.DataFrame(found, rows.index)


def _in_split(table: Table, found: pd.DataFrame, split: str) -> Mask:
    """Return the labelled rows that go on in this split. A table of them would copy their texts."""
    return (found["kept"] & found["labelled"] & (table.frame["split"] == split)).to_numpy()


def locate(table: Table, rows: pd.Series) -> Located:
    return Located(rows=int(rows.sum()), first_lines=table.places(rows, SHOWN_LINES))


def warnings_on(table: Table, found: pd.DataFrame) -> list[str]:
    """Return what a reader of the metrics should know of the data: what ingest noted, and any shortcuts."""

    def read(rows: Mask) -> tuple[list[str], list[list[str]]]:
        some = table.where(rows)
        return some.texts(), some.frame["labels"].tolist()

    labelled = (found["kept"] & found["labelled"]).to_numpy()
    return [*table.about.get("warnings", "").splitlines(), *shortcuts_among(labelled, read)]


def passed_on(table: Table, found: pd.DataFrame, settings: ValidateSettings) -> tuple[Table, Mask]:
    """Return the rows that go on to training with the report's warnings, and any that a sample leaves out."""
    sample, left = sampled(table, kept := found["kept"].to_numpy(), settings.sample_characters)
    warnings = warnings_on(table, found) + ([describe_sample(table, sample, kept)] if left.any() else [])
    return replace(sample, about=table.about | ({"warnings": "\n".join(warnings)} if warnings else {})), left


def summarise(table: Table, found: pd.DataFrame, warnings: Sequence[str] = ()) -> Summary:
    every = table.targets()
    splits = {split: every[_in_split(table, found, split)] for split in SPLITS}
    return Summary(
        rows=len(found),
        splits={
            split: SplitCounts(
                rows=len(targets),
                labels=dict(zip(table.space.labels, targets.sum(axis=0).tolist(), strict=True)),
            )
            for split, targets in splits.items()
        },
        rarest_label_share=splits[TRAIN].sum(axis=0).min() / max(len(splits[TRAIN]), 1),
        unlabelled=Unlabelled(
            rows=found["unlabelled"].sum(), used=(found["unlabelled"] & found["kept"]).sum()
        ),
        set_aside=locate(table, found["set_aside"]),
        no_text=locate(table, found["no_text"]),
        unknown_label=locate(table, found["unknown_label"]),
        placeholder=locate(table, found["placeholder"]),
        duplicate=locate(table, found["duplicate"]),
        conflict=locate(table, found["conflict"]),
        leak=Leak(**dict(locate(table, found["leak"])), left_out=(found["leak"] & ~found["kept"]).sum()),
        warnings=list(warnings),
    )


def fewest_usable(rows: int, settings: ValidateSettings) -> int:
    """Return how many of the source's comments must have a text, and a known label or none."""
    return rows - math.floor(round(rows * settings.max_set_aside, 9))


def stops(table: Table, found: pd.DataFrame, settings: ValidateSettings, splits: Sequence[str]) -> list[str]:
    """Return what keeps the table from training: 'set_aside', an empty 'split:NAME' or a 'label:NAME'."""
    train = _in_split(table, found, TRAIN)
    present, judged = table.targets()[train].sum(axis=0), table.known()[train].sum(axis=0)
    unlearnable = (present == 0) | ((present == judged) & (not table.space.exclusive))
    return [
        *(f"label:{label}" for label in compress(table.space.labels, unlearnable)),
        *["set_aside"]
        * bool(found["usable"].sum() < fewest_usable(int((~found["placeholder"]).sum()), settings)),
        *(f"split:{split}" for split in splits if not _in_split(table, found, split).any()),
    ]
