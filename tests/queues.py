"""Filling a review queue with comments whose scores a test chooses."""

from modsift.bundle.band import Band
from modsift.data.space import LabelSpace
from modsift.queue.arrivals import Comment, Judged, arrivals
from modsift.queue.records import Version
from modsift.queue.store.intake import Intake

SECRET = "whsec_" + "c2VzYW1l" * 4


def version(task="binary", labels=("ok", "flagged"), name="forum@1"):
    return Version(
        name=name,
        digest="0" * 64,
        space=LabelSpace(task=task, labels=labels),
        harmless=None if task == "multilabel" else labels[0],
        thresholds=dict.fromkeys(labels if task == "multilabel" else labels[-1:], 0.5),
        band=Band(review=[0.3], remove=[0.9]),
    )


def judged(harm, labels=("ok", "flagged")):
    action = "remove" if harm >= 0.9 else "review" if harm >= 0.3 else "allow"
    return Judged([1 - harm] * (len(labels) - 1) + [harm], harm, labels[-(harm >= 0.5)], harm >= 0.5, action)


def put(database, scored, model=None, community="", audit_rate=0):
    """Add comments or texts, each with its score. Return the decision ids."""
    model, scored = model or version(), list(scored.items() if isinstance(scored, dict) else scored)
    comments = [Comment(each) if isinstance(each, str) else each for each, _ in scored]
    verdicts = [judged(harm, model.space.labels) for _, harm in scored]
    receipts = Intake(database).add(arrivals(community, model, comments, verdicts, audit_rate))
    return [each.decision_id for each in receipts]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
