"""What is wrong with each row, and which rows go on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import pandas as pd

from modsift.data.settings import ValidateSettings
from modsift.data.shortcuts import shortcuts
from modsift.data.split import SPLITS, TRAIN
from modsift.data.table import Table
from modsift.data.validation.summary import Leak, Located, SplitCounts, Summary, Unlabelled

SHOWN_LINES = 20


def inspect(table: Table) -> pd.DataFrame:
    """Return a frame with a true-or-false column for each finding, aligned with the table."""
    rows = table.frame
    found = pd.DataFrame({"placeholder": rows["placeholder"]})
    found["no_text"] = ~found["placeholder"] & (rows["text"].str.strip() == "")
    found["unknown_label"] = ~found["placeholder"] & rows["unknown_label"].notna()
    found["set_aside"] = found["no_text"] | found["unknown_label"]
    found["usable"] = ~found["set_aside"] & ~found["placeholder"]
    found["labelled"] = labelled = found["usable"] & rows["labels"].notna()
    usable, judged = rows[found["usable"]], table.where(labelled)
    training = rows["split"] == TRAIN

    found["duplicate"] = rows.index.isin(usable.index[usable["key"].duplicated()])
    keys, targets = judged.frame["key"].to_numpy(), judged.targets()
    said_yes, said_no = (
        pd.DataFrame(said).groupby(keys, sort=False).any() for said in (targets, ~targets & judged.known())
    )
    found["conflict"] = labelled & rows["key"].isin(said_yes.index[(said_yes & said_no).any(axis=1)])
    found["leak"] = labelled & ~training & rows["key"].isin(rows.loc[labelled & training, "key"])

    # Unlabelled text is fitted on, so it may share neither text nor group with a held-out row.
    scored = labelled & ~training & (rows["official"] | ~found["leak"])
    held_out = rows["key"].isin(rows.loc[scored, "key"]) | rows["group"].isin(
        rows.loc[scored, "group"].dropna()
    )
    found["unlabelled"] = found["usable"] & ~labelled
    joins = found["unlabelled"] & ~held_out & (training | ~rows["official"])
    found["kept"] = (labelled & training) | scored | joins
    return found


def locate(table: Table, rows: pd.Series) -> Located:
    return Located(rows=int(rows.sum()), first_lines=table.places(rows, SHOWN_LINES))


def warnings_on(kept: Table) -> list[str]:
    """Return what a reader of the metrics should know of the data: what ingest noted, and any shortcuts."""
    labelled = kept.where(kept.frame["labels"].notna())
    return [
        *kept.about.get("warnings", "").splitlines(),
        *shortcuts(labelled.texts(), labelled.frame["labels"].tolist()),
    ]


def passed_on(table: Table, found: pd.DataFrame, warnings: Sequence[str]) -> Table:
    """Return the rows that go on to training, with the warnings for the report."""
    return replace(
        table.where(found["kept"]),
        about=table.about | ({"warnings": "\n".join(warnings)} if warnings else {}),
    )


def summarise(table: Table, found: pd.DataFrame) -> Summary:
    kept = table.where(found["kept"])
    splits = {split: kept.labelled(split).targets() for split in SPLITS}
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
        warnings=warnings_on(kept),
    )


def fewest_usable(rows: int, settings: ValidateSettings) -> int:
    """Return how many of the source's comments must have a text, and a known label or none."""
    return rows - math.floor(round(rows * settings.max_set_aside, 9))


def stops(table: Table, found: pd.DataFrame, settings: ValidateSettings, splits: Sequence[str]) -> list[str]:
    """Return what keeps the table from training: 'set_aside', an empty 'split:NAME' or a 'label:NAME'."""
    kept = table.where(found["kept"])
    train = kept.labelled(TRAIN)
    present, judged = train.targets().sum(axis=0), train.known().sum(axis=0)
    unlearnable = (present == 0) | ((present == judged) & (not table.space.exclusive))
    return [
        *(f"label:{label}" for label in compress(table.space.labels, unlearnable)),
        *["set_aside"]
        * bool(found["usable"].sum() < fewest_usable(int((~found["placeholder"]).sum()), settings)),
        *(f"split:{split}" for split in splits if kept.labelled(split).frame.empty),
    ]
