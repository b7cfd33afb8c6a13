"""Whether the shadow model would do better than the live one.

Moderators decide nearly all that the live model holds, and of the rest little but the audit sample. So the
harm behind each pair of actions is estimated from its part of the sample, within what all decisions prove.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from modsift.bundle.rule import ACTIONS
from modsift.bundle.thresholds import REVIEW_CHANCE
from modsift.core.arrays import Floats
from modsift.queue.audit import DRAWS, TAIL, Bounds, Drawn, Estimate, Reach


class Counted(NamedTuple):
    live: str
    shadow: str
    comments: int
    removed: int
    allowed: int


class Pair(BaseModel):
    """The comments on which the live and the shadow model took these actions."""

    live: str
    shadow: str
    comments: int
    removed: int = Field(description="By people, as is `allowed`. They are no random part of the comments.")
    allowed: int
    harmful: Estimate | None = Field(description="How many of all the comments are. Null if the two agree.")


class Comparison(BaseModel):
    better: Literal["live", "shadow"] | None = Field(description="Null until that is 97.5% sure.")
    sure: float = Field(description="The chance that the model which is ahead is the better one.")
    more_caught: Estimate = Field(description="By the shadow: harmful comments, removed or reviewed.")
    more_wrongly_removed: Estimate
    more_reviews: int
    verdict: str


def _harmful(pair: Counted, sample: Sequence[Drawn], random: np.random.Generator) -> Bounds:
    least, most = pair.removed, pair.comments - pair.allowed
    share = Reach.of(sample).harmful_share(random)
    low, high = (np.clip(pair.comments * each, least, most) for each in share)
    if most - least <= TAIL * pair.comments:  # so nearly all are decided that they need no sample
        low[0] = high[0] = pair.comments * least / (least + pair.allowed)
    return Bounds(low, high)


def _cost(action: str, harmful: bool, aim: float) -> float:
    """Return the cost in missed harmful comments, at the prices that the band's own thresholds imply."""
    if action == "review":
        return REVIEW_CHANCE
    if action == "allow":
        return float(harmful)
    return 0 if harmful else REVIEW_CHANCE / max(1 - aim, 0.001)


def _total(harms: dict[Counted, Bounds], signs: dict[Counted, int], plus: int = 0) -> Estimate:
    """Return `plus`, with each pair's harmful comments added or taken away."""
    low, high, unknown = np.full(1 + DRAWS, float(plus)), np.full(1 + DRAWS, float(plus)), 0.0
    for pair, sign in signs.items():
        least, most = (sign * each for each in (harms[pair] if sign > 0 else reversed(harms[pair])))
        if np.isnan(least[0]):
            ends = np.median(least[1:]), np.median(most[1:])
            least[0], unknown = np.mean(ends), unknown + ends[1] - ends[0]
        low, high = low + least, high + most
    total = Bounds(low, high).estimate()
    # A small pair is seldom sampled, and its middle will do beside the doubt about the others.
    return total if unknown <= (total.high - total.low) / 2 else total.model_copy(update={"value": None})


def _saving(harms: dict[Counted, Bounds], aim: float, random: np.random.Generator) -> Bounds:
    """Return what the shadow saves on traffic like this. Even exact counts are only a sample of that."""

    def saved(pair: Counted, harmful: bool) -> float:
        return _cost(pair.live, harmful, aim) - _cost(pair.shadow, harmful, aim)

    def drawn(pair: Counted, harmful: Floats) -> Floats:
        counts = {True: harmful, False: pair.comments - harmful}
        return np.sum([saved(pair, kind) * random.gamma(each + 0.5) for kind, each in counts.items()], axis=0)

    low, high = np.zeros((2, DRAWS))
    for pair, harm in harms.items():
        worst, best = harm if saved(pair, True) > saved(pair, False) else harm[::-1]
        low, high = low + drawn(pair, worst[1:]), high + drawn(pair, best[1:])
    return Bounds(low, high)


def _more(count: float) -> str:
    return f"{abs(count):,.0f} {'fewer' if round(count) < 0 else 'more'}"


def _about(count: Estimate) -> str:
    if count.value is None:
        return f"between {_more(count.low)} and {_more(count.high)}"
    return _more(count.value) if count.high - count.low < 1 else f"about {_more(count.value)}"


def compare(counted: Sequence[Counted], sample: Sequence[Drawn], aim: float) -> tuple[list[Pair], Comparison]:
    """`sample` is the audit sample's part of the counted comments, and `aim` the precision of removals."""
    random, parts = np.random.default_rng(0), defaultdict[tuple[str, str | None], list[Drawn]](list)
    for each in sample:
        parts[each.action, each.shadow_action].append(each)
    known = {(each.live, each.shadow): each for each in counted}
    differing = [known.get(key, Counted(*key, 0, 0, 0)) for key in permutations(ACTIONS, 2)]
    nothing = Bounds(*np.zeros((2, 1 + DRAWS)))
    harms = {
        each: _harmful(each, parts[each.live, each.shadow], random) if each.comments else nothing
        for each in differing
    }

    def gained(action: str) -> dict[Counted, int]:
        return {each: (each.shadow == action) - (each.live == action) for each in differing}

    def lost(action: str) -> dict[Counted, int]:
        return {each: -sign for each, sign in gained(action).items()}

    def more(action: str) -> int:
        return sum(sign * each.comments for each, sign in gained(action).items())

    caught, wrong = _total(harms, lost("allow")), _total(harms, lost("remove"), more("remove"))
    saving = _saving(harms, aim, random)
    chances: dict[Literal["live", "shadow"], float]
    chances = {"shadow": float(np.mean(saving.low > 0)), "live": float(np.mean(saving.high < 0))}
    ahead = max(chances, key=chances.__getitem__)
    better, sure = ahead if chances[ahead] >= 1 - TAIL else None, chances[ahead]
    effects = (
        f"the shadow would catch {_about(caught)} harmful comments, remove {_about(wrong)} harmless ones, "
        f"and send {_more(more('review'))} comments to people."
    )
    if better:
        surely = "over 99%" if sure > 0.99 else f"{int(100 * sure)}%"
        verdict = f"The {better} model is better ({surely} sure): {effects}"
    elif any(each.comments for each in differing):
        verdict = f"The decisions cannot tell yet which model is better: {effects}"
    else:
        verdict = (
            "The decisions cannot tell yet which model is better, as the two have not acted differently."
        )
    pairs = [
        Pair(**each._asdict(), harmful=harms[each].estimate() if each in harms else None) for each in counted
    ]
    return pairs, Comparison(
        better=better,
        sure=sure,
        more_caught=caught,
        more_wrongly_removed=wrong,
        more_reviews=more("review"),
        verdict=verdict,
    )
