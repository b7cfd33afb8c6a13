"""What is wrong with each row, and which rows go on."""

from typing import Any

import pandas as pd

from modsift.datasets.split import SPLITS, TRAIN
from modsift.datasets.table import Table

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
