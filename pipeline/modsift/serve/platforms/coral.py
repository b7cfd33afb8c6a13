"""Coral's external moderation phase, which asks before a comment is published."""

from fastapi import Response
from pydantic import BaseModel

from modsift.queue.arrivals import Comment
from modsift.serve.access import signed
from modsift.serve.errors import Reply
from modsift.serve.live import is_spam
from modsift.serve.routes import Call, Route, Submitted
from modsift.serve.service import Service
from modsift.serve.settings import SECRETS

QUEUE_SECONDS = 0.1
"""Coral waits 200 ms for a reply, and then publishes the comment."""
_STATUS = {"review": "SYSTEM_WITHHELD", "remove": "REJECTED"}


class CoralComment(BaseModel):
    body: str


class CoralAuthor(BaseModel):
    id: str | None = None


class CoralStory(BaseModel):
    url: str = ""


class CoralRequest(BaseModel):
    comment: CoralComment
    author: CoralAuthor = CoralAuthor()
    story: CoralStory = CoralStory()


def route(service: Service) -> Route:
    async def coral(request: CoralRequest, call: Call) -> Response:
        """Withhold or reject a comment. The status 204 leaves it to Coral's other phases."""
        served, body = (endpoint := service.choose(call.model)).acting(), request.comment.body
        service.check_texts([body], "comment.body")
        comment = await service.prepared([body], lambda: Submitted.of(body, is_html=True))
        url = request.story.url if request.story.url.startswith(("http://", "https://")) else None
        stored = Comment(comment.shown, author=request.author.id, url=url)
        judged = await service.judge(served, [comment.given_to(served)])
        outcome = await service.act(endpoint, served, [stored], judged, seconds=QUEUE_SECONDS)
        if not (status := _STATUS.get(outcome.action(0))):
            return Response(status_code=204)  # any status would skip the site's own pre-moderation
        reason = (
            "COMMENT_DETECTED_SPAM" if is_spam(served.likeliest_harm(judged[0])) else "COMMENT_DETECTED_TOXIC"
        )
        return Reply(
            {"status": status, "actions": [{"actionType": "FLAG", "reason": reason}]}, model=served.name
        )

    check = signed(
        "X-Coral-Signature", service.settings.coral_secret, SECRETS["coral_secret"], "that variable"
    )
    return Route("/v1/coral", "Platforms", CoralRequest, coral, authenticate=check)
