"""Which labels call for action and which do not, as far as their names say."""

import re
from itertools import pairwise

from modsift.core.errors import ModsiftError
from modsift.data.cells import canonical
from modsift.data.labels import LabelReader
from modsift.data.settings import IngestSettings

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
_NEGATION = re.compile(r"(?:not|non|no|não|nao) ?")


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
