"""modsift's own batch route."""

from typing import Annotated, Any, Self

from fastapi import APIRouter
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictInt, model_validator

from modsift.bundle.comments import read_comments
from modsift.bundle.explain import Explanation
from modsift.bundle.verdicts import Reason
from modsift.core.errors import ModsiftError
from modsift.models.context.inputs import Context, Inputs
from modsift.queue.arrivals import MAX_ID, Comment
from modsift.serve.errors import Refusal, Reply
from modsift.serve.service import Service

MAX_EXPLAINED = 32
_Name = Annotated[str, Field(min_length=1, max_length=MAX_ID)] | StrictInt | None
_Link = Annotated[str, Field(pattern=r"^https?://", max_length=2000)] | None


class ScoreRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str]
    context: list[str | None] | None = Field(
        None, description="The comment that each text answers: for moderators, or a model that reads it."
    )
    features: dict[str, list[str | float | bool | None]] = Field(
        {},
        description="For a model that was trained with them: by each feature's name, a value for each text.",
    )
    explain: bool = False
    ids: list[_Name] | None = Field(None, description="For the queue: your own id of each comment.")
    authors: list[_Name] | None = Field(None, description="For the queue: who wrote each comment.")
    urls: list[_Link] | None = Field(
        None, description="For the queue: where a moderator can see each comment."
    )
    do_not_store: bool = Field(
        False,
        validation_alias=AliasChoices("do_not_store", "doNotStore"),
        description="The queue keeps no text of these comments, so no moderator sees them.",
    )
    trial: bool = Field(False, description="Only score. These are no real comments, so nothing counts them.")

    @model_validator(mode="after")
    def _one_for_each_text(self) -> Self:
        for name in ("context", "ids", "authors", "urls"):
            if (values := getattr(self, name)) is not None and len(values) != len(self.texts):
                raise ValueError(
                    f"there are {len(self.texts):,} texts, and {len(values):,} values of '{name}'"
                )
        return self

    def read_context(self, inputs: Inputs, for_people: bool) -> Context | None:
        parents = None if for_people and not inputs.context else self.context
        if parents is None and not self.features:
            return None
        return read_comments(self.texts, inputs, parents, self.features)[1]

    def comments(self, context: Context | None) -> list[Comment]:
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
        "text, or `unreadable` if most of it is in a script that the model cannot read.",
    )
    policy_sentence: str | None = Field(None, description="For a policy: its closest rule or sentence.")
    explanation: Explanation | None = None
    decision_id: str | None = Field(None, description="With a queue. Null if nothing was queued.")
    repeat: bool = Field(
        False, description="The queue had this id and text, and `action` is the one that stands."
    )


class ScoreResponse(BaseModel):
    model: str
    results: list[Result]
    queued: bool | None = Field(None, description="With a queue: whether it has stored these comments.")
    queue_problem: str | None = None


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["modsift"])

    @router.post("/v1/score", response_model=ScoreResponse)
    async def score(request: ScoreRequest) -> Reply:
        """Score texts. The results are in the same order."""
        served, texts = service.endpoint.live.current, request.texts
        service.check_batch(texts, "texts")
        if request.explain and len(texts) > MAX_EXPLAINED:
            raise Refusal(413, f"A request may have at most {MAX_EXPLAINED} texts explained.")
        try:
            context = request.read_context((model := served.model).inputs, bool(service.queue))
            judged = await service.judge(served, texts, context)
        except ModsiftError as error:
            raise Refusal(400, str(error)) from error
        extras: list[dict[str, object]] = [{"reason": each.reason} if each.reason else {} for each in judged]
        if model.is_policy:
            for extra, each in zip(
                extras, await service.batcher.beside(texts, lambda: model.match(texts)), strict=True
            ):
                extra["policy_sentence"] = each
        if request.explain:
            found = await service.batcher.run(
                lambda: [served.explain(text, each.scores) for text, each in zip(texts, judged, strict=True)]
            )
            for extra, words in zip(extras, found, strict=True):
                extra["explanation"] = words.model_dump()
        comments, labels = None if request.trial else request.comments(context), model.labels
        outcome = await service.act(served, comments, judged, context)
        results = [
            {
                "prediction": each.prediction,
                "scores": dict(zip(labels, each.scores, strict=True)),
                "action": each.action if model.rule.band else None,
                **extras[k],
                **outcome.about(k),
            }
            for k, each in enumerate(outcome.judged)
        ]
        return Reply({"model": served.name, "results": results, **outcome.about_queue()}, model=served.name)

    return router
