"""Which rows go on to training, and what keeps a dataset from it.

`dataset add` asks this too, so it needs no pandas.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Self

from modsift.core.arrays import Mask, sharing
from modsift.core.errors import quoted
from modsift.data.settings import Columns, ValidateSettings
from modsift.data.space import LabelSpace
from modsift.data.split import SPLITS, TEST, TRAIN, VALIDATION
from modsift.data.store import RowStore, indicators
from modsift.data.validation.summary import Located

if TYPE_CHECKING:
    from modsift.data.table import Table

SHOWN_LINES = 20
NEEDED = (TRAIN, VALIDATION, TEST)
"""The splits without which a run stops."""
_FIELDS = (
    *("line", "file", "text", "key", "group", "split", "official"),
    *("labels", "missing", "unknown_label", "placeholder"),
)


class Facts:
    """What validation reads of a dataset. Each array has an item for each row."""

    def __init__(self, rows: RowStore, space: LabelSpace, columns: Columns | None) -> None:
        self.rows, self.space, self.columns = rows, space, columns
        self.keys = rows.codes("key")
        self.splits = {split: rows.among("split", [split]) for split in SPLITS}
        self.targets = indicators(rows.arrow()["labels"], space.labels)
        self.known = ~indicators(rows.arrow()["missing"], space.labels)

    @classmethod
    def of_table(cls, table: "Table") -> Self:
        return cls(table.store(_FIELDS), table.space, table.columns)

    @cached_property
    def found(self) -> dict[str, Mask]:
        """The rows of each finding. Those that are 'kept' go on."""
        rows, keys, training = self.rows, self.keys, self.splits[TRAIN]
        placeholder, official = rows.among("placeholder", [True]), rows.among("official", [True])
        found = {"placeholder": placeholder}
        found["no_text"] = ~placeholder & ~rows.written()
        found["unknown_label"] = ~placeholder & rows.given("unknown_label")
        found["set_aside"] = found["no_text"] | found["unknown_label"]
        found["usable"] = usable = ~found["set_aside"] & ~placeholder
        found["labelled"] = labelled = usable & rows.given("labels")
        found["leak"] = labelled & ~training & sharing(keys, labelled & training)

        # Unlabelled text is fitted on, so it may share neither text nor group with a held-out row.
        scored = labelled & ~training & (official | ~found["leak"])
        held_out = sharing(keys, scored) | sharing(rows.codes("group"), scored)
        found["unlabelled"] = usable & ~labelled
        joins = found["unlabelled"] & ~held_out & (training | ~official)
        found["kept"] = (labelled & training) | scored | joins
        return found

    @property
    def comments(self) -> int:
        """The number of rows that are no placeholders."""
        return int((~self.found["placeholder"]).sum())

    def in_split(self, split: str) -> Mask:
        """Return the labelled rows that go on in this split."""
        return self.found["kept"] & self.found["labelled"] & self.splits[split]

    def locate(self, rows: Mask) -> Located:
        return Located(rows=int(rows.sum()), first_lines=self.rows.places(rows, SHOWN_LINES))


def fewest_usable(rows: int, settings: ValidateSettings) -> int:
    """Return how many of the source's comments must have a text, and a known label or none."""
    return rows - math.floor(round(rows * settings.max_set_aside, 9))


def stops(facts: Facts, settings: ValidateSettings, splits: Sequence[str] = NEEDED) -> list[str]:
    """Return what keeps the rows from training: 'set_aside', an empty 'split:NAME' or a 'label:NAME'."""
    train = facts.in_split(TRAIN)
    present, judged = facts.targets[train].sum(axis=0), facts.known[train].sum(axis=0)
    unlearnable = (present == 0) | ((present == judged) & (not facts.space.exclusive))
    found = [f"label:{label}" for label in compress(facts.space.labels, unlearnable)]
    if facts.found["usable"].sum() < fewest_usable(facts.comments, settings):
        found.append("set_aside")
    return found + [f"split:{split}" for split in splits if not facts.in_split(split).any()]


def _lines(facts: Facts, rows: Mask) -> str:
    located = facts.locate(rows)
    more = ", …" if located.rows > len(located.first_lines) else ""
    noun = "lines" if located.rows > 1 else "line"
    return f"{noun} {', '.join(map(str, located.first_lines))}{more}"


def _other_split(facts: Facts) -> str:
    """Return the end of a sentence on how else the rows could be divided."""
    if facts.columns and facts.columns.split:
        return ", or correct the split column."
    if facts.columns and facts.columns.group:
        return ", or add the dataset with a finer --group, or with --group '' for none."
    return "."


def _empty_split(split: str, facts: Facts) -> str:
    labelled = facts.found["labelled"]
    copies = " that is no copy of a training text" if (labelled & facts.splits[split]).any() else ""
    texts = len(set(facts.keys[labelled].tolist()))
    repeats = (
        f" Of the {labelled.sum():,} labelled texts, {texts:,} differ." if 2 * texts <= labelled.sum() else ""
    )
    return f"The {split} split has no labelled row{copies}.{repeats} Add labelled rows{_other_split(facts)}"


def _unlearnable(label: str, facts: Facts) -> str:
    rows = facts.targets[:, facts.space.labels.index(label)]
    if (rows & facts.in_split(TRAIN)).any():
        return f"Every training row has the label '{label}' or a gap. Add rows with a 0, or drop that column."
    if not rows.any():
        return f"No row has the label '{label}'. Add rows with it, or leave it out of the dataset's labels."
    if not facts.columns:  # a queue or a corpus has no lines to look at
        return f"No training row has the label '{label}'."
    return (
        f"No training row has the label '{label}'; it is on {_lines(facts, rows)} of the source, held out or "
        f"set aside. A row never changes its split, so add rows with that label{_other_split(facts)}"
    )


def _set_aside(facts: Facts, settings: ValidateSettings) -> str:
    found, causes = facts.found, []
    if found["no_text"].any():
        causes.append(f"no text on {_lines(facts, found['no_text'])}")
    if found["unknown_label"].any():
        counts = facts.rows.counts("unknown_label", found["unknown_label"])
        values = ", ".join(quoted(value) for value, _ in counts.most_common(5))
        causes.append(f"an unknown label ({values}) on {_lines(facts, found['unknown_label'])}")
    count, total = found["set_aside"].sum(), facts.comments
    return (
        f"{count:,} of {total:,} rows ({count / total:.1%}) were set aside, "
        f"over the limit of {settings.max_set_aside:.1%}: {'; '.join(causes)}. Correct them, say what the "
        "values mean with --positive, --negative or --unlabelled (in params.yaml, under ingest), or raise "
        "--max-set-aside (validation.max_set_aside)."
    )


def explain(stop: str, facts: Facts, settings: ValidateSettings) -> str:
    """Say why one failed check stops the run, and what to do."""
    kind, _, name = stop.partition(":")
    if kind == "split":
        return _empty_split(name, facts)
    return _unlearnable(name, facts) if kind == "label" else _set_aside(facts, settings)
