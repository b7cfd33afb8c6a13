"""Repeated texts and markers that give a class away, which a model learns in place of the comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

from modsift.core.arrays import Mask, thinned
from modsift.core.errors import quoted

MIN_ROWS, MIN_SHARE, MIN_PURITY, MAX_CHANCE = 5, 0.1, 0.95, 1e-3
"""A shortcut is on this many rows and this share of a class, seldom on another class, and not by chance."""
MAX_ROWS = 200_000
_SHOWN = 3
_LONGEST = 200
_MARKER = re.compile(
    r"\[[^\[\]\n]{1,60}\]|\([^()\n]{2,60}\)|\{[^{}\n]{1,60}\}|<[^<>/\n][^<>\n]{0,60}>|\*{1,2}\w[^*\n]{0,60}\*{1,2}"
    r"|^\W{0,2}[A-Z][\w ]{1,20}:|^[A-Z]{3,}\b|^[^\w\s\x00-\xff]|[^\w\s\x00-\xff]$|(?<!\S)(?:#\w+|[A-Z]{3,})$"
)
_BREAK = re.compile(r"\n+|(?<=[.!?])\s+| (?:--?|—|\|) ")


def _markers(text: str) -> set[str]:
    """Return what a tool may have added: a tag, a prefix, or the first or last line or sentence."""
    first, *others = _BREAK.split(text)
    ends = (first, others[-1]) if others else ()
    return {
        each.strip().casefold()
        for each in (*_MARKER.findall(text), *ends)
        if 0 < len(each.strip()) <= _LONGEST
    }


def shortcuts(texts: Sequence[str], labels: Sequence[Collection[str]]) -> list[str]:
    """Return a warning on each of the commonest shortcuts in these labelled comments."""
    sizes = Counter(label for each in labels for label in each)
    found: dict[tuple[str, str], list[int]] = defaultdict(list)
    whole = [text.strip().casefold() for text in texts]
    repeated = {text for text, count in Counter(whole).items() if count >= MIN_ROWS}
    for row, text in enumerate(texts):
        if whole[row] in repeated:
            found["text", whole[row]].append(row)
        for marker in _markers(text.strip()):
            found["marker", marker].append(row)
    warnings, explained = [], set[int]()
    frequent = (each for each in found.items() if len(each[1]) >= MIN_ROWS)
    for (kind, value), rows in sorted(
        frequent, key=lambda each: (-len(each[1]), each[0][0] != "text", each[0])
    ):
        for label, count in Counter(label for row in rows for label in labels[row]).most_common(1):
            telling = count >= MIN_SHARE * sizes[label] and count >= MIN_PURITY * len(rows)
            if (
                telling
                and (sizes[label] / len(texts)) ** count < MAX_CHANCE
                and not explained.issuperset(rows)
            ):
                explained.update(rows)
                warnings.append(
                    f"The {kind} {quoted(value)} gives a class away: it is on {count:,} of the "
                    f"{sizes[label]:,} "
                    f"rows that are {label}, and on {len(rows) - count:,} others. If a tool put it "
                    "there, take "
                    "it out, or a model will learn it in place of the comments."
                )
    return warnings[:_SHOWN]


def shortcuts_among(
    rows: Mask, read: Callable[[Mask], tuple[Sequence[str], Sequence[Collection[str]]]]
) -> list[str]:
    """Return the same for some rows, whose texts and labels `read` gives. Of very many, a sample will do."""
    sample = f" These counts are of {MAX_ROWS:,} rows drawn at random." * bool(rows.sum() > MAX_ROWS)
    return [each + sample for each in shortcuts(*read(thinned(rows, MAX_ROWS)))]
