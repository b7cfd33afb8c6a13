"""What is wrong with each row and in sum, and validation with no report for training from Python."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from modsift.core.arrays import Mask, sharing
from modsift.core.errors import ModsiftError
from modsift.data.leaks import shortcuts_among
from modsift.data.sampling import Unsampled, describe_sample, sampled
from modsift.data.settings import ValidateSettings
from modsift.data.split import SPLITS, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.data.validation.facts import Facts, explain, stops
from modsift.data.validation.summary import Leak, SplitCounts, Summary, Unlabelled


def inspect(table: Table) -> pd.DataFrame:
    """Return a frame with a true-or-false column for each finding, aligned with the table."""
    facts = Facts.of_table(table)
    keys, usable, labelled = facts.keys, facts.found["usable"], facts.found["labelled"]
    duplicate = usable & pd.Series(np.where(usable, keys, -1)).duplicated().to_numpy()
    conflict = np.zeros(len(keys), dtype=bool)
    for yes, known in zip(facts.targets.T, facts.known.T, strict=True):
        conflict |= labelled & sharing(keys, labelled & yes) & sharing(keys, labelled & known & ~yes)
    return pd.DataFrame(facts.found | {"duplicate": duplicate, "conflict": conflict}, table.frame.index)


def warnings_on(table: Table, found: pd.DataFrame) -> list[str]:
    """Return what a reader of the metrics should know of the data: what ingest noted, and any shortcuts."""

    def read(rows: Mask) -> tuple[list[str], list[list[str]]]:
        some = table.where(rows)
        return some.texts(), some.frame["labels"].tolist()

    labelled = (found["kept"] & found["labelled"]).to_numpy()
    return [*table.about.get("warnings", "").splitlines(), *shortcuts_among(labelled, read)]


def passed_on(table: Table, found: pd.DataFrame, settings: ValidateSettings) -> tuple[Table, Mask]:
    """Return the rows that go on to training with the report's warnings, and any that a sample leaves out."""
    kept = found["kept"].to_numpy()
    sample, left = sampled(table, kept, settings.sample_characters)
    warnings = warnings_on(table, found) + ([describe_sample(table, sample, kept)] if left.any() else [])
    return replace(sample, about=table.about | ({"warnings": "\n".join(warnings)} if warnings else {})), left


def summarise(table: Table, found: pd.DataFrame, warnings: Sequence[str] = ()) -> Summary:
    facts = Facts.of_table(table)
    splits = {split: facts.targets[facts.in_split(split)] for split in SPLITS}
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
        set_aside=facts.locate(found["set_aside"].to_numpy()),
        no_text=facts.locate(found["no_text"].to_numpy()),
        unknown_label=facts.locate(found["unknown_label"].to_numpy()),
        placeholder=facts.locate(found["placeholder"].to_numpy()),
        duplicate=facts.locate(found["duplicate"].to_numpy()),
        conflict=facts.locate(found["conflict"].to_numpy()),
        leak=Leak(
            **dict(facts.locate(found["leak"].to_numpy())), left_out=(found["leak"] & ~found["kept"]).sum()
        ),
        warnings=list(warnings),
    )


def validated(table: Table, needs_validation: bool = True) -> tuple[Table, Unsampled | None]:
    """Return the rows that go on to training, and any beyond their sample, or say why none can go on."""
    facts, settings = Facts.of_table(table), ValidateSettings()
    if reasons := stops(facts, settings, [TRAIN, VALIDATION] if needs_validation else [TRAIN]):
        raise ModsiftError(" ".join(explain(stop, facts, settings) for stop in reasons))
    sample, left = passed_on(table, inspect(table), settings)
    return sample, Unsampled.of(table, left)
