"""modsift's own batch route."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictInt, model_validator

from modsift.bundle.comments import read_comments
from modsift.bundle.explain import Explanation
from modsift.bundle.model import Model
from modsift.bundle.verdicts import Reason, Verdict
from modsift.models.context.model import Context, Inputs
from modsift.queue.arrivals import MAX_ID, Comment
from modsift.serve.endpoint import Endpoint
from modsift.serve.live import Served
from modsift.serve.protocol import Call, Refusal, Reply, Route
from modsift.serve.service import Service, queue_fields, rule_fields

MAX_EXPLAINED = 32
T = TypeVar("T")
_List = Annotated[list[T], Field(fail_fast=True)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_ID)] | StrictInt
Link = Annotated[str, Field(pattern=r"^https?://", max_length=2000)]
Revision = Annotated[StrictInt, Field(ge=0, lt=2**63)]
Trust = Annotated[StrictInt, Field(ge=-(2**31), lt=2**31)]
Age = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ScoreRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: _List[str]
    model: str | None = Field(None, description="The model's name, if the server has several.")
    models: _List[str] | None = Field(None, min_length=1, description="Several names, for a reply from each.")
    context: _List[str | None] | None = Field(
        None, description="The comment that each text answers: for moderators, or a model that reads it."
    )
    features: dict[str, _List[str | float | bool | None]] = Field(
        default_factory=dict,
        description="For a model that was trained with them: by each feature's name, a value for each text.",
    )
    explain: bool = False
    ids: _List[Name | None] | None = Field(None, description="For the queue: your own id of each comment.")
    revisions: _List[Revision | None] | None = Field(
        None, description="For the queue: a number that grows with each edit of a comment, such as its time."
    )
    authors: _List[Name | None] | None = Field(
        None, description="For the queue and the rules: who wrote each."
    )
    trust: _List[Trust | None] | None = Field(
        None, description="For the rules: each author's level of trust on your site."
    )
    account_age_days: _List[Age | None] | None = Field(
        None, description="For the rules: how old each author's account is."
    )
    urls: _List[Link | None] | None = Field(
        None, description="For the queue: where a moderator can see each comment."
    )
    do_not_store: bool = Field(
        False,
        validation_alias=AliasChoices("do_not_store", "doNotStore"),
        description="The queue keeps no text of these comments, so no moderator sees them.",
    )
    trial: bool = Field(False, description="Only score. These are no real comments, so nothing counts them.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.model and self.models:
            raise ValueError("give 'model' or 'models', and not both")
        if self.revisions and not self.ids:
            raise ValueError("'revisions' needs 'ids'")
        for name in ("context", "ids", "revisions", "authors", "trust", "account_age_days", "urls"):
            values = getattr(self, name)
            if values is not None and len(values) != len(self.texts):
                raise ValueError(
                    f"there are {len(self.texts):,} texts, and {len(values):,} values of '{name}'"
                )
        return self

    def read_context(self, models: list[Served], for_people: bool) -> Context | None:
        """Return the context, having checked that one of the models reads each part of it."""
        if self.context is None and not self.features:
            return None
        own = [each.model.inputs for each in models]
        features = [name for each in own for name in each.features]
        inputs = Inputs(context=next(filter(None, (each.context for each in own)), None), features=features)
        parents = None if for_people and not inputs.context else self.context
        if parents is None and not self.features:
            return None
        return read_comments(self.texts, inputs, parents, self.features)[1]

    def comments(self, context: Context | None) -> list[Comment]:
        of_authors = self.authors or self.trust or self.account_age_days
        if not (self.ids or self.context or of_authors or self.urls or context):  # as in most requests
            return [Comment(text, store=not self.do_not_store) for text in self.texts]

        def cell(values: list[Any] | None, k: int) -> str | None:
            return None if not values or values[k] is None else str(values[k])

        features = context and context.features
        return [
            Comment(
                text,
                cell(self.ids, k),
                cell(self.context, k),
                {name: cells[k] for name, cells in features.items()} if features else None,
                cell(self.authors, k),
                cell(self.urls, k),
                not self.do_not_store,
                revision=self.revisions[k] if self.revisions else None,
                trust=self.trust[k] if self.trust else None,
                age_days=self.account_age_days[k] if self.account_age_days else None,
            )
            for k, text in enumerate(self.texts)
        ]


class Result(BaseModel):
    prediction: str = Field(description="A multi-label model joins its labels with '|'.")
    scores: dict[str, float]
    action: str | None = Field(description="allow, review or remove, if the model has a band.")
    reason: Reason | None = Field(
        None,
        description="Why a comment goes to review whatever its scores: `quote` if the harm lies in quoted "
        "text, `unreadable` if most of it is in a script or a language that the model cannot read, or "
        "`parts` if its sentences, judged alone, contradict its score. Or what gave the action in the "
        "model's place: `rule`, `precedent` for a copy of a decided comment, or `wave` for a burst.",
    )
    rule: str | None = Field(None, description="The name of the community's rule that applies.")
    policy_sentence: str | None = Field(None, description="For a policy: its closest rule or sentence.")
    explanation: Explanation | None = None
    decision_id: str | None = Field(None, description="With a queue. Null if nothing was queued.")
    repeat: bool = Field(
        False, description="The queue had this id and text, and `action` is the one that stands."
    )


class ScoreResponse(BaseModel):
    model: str
    results: list[Result]
    queued: bool | None = Field(
        None, description="With a queue: whether it has stored these comments, or null if it cannot tell."
    )
    queue_problem: str | None = None


class SeveralResponse(BaseModel):
    models: dict[str, ScoreResponse]


def _result(model: Model, verdict: Verdict, labels: list[str]) -> dict[str, object]:
    result: dict[str, object] = {
        "prediction": verdict.prediction,
        "scores": dict(zip(labels, verdict.scores, strict=True)),
        "action": verdict.action if model.rule.band else None,
    }
    if verdict.reason:
        result["reason"] = verdict.reason
    return result | rule_fields(verdict) if verdict.reason or verdict.rule else result


def route(service: Service) -> Route:
    async def details(request: ScoreRequest, served: Served, verdicts: list[Verdict]) -> dict[str, list[Any]]:
        """Return the fields that take more than a score, with a value for each text."""
        texts, fields = request.texts, dict[str, list[Any]]()

        def explain() -> list[dict[str, Any]]:
            pairs = zip(texts, verdicts, strict=True)
            return [served.explain(text, verdict.scores).model_dump() for text, verdict in pairs]

        if served.model.is_policy:
            fields["policy_sentence"] = await service.batcher.beside(texts, lambda: served.model.match(texts))
        if request.explain:
            fields["explanation"] = await service.batcher.run(explain)
        return fields

    async def answer(
        request: ScoreRequest, endpoint: Endpoint, served: Served, context: Context | None
    ) -> dict[str, Any]:
        comments, labels = request.comments(context), served.model.labels
        verdicts = await service.judge(served, comments, context)
        fields = await details(request, served, verdicts)
        about_queue: Mapping[str, object] = {}
        if not request.trial:
            verdicts, about_queue = await service.act(endpoint, served, comments, verdicts, context)
        else:
            verdicts = await service.rehearse(endpoint, served, comments, verdicts)

        def results() -> Iterator[dict[str, object]]:
            for position, verdict in enumerate(verdicts):
                result = _result(served.model, verdict, labels)
                for name, values in fields.items():
                    result[name] = values[position]
                yield result | queue_fields(verdict) if about_queue else result

        listed = await service.written(request.texts, lambda: list(results()))
        return {"model": served.name, "results": listed, **about_queue}

    async def score(request: ScoreRequest, call: Call) -> Reply:
        """Score texts. The results are in the same order."""
        texts = request.texts
        service.check_texts(texts, "texts")
        if request.context:
            service.check_texts([each or "" for each in request.context], "context")
        for values in request.features.values():
            service.check_texts([each for each in values if isinstance(each, str)], "features")
        if request.explain and len(texts) > MAX_EXPLAINED:
            raise Refusal(413, f"A request may have at most {MAX_EXPLAINED} texts explained.")
        has_queue = bool(service.queue)
        if request.models is None:
            endpoint = service.choose(call.model or request.model)
            served = endpoint.live.current
            found = await answer(request, endpoint, served, request.read_context([served], has_queue))
            return await service.written(texts, lambda: Reply(found, model=served.name))
        chosen = {name: service.named(name).live.current for name in request.models}
        context = request.read_context(list(chosen.values()), has_queue)
        answers = {
            name: await answer(request, service.named(name), served, served.readable(context))
            for name, served in chosen.items()
        }
        return await service.written(texts, lambda: Reply({"models": answers}))

    return Route("/v1/score", "modsift", ScoreRequest, score, ScoreResponse | SeveralResponse)
