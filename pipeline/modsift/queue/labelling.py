"""Putting a dataset's rows in the queue, for moderators to label on the review page."""

from collections.abc import Sequence

from sqlalchemy import select

from modsift.bundle.explain import explanation
from modsift.bundle.model import Model
from modsift.data.split import text_key
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.records import AUDIT, TO_LABEL, Version
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.schema import items


def offered_keys(database: Database, dataset: str) -> set[str]:
    """Return the keys of the dataset's texts that the queue has been given already."""
    own = items.c.community == dataset, items.c.action == TO_LABEL, items.c.text.is_not(None)
    with database.reading() as connection:
        return set(map(text_key, connection.execute(select(items.c.text).where(*own)).scalars()))


def offer(
    database: Database, dataset: str, model: Model, version: Version, comments: Sequence[Comment]
) -> int:
    """Queue the comments behind all live traffic, in their order. Return how many were new."""
    verdicts = judge(model, [each.text for each in comments])
    new = arrivals(dataset, version, comments, [each._replace(action=TO_LABEL) for each in verdicts])
    for verdict, _, row, comment, _ in new:
        # The server may have another model, so the words are found here.
        words = explanation(model, version.name, comment.text, verdict.scores, model.rule.harmful)
        row |= {"waiting": True, "priority": AUDIT / 2, "explanation": words.model_dump()}
    return sum(not each.repeat for each in Intake(database).add(new))
