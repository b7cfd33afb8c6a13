"""What a table's `about` says of how far its held-out rows stand for the community's traffic."""

import json
from collections.abc import Iterable, Mapping, Sequence

from modsift.data.decided import Decided

_AUDITED, _FOREIGN = "audited_share", "foreign_labels"
MIN_AUDITED = 30
"""With this many comments of each kind in the audit sample, its share of harm is known to about a third."""


def standing(decided: Sequence[Decided], foreign: Iterable[str]) -> dict[str, str]:
    """Return the entries for a queue's decisions, and for the labels that only public corpora have."""
    entries = {_FOREIGN: json.dumps(labels)} if (labels := list(foreign)) else {}
    harmless, harmful = (
        [each.weight for each in decided if each.weight and each.harmful == kind] for kind in (False, True)
    )
    if min(len(harmless), len(harmful)) >= MIN_AUDITED:
        entries[_AUDITED] = f"{sum(harmful) / sum(harmful + harmless):.6g}"
    return entries


def audited_share(about: Mapping[str, str]) -> float | None:
    return float(about[_AUDITED]) if _AUDITED in about else None


def foreign_labels(about: Mapping[str, str]) -> list[str]:
    return json.loads(about.get(_FOREIGN, "[]"))
