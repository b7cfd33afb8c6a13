"""From the cells of a label column to label names, and which of those call for action."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.cells import as_text, canonical, is_empty, number
from modsift.data.settings import IngestSettings
from modsift.data.space import FLAGGED, OK, LabelSpace

MAX_CLASSES = 100
_NO_VERDICT = re.compile(
    r"-1|[?-]+|pending.*|pendente|skip(ped)?|cancell?ed|unsure|not sure|unclear|unknown|undecided|to ?do|tbd"
    r"|(un|not (yet )?)(labell?ed|scored|reviewed|moderated|rated|annotated|checked)"
    r"|no (label|verdict|decision)"
    r"|(in|under|needs?|awaiting|for) (review|moderation|approval|queue)|awaiting|waiting|queued"
    r"|(on )?hold|held"
)
_HARMLESS = re.compile(
    r"ok|okay|fine|clean|safe|benign|harmless|civil|good|ham|keep|kept|allow(ed)?|approved?|accept(ed|able)?"
    r"|permitted|appropriate|legit(imate)?|healthy|published|visible|none|neither|neutral|normal|neutro"
    r"|genuine|sfw|nenhum|aprovado|permitido"
)
_HARM = (
    r"toxic(ity)?|hate(ful|speech)?|spam|abus(e|ive)|offensive|rude|harm(ful)?|sexis[tm]|racis[tm]"
    r"|insult(s|ing)?|harassment|(cyber)?bullying|aggressive|obscen(e|ity)|profan(e|ity)|threat(s|ening)?"
    r"|violen(t|ce)|sexual|explicit|attack|nsfw|unsafe|inappropriate|misogyn(y|ous)|(homo|trans|xeno)phobi[ac]"
    r"|scam|phishing|flagged|removed?|deleted|rejected|banned|blocked|violat(ion|ing)|clickbait|fake|bad"
    r"|t[óo]xico|ofensivo|[óo]dio|removido"
)
_HARMFUL = re.compile(
    rf"((is|severe|identity|self|sexually) )?({_HARM})"
    rf"( ({_HARM}|speech|language|content|graphic|minors|intent|instructions))*"
)
"""Every word must be known: 'sexual explicit' is a harm, but 'sexual orientation' and 'counter hate' not."""
_SPAN = re.compile(r'\["?\d+"?, "?\d+"?, "\D.*\]')
"""A start, an end and a name mark part of the text, and are not three labels."""
_OFFSETS = {"start", "start_offset", "startOffset"}
_NEGATION = re.compile(r"(?:not|non|no|não|nao) ?")


def count_values(cells: Iterable[str]) -> dict[str, int]:
    """Count the values in a label column, each under one of its spellings, in sorted order."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        if key := canonical(cell):
            spellings.setdefault(
                key, key if re.fullmatch(r"[-\d.,]+", cell.strip()) else cell.strip().lower()
            )
            counts[key] += count
    return {spellings[key]: counts[key] for key in sorted(counts)}


def holds_no_verdict(value: str) -> bool:
    """Return whether a value is empty, or says that nobody has decided, as 'pending' and -1 do."""
    return is_empty(value) or bool(_NO_VERDICT.fullmatch(re.sub(r"_|(?<=\w)-", " ", canonical(value))))


def _leaves(value: object, is_item: bool = False) -> list[str]:
    """A span in a list gives the whole text its label."""
    if isinstance(value, list) and _SPAN.fullmatch(json.dumps(value)):
        return [as_text(value[2]) if is_item else json.dumps(value)]
    if isinstance(value, dict):
        spans = ["labels", "hypertextlabels", "paragraphlabels", "label"] if _OFFSETS & set(value) else []
        key = next(filter(value.__contains__, ["choices", "taxonomy", *spans]), None)
        return _leaves(value[key]) if key else [json.dumps(value)]
    if isinstance(value, list):
        return [leaf for each in value for leaf in _leaves(each, is_item=True)]
    return [as_text(value)]


def _loaded(text: str) -> object:
    """pandas writes a list of spans into a CSV as Python would."""
    if text.startswith("[{'"):
        with suppress(SyntaxError, TypeError):
            return json.loads(json.dumps(ast.literal_eval(text)))
    return json.loads(text)


@lru_cache(maxsize=1024)
def values_in(cell: str) -> tuple[str, ...]:
    """Return the labels in a cell: one, or those of a list, of a#b, or of {"choices": […]}."""
    text, values = cell.strip(), [cell]
    if text[:1] + text[-1:] in ("[]", "{}"):
        with suppress(RecursionError):
            try:
                values = _leaves(_loaded(text))
            except ValueError:  # as Python, NumPy or PostgreSQL writes a list
                quoted = re.findall(r"""'([^']*)'|"([^"]*)\"""", re.sub(r"^\{'choices':", "", text))
                values = list(map("".join, quoted)) or (text[1:-1].split(",") if "," in text else values)
    elif re.fullmatch(r"[^#]*[^#\s](#[^#\s][^#]*)+", text):
        values = text.split("#")
    return tuple({canonical(value): value for value in values if value.strip()}.values())


class Verdict(NamedTuple):
    labels: list[str] | None = None
    unknown: str | None = None
    """The cells as written, if they name no label."""
    missing: list[str] | None = None


class LabelReader:
    def __init__(self, settings: IngestSettings) -> None:
        self._settings, self._columns = settings, settings.columns.label if settings.columns else []
        self._numeric = len(self._columns) > 1 or settings.cutoff is not None
        if len(self._columns) > 1 and not settings.combine:
            self.space = LabelSpace(task="multilabel", labels=self._columns)
        elif settings.multilabel:
            self.space = LabelSpace(task="multilabel", labels=settings.multilabel)
        elif classes := self._columns if settings.combine == "most" else settings.classes:
            self.space = LabelSpace(task="binary" if len(classes) == 2 else "multiclass", labels=classes)
        else:
            self.space = LabelSpace(task="binary", labels=[OK, FLAGGED])
        pairs = [(name, name) for name in settings.classes + settings.multilabel]
        pairs += [(value, OK) for value in settings.negative]
        pairs += [(value, FLAGGED) for value in settings.positive]
        self._unlabelled = set(map(canonical, settings.unlabelled))
        self._names: dict[str, str] = {}
        for value, name in pairs:
            if self._names.setdefault(canonical(value), name) != name:
                raise ModsiftError(f"The label value '{value}' is listed for two classes. Keep one.")

    def __call__(self, cells: Sequence[str]) -> Verdict:
        if not self._numeric:
            return self._from_names(cells[0])
        zero_or_one = self._settings.cutoff is None and self._settings.combine != "most"
        given = {}
        for column, cell in zip(self._columns, cells, strict=True):
            value = number(cell)
            # Beside a cut-off, -1 may be a score.
            undecided = (value is None or zero_or_one) and holds_no_verdict(cell)
            if not (undecided or canonical(cell) in self._unlabelled):
                given[column] = value
        if self._settings.negative:
            given |= {column: 0 for column, cell in zip(self._columns, cells, strict=True) if is_empty(cell)}
        if not given:
            return Verdict()
        values = {column: value for column, value in given.items() if value is not None}
        if len(values) < len(given) or (zero_or_one and not set(values.values()) <= {0, 1}):
            return Verdict(unknown=" | ".join(cells))
        return self._from_numbers(values)

    def _from_names(self, cell: str) -> Verdict:
        whole = canonical(cell)
        values = [whole] if whole in self._names else list(map(canonical, values_in(cell)))
        if "" in self._names and all(is_empty(value) and value not in self._names for value in values):
            values = [""]
        names = {
            self._names.get(value)
            for value in values
            if value in self._names or not (value in self._unlabelled or holds_no_verdict(value))
        }
        if not names:
            return Verdict()
        if self._settings.positive and FLAGGED in names:
            return Verdict([FLAGGED])
        if None in names or (self.space.exclusive and len(names) > 1):
            return Verdict(unknown=cell)
        return Verdict([label for label in self.space.labels if label in names])

    def _from_numbers(self, values: dict[str, float]) -> Verdict:
        cutoff = 0.5 if self._settings.cutoff is None else self._settings.cutoff
        present = [column for column, value in values.items() if value >= cutoff]
        missing = [column for column in self._columns if column not in values]
        if not self.space.exclusive:
            return Verdict(present, missing=missing or None)
        if self._settings.combine == "most":
            winners = [column for column, value in values.items() if value == max(values.values())]
            return Verdict(winners if len(winners) == 1 else None)
        if self._settings.combine == "mean":
            return Verdict([FLAGGED if round(fmean(values.values()), 12) >= cutoff else OK])
        if present:
            return Verdict([FLAGGED])
        # Where no column says yes, an empty one still might.
        return Verdict(None if missing else [OK])


def plain_name(name: str) -> str:
    return re.sub(r"[_/-]", " ", canonical(name))


def _says(name: str, meaning: re.Pattern[str], opposite: re.Pattern[str]) -> bool:
    name = plain_name(name)
    negation = _NEGATION.match(name)
    return bool(meaning.fullmatch(name) or (negation and opposite.fullmatch(name, negation.end())))


def says_harmless(name: str) -> bool:
    """'not spam' is harmless, but 'not ok' is not, and nothing is known of 'not relevant'."""
    return _says(name, _HARMLESS, _HARMFUL)


def says_harmful(name: str) -> bool:
    return _says(name, _HARMFUL, _HARMLESS)


def _one_is_harmless(column: str) -> bool:
    """Return whether a column's name suggests that 1 is the harmless value, as `is_approved` does."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column).split()
    return any(map(says_harmless, [*words, *map(" ".join, pairwise(words))]))


def harmless_class(labels: list[str], column: str = "") -> str | None:
    """Return the one class whose name says that nothing is wrong, if there is exactly one."""
    named = [
        label
        for label in labels
        if says_harmless(label) or (canonical(label) == "0" and not _one_is_harmless(column))
    ]
    return named[0] if len(named) == 1 else None


def choose_harmless(settings: IngestSettings, given: str | None) -> str | None:
    """Return the harmless class as the labels spell it. With two classes, one must be certain."""
    space = LabelReader(settings).space
    if given is not None and canonical(given) in map(canonical, settings.negative):
        return None  # it is a value of the source, which adds no label
    if given is not None:
        return next((label for label in space.labels if canonical(label) == canonical(given)), given)
    if not settings.columns or not (settings.classes or settings.combine == "most"):
        return None
    found = harmless_class(space.labels, settings.columns.label[0] if settings.classes else "")
    if found is None and space.task == "binary":
        flag = "--positive VALUE (positive= in Python), or the other with " if settings.classes else ""
        raise ModsiftError(
            f"Which of '{space.labels[0]}' and '{space.labels[1]}' calls for action? "
            + (f"Name that one with {flag}--harmless." if flag else "Name the other with --harmless.")
        )
    return found
