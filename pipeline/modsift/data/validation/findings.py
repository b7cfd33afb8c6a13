"""What is wrong with each row, and which rows go on."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import pandas as pd

from modsift.data.settings import ValidateSettings
from modsift.data.split import SPLITS, TRAIN
from modsift.data.table import Table

SHOWN_LINES = 20


def inspect(table: Table) -> pd.DataFrame:
    """Return a frame with a true-or-false column for each finding, aligned with the table."""
    rows = table.frame
    found = pd.DataFrame(
        {"no_text": rows["text"].str.strip() == "", "unknown_label": rows["unknown_label"].notna()}
    )
    found["set_aside"] = found["no_text"] | found["unknown_label"]
    found["labelled"] = labelled = ~found["set_aside"] & rows["labels"].notna()
    usable, judged = rows[~found["set_aside"]], table.where(labelled)
    training = rows["split"] == TRAIN

    found["duplicate"] = rows.index.isin(usable.index[usable["key"].duplicated()])
    keys, targets = judged.frame["key"].to_numpy(), judged.targets()
    said_yes, said_no = (
        pd.DataFrame(marks).groupby(keys, sort=False).any() for marks in (targets, ~targets & judged.known())
    )
    found["conflict"] = labelled & rows["key"].isin(said_yes.index[(said_yes & said_no).any(axis=1)])
    found["leak"] = labelled & ~training & rows["key"].isin(rows.loc[labelled & training, "key"])

    # Unlabelled text is fitted on, so it may share neither text nor group with a held-out row.
    scored = labelled & ~training & (rows["official"] | ~found["leak"])
    held_out = rows["key"].isin(rows.loc[scored, "key"]) | rows["group"].isin(
        rows.loc[scored, "group"].dropna()
    )
    found["unlabelled"] = ~found["set_aside"] & ~labelled
    joins = found["unlabelled"] & ~held_out & (training | ~rows["official"])
    found["kept"] = (labelled & training) | scored | joins
    return found


def locate(table: Table, rows: pd.Series) -> dict[str, Any]:
    return {"rows": int(rows.sum()), "first_lines": table.places(rows, SHOWN_LINES)}


def summarise(table: Table, found: pd.DataFrame) -> dict[str, Any]:
    kept = table.where(found["kept"])
    splits = {split: kept.labelled(split).targets() for split in SPLITS}
    counts = splits[TRAIN].sum(axis=0)
    summary: dict[str, Any] = {
        "rows": len(found),
        "splits": {
            split: {
                "rows": len(targets),
                "labels": dict(zip(table.space.labels, targets.sum(axis=0).tolist(), strict=True)),
            }
            for split, targets in splits.items()
        },
        "rarest_label_share": float(counts.min() / max(len(splits[TRAIN]), 1)),
        "unlabelled": {
            "rows": int(found["unlabelled"].sum()),
            "used": int((found["unlabelled"] & found["kept"]).sum()),
        },
    }
    for name in ("set_aside", "no_text", "unknown_label", "duplicate", "conflict", "leak"):
        summary[name] = locate(table, found[name])
    summary["leak"]["left_out"] = int((found["leak"] & ~found["kept"]).sum())
    return summary


def stops(table: Table, found: pd.DataFrame, settings: ValidateSettings, splits: Sequence[str]) -> list[str]:
    """Return what keeps the table from training: 'set_aside', an empty 'split:NAME' or a 'label:NAME'."""
    kept = table.where(found["kept"])
    train = kept.labelled(TRAIN)
    present, judged = train.targets().sum(axis=0), train.known().sum(axis=0)
    unlearnable = (present == 0) | ((present == judged) & (not table.space.exclusive))
    return [
        *(f"label:{label}" for label in compress(table.space.labels, unlearnable)),
        *["set_aside"] * bool(found["set_aside"].mean() > settings.max_set_aside),
        *(f"split:{split}" for split in splits if kept.labelled(split).frame.empty),
    ]
