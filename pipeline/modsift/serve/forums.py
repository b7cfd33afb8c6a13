"""Forums that call the server themselves, and sign their requests.

Coral's external moderation phase asks before a comment is published. Discourse's webhook tells afterwards.
"""

from functools import partial

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.serve.access import signed
from modsift.serve.live import is_spam, log
from modsift.serve.protocol import Call, Refusal, Reply, Route, refusing
from modsift.serve.service import NOT_QUEUED, Service, queue_fields
from modsift.serve.settings import SECRETS

QUEUE_SECONDS = 0.1
"""Coral waits 200 ms for a reply, and then publishes the comment."""
_STATUS = {"review": "SYSTEM_WITHHELD", "remove": "REJECTED"}
_EVENTS, _REGULAR = (b"post_created", b"post_edited"), 1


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


def coral_route(service: Service) -> Route:
    async def coral(request: CoralRequest, call: Call) -> Response:
        """Withhold or reject a comment. The status 204 leaves it to Coral's other phases."""
        endpoint = service.choose(call.model)
        served = endpoint.acting()
        service.check_texts([request.comment.body], "comment.body")
        url = request.story.url if request.story.url.startswith(("http://", "https://")) else None
        comments = [await service.from_html(Comment(request.comment.body, author=request.author.id, url=url))]
        verdicts = await service.judge(served, comments)
        (verdict,), _ = await service.act(endpoint, served, comments, verdicts, seconds=QUEUE_SECONDS)
        if verdict.action == "allow":
            return Response(status_code=204)  # any status would skip the site's own pre-moderation
        status = _STATUS[verdict.action]
        reason = (
            "COMMENT_DETECTED_SPAM" if is_spam(served.likeliest_harm(verdict)) else "COMMENT_DETECTED_TOXIC"
        )
        return Reply(
            {"status": status, "actions": [{"actionType": "FLAG", "reason": reason}]}, model=served.name
        )

    check = signed(
        "X-Coral-Signature", service.settings.coral_secret, SECRETS["coral_secret"], "that variable"
    )
    return Route("/v1/coral", "Platforms", CoralRequest, coral, authenticate=check)


class DiscoursePost(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    raw: str = ""
    version: int | None = Field(None, ge=0, lt=2**63)
    username: str | None = None
    user_id: int | None = None
    trust_level: int | None = None
    post_type: int = _REGULAR
    post_number: int | None = None
    topic_title: str | None = None
    topic_archetype: str | None = None

    @property
    def is_public(self) -> bool:
        """Whispers, private messages, notices and the posts of bots are left alone."""
        return (
            self.post_type == _REGULAR
            and self.topic_archetype != "private_message"
            and (self.user_id or 0) >= 0
        )

    @property
    def text(self) -> str:
        return f"{self.topic_title}\n\n{self.raw}" if self.topic_title and self.post_number == 1 else self.raw


class DiscourseEvent(BaseModel):
    post: DiscoursePost | None = None


def discourse_route(service: Service) -> Route:
    async def discourse(request: DiscourseEvent, call: Call) -> Reply:
        """Score a new or edited post, and flag it through Discourse's API. Other events are ignored."""
        post, forum, queue = request.post, service.discourse, service.queue
        if not (forum and post and post.is_public and call.headers.get(b"x-discourse-event") in _EVENTS):
            return Reply({"action": None})
        endpoint = service.choose(call.model)
        served = endpoint.acting()
        service.check_texts([post.text], "post.raw")
        id, url = forum.caller_id(post.id), f"{forum.url}/p/{post.id}"
        comment = Comment(
            post.text, id, author=post.username, url=url, revision=post.version, trust=post.trust_level
        )
        verdicts = await service.judge(served, [comment])
        (verdict,), _ = await service.act(endpoint, served, [comment], verdicts)
        action, labels = verdict.action, [served.likeliest_harm(verdict)]
        if queue:
            if not verdict.decision_id:
                raise Refusal(503, NOT_QUEUED)
            with refusing():
                await run_in_threadpool(queue.tell_discourse, verdict.decision_id, labels, verdict.repeat)
        elif action != "allow":
            step = partial(forum.remove, insist=False) if action == "remove" else forum.flag
            try:
                await run_in_threadpool(step, post.id, labels)
            except ModsiftError as error:
                log.warning("%s", error)
                raise Refusal(502, str(error)) from error
        return Reply({"action": action} | (queue_fields(verdict) if queue else {}), model=served.name)

    secret = service.settings.discourse and service.settings.discourse_secret
    check = signed("X-Discourse-Event-Signature", secret, SECRETS["discourse_secret"], "--discourse URL")
    return Route("/v1/discourse", "Platforms", DiscourseEvent, discourse, authenticate=check)
