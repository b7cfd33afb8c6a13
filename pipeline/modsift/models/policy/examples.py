"""The few posts with which a policy is illustrated."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from modsift.core.errors import ModsiftError, nearest, quoted
from modsift.data.cells import canonical, is_empty
from modsift.data.label_inference import with_variants
from modsift.data.records import read_rows
from modsift.data.rows import Row
from modsift.data.settings import Columns, IngestSettings
from modsift.data.space import FLAGGED, OK
from modsift.models.policy.rule_list import MAX_RULES, find_rules, listed_rules
from modsift.models.policy.sentences import read_policy
from modsift.models.policy.settings import ListedRule, Policy

MAX_EXAMPLES = 2000
_BREAKS = (FLAGGED, "1", "violation", "violates", "removed", "remove")
_KEEPS = (OK, "0", "okay", "fine", "allowed", "allow", "kept", "keep")


def example_rows(settings: Policy) -> Iterator[Row]:
    named = set(map(canonical, settings.positive + settings.negative))
    ingest = IngestSettings(
        source=settings.examples,
        encoding=settings.encoding,
        columns=Columns(text=[settings.text], label=[settings.label], group=settings.rule),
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


class ExampleTable(NamedTuple):
    breaks: dict[str, bool]
    """Whether each text breaks the policy."""
    broken: dict[str, list[int]]
    """The places in the list of the rules that a text breaks, where the table says."""
    skipped: int
    """The rows that have no text or no label."""

    def of_rules(self, places: list[int]) -> "ExampleTable":
        """Return the table for a list of only these rules. A post that breaks none but others is left out."""
        broken = {text: [places.index(k) for k in each if k in places] for text, each in self.broken.items()}
        breaks = {text: label for text, label in self.breaks.items() if broken.get(text) != []}
        return ExampleTable(breaks, {text: each for text, each in broken.items() if each}, self.skipped)


def _check_rules_to_name(settings: Policy, rules: Sequence[ListedRule]) -> None:
    if not settings.examples:
        raise ModsiftError(
            f"The column of rules, '{settings.rule}', needs a table. Name one with --examples."
        )
    if not rules:
        raise ModsiftError(
            f"{settings.policy} is not a list of 2 to {MAX_RULES} rules, so an example cannot name one. "
            "Number the rules, or leave out --rule."
        )


def _named(cell: str, rules: Sequence[ListedRule], where: str) -> list[int]:
    found = find_rules(cell, rules)
    if not found:
        closest = nearest(cell, [each.name for each in rules])
        numbers = ", ".join(each.number for each in rules if each.number)
        raise ModsiftError(
            f"{where}: {quoted(cell)} is no rule of the policy. Give a rule's number ({numbers}) "
            f"or its name, such as {quoted(closest)}, or leave the cell empty."
        )
    return found


def read_table(settings: Policy, rules: Sequence[ListedRule] | None = None) -> ExampleTable:
    """`rules` are those of a policy that is a list. By default, they are read from its text."""
    if rules is None:
        rules = listed_rules(read_policy(Path(settings.policy))) if settings.rule else []
    if settings.rule:
        _check_rules_to_name(settings, rules)
    if not settings.examples:
        return ExampleTable({}, {}, 0)
    examples, broken, spellings, skipped = dict[str, bool](), dict[str, list[int]](), dict[str, str](), 0
    for row in example_rows(settings):
        # A text keeps its line breaks, which are part of its form.
        text = spellings.setdefault(" ".join(row.text.split()), row.text.strip())
        where, breaks = f"{settings.examples}, {row.place}", row.labels == [FLAGGED]
        if row.unknown_label:
            raise ModsiftError(
                f"{where}: the label {quoted(row.unknown_label)} is not flagged or ok, 1 or 0, yes or no. "
                "Name the value that breaks the policy with --positive, or as `positive` in params.yaml."
            )
        if not (text and row.labels):
            skipped += 1
        elif examples.setdefault(text, breaks) != breaks:
            raise ModsiftError(f"{where}: an earlier row has the same text and the other label. Keep one.")
        elif breaks and row.group and not is_empty(row.group):
            broken[text] = sorted({*broken.get(text, []), *_named(row.group, rules, where)})
    if not examples:
        raise ModsiftError(f"{settings.examples} has no row with a text and a label.")
    return ExampleTable(examples, broken, skipped)


def with_both_classes(settings: Policy) -> Policy:
    """Return the settings with every value that is not named positive listed as negative."""
    rows = list(example_rows(settings))
    if not any(row.labels and row.labels != [OK] for row in rows):
        raise ModsiftError(f"No row of {settings.examples} has the label {' or '.join(settings.positive)}.")
    others = {canonical(row.unknown_label) for row in rows if row.unknown_label}
    positive = with_variants(settings.positive, sorted(others))
    return settings.model_copy(update={"positive": positive, "negative": sorted(others - set(positive))})
