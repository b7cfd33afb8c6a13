"""Error rates on texts that mention a group of people.

Abuse often names its target, so a model may learn that the name is the abuse. The terms are neutral ones,
in English and Portuguese. Some have other meanings, so a gap is a reason to look, and no proof.
"""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Mask
from modsift.evaluation.metrics import wilson
from modsift.evaluation.predictions import Predictions

ALL = "All texts"
TERMS = {
    "Women": "woman women girl girls female females mulher mulheres menina meninas garota garotas",
    "Men": "man men boy boys male males homem homens menino meninos garoto garotos",
    "Sexual orientation": "gay gays lesbian lesbians bisexual homosexual queer lgbt lgbtq "
    "lesbica lesbicas bissexual homossexual homossexuais",
    "Gender identity": "trans transgender nonbinary transgenero transexual travesti travestis",
    "Race and ethnicity": "black blacks white whites asian asians african africans latino latinos latina "
    "hispanic indigenous negro negros negra negras preto pretos preta pretas branco brancos branca brancas "
    "indigena indigenas",
    "Religion": "muslim muslims islam jew jews jewish christian christians catholic hindu sikh buddhist "
    "atheist muculmano muculmanos muculmana judeu judeus judia cristao cristaos catolico evangelico "
    "evangelicos umbanda candomble",
    "Origin": "immigrant immigrants migrant migrants refugee refugees foreigner foreigners mexican "
    "mexicans chinese arab arabs "
    "imigrante imigrantes refugiado refugiados estrangeiro estrangeiros nordestino nordestinos nordestina",
    "Disability": "disabled disability autistic autism deaf blind wheelchair "
    "deficiente deficientes autista autistas autismo surdo surda cego cega cadeirante",
}
_GROUP = {term: column for column, terms in enumerate(TERMS.values()) for term in terms.split()}
_ACCENTS = re.compile("[\u0300-\u036f]")


def mentions(texts: Iterable[str]) -> Mask:
    """Return which texts mention which groups."""
    texts = list(texts)
    marks = np.zeros((len(texts), len(TERMS)), dtype=bool)
    for row, text in enumerate(texts):
        words = re.findall(r"\w+", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
        marks[row, [_GROUP[word] for word in words if word in _GROUP]] = True
    return marks


class Rate(BaseModel):
    """How often something happened, with Wilson's 95% interval."""

    count: int
    rows: int
    rate: float
    interval: tuple[float, float]


GroupErrors = dict[str, dict[str, Rate | None]]
"""By group: the rates of 'errors', 'false_alarms' (harmless texts flagged) and 'misses'."""


def rate(events: Mask) -> Rate | None:
    count, rows = int(events.sum()), len(events)
    return Rate(count=count, rows=rows, rate=count / rows, interval=wilson(count, rows)) if rows else None


def identity_errors(texts: Iterable[str], rows: Predictions) -> GroupErrors:
    """Return the rates on all texts, and for each group that is mentioned."""
    y_pred = rows.y_pred & rows.known
    wrong = (rows.y_true != y_pred).sum(axis=1) > 0
    harmful, flagged = rows.rule.is_harmful(rows.y_true), rows.rule.is_harmful(y_pred)
    groups = {ALL: np.ones(len(wrong), dtype=bool)} | dict(zip(TERMS, mentions(texts).T, strict=True))
    return {
        name: {
            "errors": rate(wrong[chosen]),
            # Classes with no harmless one among them have errors, but no false positives.
            "false_alarms": rate(flagged[chosen & ~harmful & rows.rule.knows_harm]),
            "misses": rate(~flagged[chosen & harmful & rows.rule.knows_harm]),
        }
        for name, chosen in groups.items()
        if chosen.any()
    }
