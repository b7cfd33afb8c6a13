"""Which rows go on to training. `dataset add` asks this too, so it needs no pandas."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Mask, Targets, sharing
from modsift.data.columns import Columns
from modsift.data.space import LabelSpace
from modsift.data.split import SPLITS, TRAIN
from modsift.data.store import RowStore, indicators
from modsift.data.validation.summary import Located

if TYPE_CHECKING:
    from modsift.data.table import Table

SHOWN_LINES = 20


@dataclass(frozen=True)
class Facts:
    """What validation reads of a dataset. Each array has an item for each row."""

    space: LabelSpace
    columns: Columns | None
    keys: NDArray[np.integer]
    groups: NDArray[np.integer]
    splits: dict[str, Mask]
    official: Mask
    placeholder: Mask
    written: Mask
    unknown: Mask
    has_labels: Mask
    targets: Targets
    known: Targets
    unknown_labels: Counter[str]
    places: Callable[[Mask, int], list[int | str]]

    @classmethod
    def of_table(cls, table: "Table") -> Self:
        rows = table.frame
        return cls(
            table.space,
            table.columns,
            keys=rows["key"].factorize()[0],
            groups=rows["group"].factorize()[0],
            splits={split: (rows["split"] == split).to_numpy() for split in SPLITS},
            official=rows["official"].to_numpy(),
            placeholder=rows["placeholder"].to_numpy(),
            written=~((rows["text"] == "") | rows["text"].str.isspace()).to_numpy(),
            unknown=rows["unknown_label"].notna().to_numpy(),
            has_labels=rows["labels"].notna().to_numpy(),
            targets=table.targets(),
            known=table.known(),
            unknown_labels=Counter(rows["unknown_label"].dropna()),
            places=table.places,
        )

    @classmethod
    def of_store(cls, rows: RowStore, space: LabelSpace, columns: Columns | None) -> Self:
        return cls(
            space,
            columns,
            keys=rows.codes("key"),
            groups=rows.codes("group"),
            splits={split: rows.among("split", [split]) for split in SPLITS},
            official=rows.among("official", [True]),
            placeholder=rows.among("placeholder", [True]),
            written=rows.written(),
            unknown=rows.given("unknown_label"),
            has_labels=rows.given("labels"),
            targets=indicators(rows.arrow()["labels"], space.labels),
            known=~indicators(rows.arrow()["missing"], space.labels),
            unknown_labels=rows.counts("unknown_label", rows.given("unknown_label")),
            places=rows.places,
        )

    @cached_property
    def found(self) -> dict[str, Mask]:
        """The rows of each finding. Those that are 'kept' go on."""
        keys, training, official = self.keys, self.splits[TRAIN], self.official
        found = {"placeholder": self.placeholder}
        found["no_text"] = ~self.placeholder & ~self.written
        found["unknown_label"] = ~self.placeholder & self.unknown
        found["set_aside"] = found["no_text"] | found["unknown_label"]
        found["usable"] = usable = ~found["set_aside"] & ~self.placeholder
        found["labelled"] = labelled = usable & self.has_labels
        found["leak"] = labelled & ~training & sharing(keys, labelled & training)

        # Unlabelled text is fitted on, so it may share neither text nor group with a held-out row.
        scored = labelled & ~training & (official | ~found["leak"])
        held_out = sharing(keys, scored) | sharing(self.groups, scored)
        found["unlabelled"] = usable & ~labelled
        joins = found["unlabelled"] & ~held_out & (training | ~official)
        found["kept"] = (labelled & training) | scored | joins
        return found

    def in_split(self, split: str) -> Mask:
        """Return the labelled rows that go on in this split."""
        return self.found["kept"] & self.found["labelled"] & self.splits[split]

    def locate(self, rows: Mask) -> Located:
        return Located(rows=int(rows.sum()), first_lines=self.places(rows, SHOWN_LINES))
