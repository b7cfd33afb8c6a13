"""Which class calls for no action, as far as its name says."""

import re
from itertools import pairwise

from modsift.core.errors import ModsiftError
from modsift.data.cells import canonical
from modsift.data.labels import LabelReader
from modsift.data.settings import IngestSettings

_HARMLESS = re.compile(
    r"ok|okay|fine|clean|safe|benign|harmless|civil|good|ham|keep|kept|allow(ed)?|approved?|accept(ed|able)?"
    r"|permitted|appropriate|legit(imate)?|healthy|published|visible|none|neither|neutral|normal|neutro"
    r"|nenhum|aprovado|permitido"
)
_HARMFUL = re.compile(
    r"toxic|hate(ful| speech)?|spam|abus(e|ive)|offensive|rude|harmful|sexist|racist|insult(ing)?|harassment"
    r"|(cyber)?bullying|aggressive|obscene|flagged|removed?|deleted|rejected|banned|blocked|violat(ion|ing)"
    r"|clickbait|fake|bad|t[óo]xico|ofensivo|[óo]dio|removido"
)
_NEGATION = re.compile(r"(?:not|non|no|não|nao) ?")


def says_harmless(name: str) -> bool:
    """'not spam' is harmless, but 'not ok' is not, and nothing is known of 'not relevant'."""
    name = re.sub(r"[_-]", " ", canonical(name))
    negation = _NEGATION.match(name)
    return bool(_HARMLESS.fullmatch(name) or (negation and _HARMFUL.fullmatch(name, negation.end())))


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
