"""The routes that every site shares, whatever its platform. They name a comment by the site's own id."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from sqlalchemy import select
from starlette.convertors import PathConvertor, register_url_convertor

from modsift.bundle.comments import read_comments
from modsift.queue.arrivals import MAX_ID, Arrival, Comment, arrivals
from modsift.queue.records import ConflictError, NotFoundError
from modsift.queue.store.history import action_of
from modsift.queue.store.items import IS_WAITING, MOST_URGENT
from modsift.queue.store.moderating import SiteDecision
from modsift.queue.store.reports import Report, Reported, add_report, find_comment, scored_text
from modsift.queue.store.schema import items
from modsift.queue.store.statements import Statement, statement
from modsift.serve.endpoint import Endpoint
from modsift.serve.own import Age, Link, Name, Revision, Trust
from modsift.serve.protocol import Refusal, Reply, refusing
from modsift.serve.review.keys import Anyone, account_or_scorer
from modsift.serve.review.queue import ReviewQueue
from modsift.serve.review.routes import AppealRequest, Body, Note, reply, rule_names, spelled
from modsift.serve.service import NOT_QUEUED, Service

MAX_LISTED = 100
_Id = Annotated[str, Path(max_length=MAX_ID)]
_Community = Annotated[
    str | None,
    Field(
        pattern=r"^[\w-]*$", max_length=200, description="By default, the one that /v1/score would choose."
    ),
]


class _AnyId(PathConvertor):
    """Starlette's `path` has no line breaks, and so takes an id that ends in one for another."""

    regex = "(?s:.+)"


register_url_convertor("any", _AnyId())


class _Details(Body):
    author: Name | None = None
    context: str | None = Field(None, description="The comment that this one answers.")
    url: Link | None = Field(None, description="Where a moderator can see it.")
    community: _Community = None

    @property
    def author_name(self) -> str | None:
        return None if self.author is None else str(self.author)


class CommentRequest(_Details):
    text: str
    html: bool = Field(False, description="Whether `text` and `context` are HTML.")
    revision: Revision | None = Field(None, description="It grows with each edit, as its time does.")
    trust: Trust | None = Field(None, description="For the rules: the author's level of trust on your site.")
    account_age_days: Age | None = Field(None, description="For the rules: how old the author's account is.")

    def comment(self, id: str) -> Comment:
        parent = Comment(self.context).as_html().text if self.html and self.context else self.context
        comment = Comment(
            self.text,
            id,
            parent,
            author=self.author_name,
            url=self.url,
            revision=self.revision,
            trust=self.trust,
            age_days=self.account_age_days,
        )
        return comment.as_html() if self.html else comment


class DecisionRequest(CommentRequest):
    action: Literal["allow", "remove", "review"] = Field(description="`review` takes back all decisions.")
    moderator: str | None = Field(
        None, pattern=r"^[^\x00-\x1f]+$", max_length=100, description="Their name on your site."
    )
    rule: str | None = Field(None, max_length=100, description="For a removal: the rule that it breaks.")


class CommentAppealRequest(AppealRequest):
    community: _Community = None


class ReportRequest(_Details):
    id: Name = Field(description="Your own id of the comment.")
    reporter: Name = Field(description="Your own id of the user. Only a hash is stored.")
    reason: Note | None = Field(None, description="In the user's words. Only moderators see it.")
    rule: str | None = Field(None, max_length=100, description="The rule that the user picked.")
    text: str | None = Field(
        None, description="The comment, exactly as it was scored. The queue keeps none that it allowed."
    )


class ToCheck(BaseModel):
    ids: list[str] = Field(description=f"Your own. Up to {MAX_LISTED}, and the most urgent come first.")


def _community(service: Service, call: Request, given: str | None) -> str:
    """Sites that share a queue have the same ids, so no other community is tried."""
    return service.choose(call.scope.get("model")).community if given is None else given


def _endpoint(service: Service, community: str, missing: object = "") -> Endpoint:
    for endpoint in service.endpoints.values():
        if endpoint.community == community:
            return endpoint
    raise Refusal(404, f"{missing} This server does not serve that community.".strip())


def _rule(queue: ReviewQueue, community: str, rule: str | None) -> str | None:
    if rule is None:
        return None
    with queue.database.reading() as connection:
        return spelled(rule, rule_names(connection, community))


async def _read(service: Service, id: str, request: CommentRequest) -> Comment:
    texts = {"text": request.text, "context": request.context or ""}
    for field, text in texts.items():
        service.check_texts([text], field)
    return await service.prepared([*texts.values()], lambda: request.comment(id))


async def _enqueue(service: Service, endpoint: Endpoint, comment: Comment) -> None:
    served, context = endpoint.acting(), None
    if comment.parent is not None and served.model.inputs.context:
        _, context = read_comments([comment.text], served.model.inputs, [comment.parent], {})
    verdicts = await service.judge(served, [comment], context)
    _, about_queue = await service.act(endpoint, served, [comment], verdicts, context)
    if not about_queue.get("queued"):
        raise Refusal(503, str(about_queue.get("queue_problem", NOT_QUEUED)))


async def _unasked(service: Service, endpoint: Endpoint, comment: Comment) -> Arrival:
    """Score a comment that the queue first hears of because a person has picked it.

    It is no part of the audit sample, or a moderator who clears out old spam would raise the share of harm.
    """
    served = endpoint.acting()
    (verdict,) = await service.judge(served, [comment])
    allowed = verdict._replace(action="allow", rule=None)
    return arrivals(endpoint.community, served.version, [comment], [allowed])[0]


def site_routes(service: Service, queue: ReviewQueue) -> APIRouter:
    router, database, moderation = APIRouter(tags=["sites"]), queue.database, queue.moderation
    sender = Depends(account_or_scorer(service.settings.api_key))

    @router.get("/v1/comments", response_model=ToCheck)
    def to_check(_: Anyone, call: Request, community: Annotated[_Community, Query()] = None) -> Reply:
        """The comments that wait for a person and are not held: appeals, reports and the audit sample.

        No model goes live until some of that sample is decided, so show them where your moderators work.
        """
        own = items.c.community == _community(service, call, community), items.c.editable
        is_shown_or_removed = items.c.outcome.is_not(None) | items.c.action.in_(["allow", "remove"])
        query = select(items.c.caller_id).where(IS_WAITING, *own, is_shown_or_removed).order_by(*MOST_URGENT)
        with database.reading() as connection:
            return reply(ToCheck(ids=list(dict.fromkeys(connection.scalars(query.limit(MAX_LISTED))))))

    @router.put("/v1/comments/{id:any}", response_model=Statement)
    async def put_comment(_: Anyone, call: Request, id: _Id, request: CommentRequest) -> Reply:
        """Score and queue a new or edited comment. A repeat is safe, and gives the action that now stands."""
        community = _community(service, call, request.community)
        await _enqueue(service, _endpoint(service, community), await _read(service, id, request))
        return reply(await run_in_threadpool(statement, database, community, id))

    @router.get("/v1/comments/{id:any}", response_model=Statement)
    def comment(_: Anyone, call: Request, id: str, community: Annotated[_Community, Query()] = None) -> Reply:
        """The action that stands, and a statement of reasons that is fit to show the author."""
        return reply(statement(database, _community(service, call, community), id))

    @router.post("/v1/comments/{id:any}/decision", response_model=Statement)
    async def decide_comment(account: Anyone, call: Request, id: _Id, request: DecisionRequest) -> Reply:
        """Pass on what a person has decided on your site. It counts as a moderator's decision, and trains."""
        if request.rule is not None and request.action != "remove":
            raise Refusal(400, "rule: Only a removal names a rule. Leave out `rule`.", "rule")
        community = _community(service, call, request.community)
        endpoint, comment = _endpoint(service, community), await _read(service, id, request)
        by = "/".join(filter(None, [account.name, request.moderator]))
        rule = await run_in_threadpool(_rule, queue, community, request.rule)
        decision = SiteDecision(community, id, comment, by, request.action, rule)
        try:
            await run_in_threadpool(moderation.follow_site, decision)
        except NotFoundError:
            unknown = await _unasked(service, endpoint, comment)
            await run_in_threadpool(moderation.follow_site, decision, unknown)
        except ConflictError:  # the person has read an edit that the site had not sent
            await _enqueue(service, endpoint, comment)
            await run_in_threadpool(moderation.follow_site, decision)
        return reply(await run_in_threadpool(statement, database, community, id))

    @router.post("/v1/comments/{id:any}/resend", response_model=Statement)
    def resend(
        account: Anyone, call: Request, id: str, community: Annotated[_Community, Query()] = None
    ) -> Reply:
        """Have the webhook send an action that you could not apply. Moderators see it if that fails too."""
        community = _community(service, call, community)
        moderation.resend(account.name, community, id)
        return reply(statement(database, community, id))

    @router.post("/v1/comments/{id:any}/appeal", response_model=Statement)
    def appeal_comment(
        account: Anyone,
        call: Request,
        id: str,
        request: CommentAppealRequest = CommentAppealRequest(),  # noqa: B008
    ) -> Reply:
        """Reopen a comment that is removed or held, ahead of all others."""
        service.check_texts([request.text or ""], "text")
        community = _community(service, call, request.community)
        with database.reading() as connection:
            row = find_comment(connection, community, id, request.text)
        if action_of(row) == "allow":
            raise Refusal(409, "This comment is allowed, so there is nothing to appeal.")
        moderation.appeal(
            account.name, row.id, request.reason, request.text and scored_text(row, id, request.text)
        )
        return reply(statement(database, community, id, request.text))

    @router.post("/v1/reports", response_model=Reported)
    async def report(by: Annotated[str, sender], call: Request, request: ReportRequest) -> Reply:
        """Pass on a user's report. It brings the comment to a moderator, and never hides it."""
        service.check_texts([request.text or ""], "text")
        service.check_texts([request.context or ""], "context")
        community, id, text = _community(service, call, request.community), str(request.id), request.text
        details = {"author": request.author_name, "parent": request.context, "url": request.url}
        with refusing():
            rule = await run_in_threadpool(_rule, queue, community, request.rule)
            report = Report(community, id, str(request.reporter), request.reason, rule, text, details)
            try:
                return reply(await run_in_threadpool(add_report, database, by, report))
            except NotFoundError as missing:
                endpoint = _endpoint(service, community, missing)
                if not (text and text.strip()):
                    raise Refusal(404, f"{missing} To queue it all the same, send its `text`.") from None
            unknown = await _unasked(service, endpoint, Comment(text, id))
            return reply(await run_in_threadpool(add_report, database, by, report, unknown))

    return router
