"""A rescoring's counts, as lines of text and as a Markdown page."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from modsift.batch.history.folder import CHANGES, CLEARED, FLAGGED, Count, Summary
from modsift.bundle.rule import ACTIONS
from modsift.core.text import escape_markdown

MOST_LABELS = 8
"""In each direction of a matrix. A multi-label model has a name for each set of labels."""
_Pairs = Counter[tuple[str, str]]


def describe(summary: Summary, scores: Path) -> list[str]:
    def rows(chosen: Callable[[Count], object]) -> str:
        return f"{sum(each.rows for each in filter(chosen, summary.counts)):,}"

    counts, earlier = summary.counts, summary.earlier
    lines = [f"{summary.dataset}@{summary.version.number} scored {summary.rows:,} rows into {scores}."]
    if summary.fewer:
        lines.append(f"The history has {summary.fewer:,} rows fewer than the last time.")
    knows_harm = counts[0].after.flagged is not None
    if knows_harm:
        lines.append(f"Flagged: {rows(lambda each: each.after.flagged)}")
    if counts[0].after.action:
        totals = (f"{rows(lambda each: each.after.action == action)} {action}" for action in ACTIONS)  # noqa: B023
        lines.append(f"Actions: {', '.join(totals)}")
    if not earlier:
        return [*lines, "There are no earlier scores to compare with."]
    lines.append(
        f"Changed since {summary.dataset}@{earlier.number}: {rows(lambda each: each.change)} of "
        f"{rows(lambda each: each.before)} rows, which are in {scores.with_name(CHANGES)}."
    )
    if knows_harm and any(each.before and each.before.flagged is not None for each in counts):
        lines.append(f"Newly flagged: {rows(lambda each: each.change == FLAGGED)}")
        lines.append(f"No longer flagged: {rows(lambda each: each.change == CLEARED)}")
        if not earlier.has_labels(summary.version.labels):
            lines.append("The two versions have different labels, so another label alone is no change.")
    if not all(each.before for each in counts):
        lines.append(f"New or edited, and so not compared: {rows(lambda each: not each.before)}")
        if knows_harm:
            lines[-1] += f", of which {rows(lambda each: not each.before and each.after.flagged)} are flagged"
    return lines


def _commonest(pairs: _Pairs, side: int) -> dict[str, list[str]]:
    """Return the headings of one side of the matrix, each with the labels that it counts."""
    totals = Counter[str]()
    for pair, rows in pairs.items():
        totals[pair[side]] += rows
    names = [name for name, _ in totals.most_common()]
    headings = {escape_markdown(name) or "*none*": [name] for name in sorted(names[:MOST_LABELS])}
    return headings | ({"*others*": names[MOST_LABELS:]} if names[MOST_LABELS:] else {})


def _matrix(title: str, pairs: _Pairs, down: dict[str, list[str]], across: dict[str, list[str]]) -> list[str]:
    def total(before: Sequence[str], after: Sequence[str]) -> str:
        return f"{sum(rows for (old, new), rows in pairs.items() if old in before and new in after):,}"

    body = [[name, *(total(before, after) for after in across.values())] for name, before in down.items()]
    table = [["Before ↓, after →", *across], ["---", *["--:"] * len(across)], *body]
    return [f"\n## {title}\n", *(f"| {' | '.join(cells)} |" for cells in table)]


def page(summary: Summary, scores: Path) -> str:
    actions, labels = _Pairs(), _Pairs()
    for each in summary.counts:
        if each.before:
            labels[each.before.label, each.after.label] += each.rows
            if each.before.action and each.after.action:
                actions[each.before.action, each.after.action] += each.rows
    lines = [
        f"# {escape_markdown(summary.dataset)}: the history at version {summary.version.number}\n",
        *(f"- {escape_markdown(line)}" for line in [*describe(summary, scores), f"Scored at {summary.time}"]),
    ]
    if actions:
        headings = {action: [action] for action in ACTIONS}
        lines += _matrix("Actions", actions, headings, headings)
    if labels:
        lines += _matrix("Labels", labels, _commonest(labels, 0), _commonest(labels, 1))
    return "\n".join(lines)


def failure_page(dataset: str, message: str) -> str:
    return (
        f"# {escape_markdown(dataset)}: rescoring failed\n\n"
        f"The live version stays live, and the earlier scores stay.\n\n{escape_markdown(message)}"
    )
