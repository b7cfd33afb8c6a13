"""Perspective API's comments:suggestscore, which stores a client's own verdict as a label."""

from typing import Any

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.records import TO_LABEL
from modsift.serve.discovery import VERSION
from modsift.serve.errors import Refusal, Reply, refusing
from modsift.serve.perspective import Message, TextEntry, unknown_attribute
from modsift.serve.service import NOT_QUEUED, Service

HARMFUL_FROM = 0.5


class Score(Message):
    value: float = Field(0, ge=0, le=1)  # Google's clients leave out a zero
    type: str | None = None


class AttributeScores(Message):
    summary_score: Score
    span_scores: list[Any] | None = Field(None, description="Ignored.")


class SuggestCommentScoreRequest(Message):
    comment: TextEntry | None = None
    attribute_scores: dict[str, AttributeScores] | None = None
    languages: list[str] | str | None = None
    client_token: str | None = Field(None, description="With the same text, it finds the analysed comment.")
    context: dict[str, Any] | None = Field(None, description="Ignored.")
    session_id: str | None = Field(None, description="Ignored.")
    community_id: str | None = Field(None, description="Ignored.")


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Perspective"])

    @router.post(f"/{VERSION}/comments:suggestscore")
    async def suggest_score(request: SuggestCommentScoreRequest) -> Reply:
        """Label a comment. A score of 0.5 or more for any attribute makes it harmful."""
        endpoint, text = service.endpoint, request.comment and request.comment.text
        if not (queue := service.queue):
            raise Refusal(400, "This server stores nothing. To keep feedback, start it with --queue.")
        if not text or not text.strip():
            raise Refusal(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
        if not (scores := request.attribute_scores):
            raise Refusal(400, "Missing attribute_scores.", errorType="MISSING_ATTRIBUTES")
        known, version = (served := endpoint.live.current).names.attributes, served.version
        for name in (each for each in scores if each not in known):
            raise unknown_attribute(name, known)
        found = [known[name] for name, each in scores.items() if each.summary_score.value >= HARMFUL_FROM]
        # An attribute that sums several labels does not say which of them applies.
        named = {version.space.labels[columns[0]] for columns in found if not columns[1:]} & set(
            version.harmful
        )
        labels = None if version.space.exclusive and len(named) > 1 else list(named)

        comment = Comment(text, request.client_token or "", editable=False)
        (judged,) = await service.judge(served, [text])
        new = arrivals(endpoint.community, version, [comment], [judged._replace(action=TO_LABEL)])
        if not (receipts := await queue.recorder.add(new)):
            raise Refusal(503, NOT_QUEUED)
        with refusing():
            id = receipts[0].decision_id
            await run_in_threadpool(
                queue.moderation.suggest, id, text, "remove" if found else "allow", labels
            )
        return Reply({"clientToken": request.client_token} if request.client_token else {}, model=served.name)

    return router
