"""The order in which moderators get what waits: the highest priority first, and then the oldest."""

APPEAL, HELD_AUDIT, OVERDUE_AUDIT, REVIEW, AUDIT = 5.0, 4.5, 4.0, 2.0, 1.0
"""A dataset's rows are under 1."""


def priority(held: bool, harm: float, audited: bool) -> float:
    """The audit sample goes by age alone, so that its decided part is a random sample too."""
    if held and not audited:
        return REVIEW + harm
    return HELD_AUDIT if held else AUDIT
