"""Discourse's webhook, which tells of a post after it is published."""

from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.serve.access import signed
from modsift.serve.errors import Refusal, Reply, refusing
from modsift.serve.live import log
from modsift.serve.routes import Call, Route
from modsift.serve.service import NOT_QUEUED, Service
from modsift.serve.settings import SECRETS

_EVENTS, _REGULAR = (b"post_created", b"post_edited"), 1


class DiscoursePost(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    raw: str = ""
    version: int | None = Field(None, ge=0, lt=2**63)
    username: str | None = None
    user_id: int | None = None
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


def route(service: Service) -> Route:
    async def discourse(request: DiscourseEvent, call: Call) -> Reply:
        """Score a new or edited post, and flag it through Discourse's API. Other events are ignored."""
        post, forum, queue = request.post, service.discourse, service.queue
        if not (forum and post and post.is_public and call.headers.get(b"x-discourse-event") in _EVENTS):
            return Reply({"action": None})
        served = (endpoint := service.choose(call.model)).acting()
        service.check_texts([post.text], "post.raw")
        id = forum.caller_id(post.id)
        comment = Comment(
            post.text, id, author=post.username, url=f"{forum.url}/p/{post.id}", revision=post.version
        )
        outcome = await service.act(endpoint, served, [comment], await service.judge(served, [post.text]))
        action, labels = outcome.action(0), [served.likeliest_harm(outcome.judged[0])]
        if queue and not outcome.receipts:
            raise Refusal(503, NOT_QUEUED)
        if queue and action == "remove":
            with refusing():
                await run_in_threadpool(queue.hide_in_discourse, endpoint.community, id, labels)
        elif not queue and action != "allow":
            try:
                await run_in_threadpool(forum.flag, post.id, labels, action == "remove")
            except ModsiftError as error:
                log.warning("%s", error)
                raise Refusal(502, str(error)) from error
        return Reply({"action": action, **outcome.about(0)}, model=served.name)

    secret = service.settings.discourse and service.settings.discourse_secret
    check = signed("X-Discourse-Event-Signature", secret, SECRETS["discourse_secret"], "--discourse URL")
    return Route("/v1/discourse", "Platforms", DiscourseEvent, discourse, authenticate=check)
