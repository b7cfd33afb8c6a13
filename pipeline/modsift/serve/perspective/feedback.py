"""Perspective API's comments:suggestscore, which stores a client's own verdict as a label."""

from typing import Any

from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.records import TO_LABEL, Outcome
from modsift.serve.access import SET_A_KEY
from modsift.serve.perspective.messages import CommentRequest, Message, method, unknown_attribute, unversioned
from modsift.serve.protocol import Call, Refusal, Reply, Route, refusing
from modsift.serve.service import NOT_QUEUED, Service

HARMFUL_FROM = 0.5
_APPROVED, _REMOVED = "APPROVED", ("DELETED", "REJECTED")
"""Some versions of Coral send a comment's status in place of an attribute."""


class Score(Message):
    value: float = Field(0, ge=0, le=1)  # Google's clients leave out a zero
    type: str | None = None


class AttributeScores(Message):
    summary_score: Score
    span_scores: list[Any] | None = Field(None, description="Ignored.")


class SuggestCommentScoreRequest(CommentRequest):
    attribute_scores: dict[str, AttributeScores] | None = None


def route(service: Service) -> Route:
    async def suggest_score(request: SuggestCommentScoreRequest, call: Call) -> Reply:
        """Label a comment. A score of 0.5 or more for any attribute makes it harmful."""
        queue = service.queue
        if not queue:
            raise Refusal(400, "This server stores nothing. To keep feedback, start it with --queue.")
        if not service.settings.api_key:
            raise Refusal(403, f"Feedback trains the model, so the server needs a key for it. {SET_A_KEY}")
        endpoint = service.choose(call.model or request.community_id)
        served = endpoint.live.current
        comment = Comment(request.text, request.client_token or "", editable=False)
        service.check_texts([comment.text], "comment.text")
        if request.is_html:
            comment = await service.from_html(comment)
        if not comment.text.strip():
            raise Refusal(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
        if not request.attribute_scores:
            raise Refusal(400, "Missing attribute_scores.", errorType="MISSING_ATTRIBUTES")
        own, version = served.names.attributes, served.version
        known = own | (service.general.current.names.attributes if service.general else {})
        scores = {
            unversioned(name, known): each.summary_score.value
            for name, each in request.attribute_scores.items()
        }
        for name in scores:
            if name not in (*known, _APPROVED, *_REMOVED):
                raise unknown_attribute(name, known)
        found = [
            own.get(name, [])
            for name, value in scores.items()
            if (value >= HARMFUL_FROM) != (name == _APPROVED and name not in known)
        ]
        # An attribute that sums several labels does not say which of them applies.
        named = {version.space.labels[each[0]] for each in found if len(each) == 1} & set(version.harmful)
        labels = None if version.space.exclusive and len(named) > 1 else list(named)

        (verdict,) = await service.judge(served, [comment])
        new = arrivals(endpoint.community, version, [comment], [verdict._replace(action=TO_LABEL)])
        (stored,), _ = await queue.recorder.add(new)
        if not stored.decision_id:
            raise Refusal(503, NOT_QUEUED)
        outcome: Outcome = "remove" if found else "allow"
        with refusing():
            await run_in_threadpool(
                queue.moderation.suggest, stored.decision_id, comment.text, outcome, labels
            )
        return Reply({"clientToken": request.client_token} if request.client_token else {}, model=served.name)

    return method("suggestscore", SuggestCommentScoreRequest, suggest_score)
