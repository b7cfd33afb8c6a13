"""The few posts with which a policy is illustrated."""

from collections.abc import Iterator
from itertools import islice

from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import canonical
from modsift.data.columns import Columns
from modsift.data.label_inference import with_variants
from modsift.data.records import read_rows
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import FLAGGED, OK
from modsift.models.fewshot.settings import Policy

MAX_EXAMPLES = 2000
_BREAKS = (FLAGGED, "1", "violation", "violates", "removed", "remove")
_KEEPS = (OK, "0", "okay", "fine", "allowed", "allow", "kept", "keep")


def example_rows(settings: Policy) -> Iterator[Row]:
    named = set(map(canonical, settings.positive + settings.negative))
    ingest = IngestSettings(
        source=settings.examples,
        encoding=settings.encoding,
        columns=Columns(text=[settings.text], label=[settings.label]),
        positive=settings.positive + [each for each in _BREAKS if each not in named],
        negative=settings.negative + [each for each in _KEEPS if each not in named],
    )
    rows = read_rows(ingest)
    yield from islice(rows, MAX_EXAMPLES)
    if next(rows, None):
        raise ModsiftError(
            f"{settings.examples} has more than {MAX_EXAMPLES:,} rows, the limit for examples. "
            "With so many, a model of its own does better: modsift dataset add"
        )


def read_examples(settings: Policy) -> tuple[dict[str, bool], int]:
    """Return whether each text breaks the policy, and how many rows have no text or no label."""
    if not settings.examples:
        return {}, 0
    examples, skipped = dict[str, bool](), 0
    for row in example_rows(settings):
        where, text = f"{settings.examples}, {row.place}", " ".join(row.text.split())
        if row.unknown_label:
            raise ModsiftError(
                f"{where}: the label {quoted(row.unknown_label)} is not flagged or ok, 1 or 0, yes or no. "
                "Name the value that breaks the policy with --positive, or as `positive` in params.yaml."
            )
        if not (text and row.labels):
            skipped += 1
        elif examples.setdefault(text, row.labels == [FLAGGED]) != (row.labels == [FLAGGED]):
            raise ModsiftError(f"{where}: an earlier row has the same text and the other label. Keep one.")
    if not examples:
        raise ModsiftError(f"{settings.examples} has no row with a text and a label.")
    return examples, skipped


def with_both_classes(settings: Policy) -> Policy:
    """Return the settings with every value that is not named positive listed as negative."""
    rows = list(example_rows(settings))
    if not any(row.labels and row.labels != ["ok"] for row in rows):
        raise ModsiftError(f"No row of {settings.examples} has the label {' or '.join(settings.positive)}.")
    others = {canonical(row.unknown_label) for row in rows if row.unknown_label}
    positive = with_variants(settings.positive, sorted(others))
    return settings.model_copy(update={"positive": positive, "negative": sorted(others - set(positive))})
