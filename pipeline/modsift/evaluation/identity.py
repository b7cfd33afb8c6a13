"""Error rates on texts that mention a group of people.

Abuse often names its target, so a model may learn that the name is the abuse. The terms are neutral ones,
in English and Portuguese. Some have other meanings, so a gap is a reason to look, and no proof.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from modsift.config.labels import LabelSpace
from modsift.evaluation.traffic import Marks, is_harmful

ALL = "All texts"
TERMS = {
    "Women": "woman women girl girls female females mulher mulheres menina meninas garota garotas",
    "Men": "man men boy boys male males homem homens menino meninos garoto garotos",
    "Sexual orientation": "gay gays lesbian lesbians bisexual homosexual queer lgbt lgbtq "
    "lesbica lesbicas bissexual homossexual homossexuais",
    "Gender identity": "trans transgender nonbinary transgenero transexual travesti travestis",
    "Race and ethnicity": "black blacks white whites asian asians african africans latino latinos latina "
    "hispanic "
    "indigenous negro negros negra negras preto pretos preta pretas branco brancos branca brancas indigena "
    "indigenas",
    "Religion": "muslim muslims islam jew jews jewish christian christians catholic hindu sikh buddhist "
    "atheist "
    "muculmano muculmanos muculmana judeu judeus judia cristao cristaos catolico evangelico evangelicos "
    "umbanda candomble",
    "Origin": "immigrant immigrants migrant migrants refugee refugees foreigner foreigners mexican "
    "mexicans chinese arab arabs "
    "imigrante imigrantes refugiado refugiados estrangeiro estrangeiros nordestino nordestinos nordestina",
    "Disability": "disabled disability autistic autism deaf blind wheelchair "
    "deficiente deficientes autista autistas autismo surdo surda cego cega cadeirante",
}
_GROUP = {term: column for column, terms in enumerate(TERMS.values()) for term in terms.split()}
_ACCENTS = re.compile("[\u0300-\u036f]")


def mentions(texts: Iterable[str]) -> Marks:
    """Return which texts mention which groups."""
    texts = list(texts)
    marks = np.zeros((len(texts), len(TERMS)), dtype=bool)
    for row, text in enumerate(texts):
        words = re.findall(r"\w+", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
        marks[row, [_GROUP[word] for word in words if word in _GROUP]] = True
    return marks


def rate(events: Marks) -> dict[str, Any] | None:
    """Return how often something happened, with Wilson's 95% interval."""
    count, rows, z = int(events.sum()), len(events), 1.96
    if not rows:
        return None
    middle = (count + z**2 / 2) / (rows + z**2)
    reach = z * math.sqrt(count * (rows - count) / rows + z**2 / 4) / (rows + z**2)
    return {
        "count": count,
        "rows": rows,
        "rate": count / rows,
        "interval": [max(middle - reach, 0), min(middle + reach, 1)],
    }


def identity_errors(
    texts: Iterable[str], truth: Marks, chosen: Marks, known: Marks, space: LabelSpace, harmless: int | None
) -> dict[str, dict[str, Any]]:
    """Return the rates on all texts, and for each group that is mentioned."""
    chosen = chosen & known
    wrong = (truth != chosen).sum(axis=1) > 0
    harmful, flagged = (is_harmful(marks, harmless) for marks in (truth, chosen))
    # Classes with no harmless one among them have errors, but no false alarms.
    judged = np.full(len(truth), harmless is not None or space.task == "multilabel")
    groups = {ALL: np.ones(len(truth), dtype=bool)} | dict(zip(TERMS, mentions(texts).T, strict=True))
    return {
        name: {
            "errors": rate(wrong[rows]),
            "false_alarms": rate(flagged[rows & judged & ~harmful]),
            "misses": rate(~flagged[rows & judged & harmful]),
        }
        for name, rows in groups.items()
        if rows.any()
    }
