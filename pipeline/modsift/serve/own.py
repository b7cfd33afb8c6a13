"""modsift's own batch route."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from modsift.bundle.comments import read_comments
from modsift.bundle.explain import explain_worst_part
from modsift.bundle.verdicts import Reason
from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.models.context.inputs import Context, Inputs
from modsift.serve.errors import Refusal, Reply
from modsift.serve.live import Served
from modsift.serve.service import Service

MAX_EXPLAINED = 32


class ScoreRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str]
    context: list[str | None] | None = Field(
        None, description="For a model that was trained with it: the comment that each text answers, or null."
    )
    features: dict[str, list[str | float | bool | None]] = Field(
        {},
        description="For a model that was trained with them: by each feature's name, a value for each text.",
    )
    explain: bool = False

    def read_context(self, inputs: Inputs) -> Context | None:
        if self.context is None and not self.features:
            return None
        return read_comments(self.texts, inputs, self.context, self.features)[1]


class Word(BaseModel):
    text: str
    start: int = Field(description="In Unicode code points.")
    end: int
    effect: float = Field(description="How far the label's log-odds fall without this word.")


class Explanation(BaseModel):
    label: str = Field(description="The likeliest label that calls for action.")
    words: list[Word]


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


class ScoreResponse(BaseModel):
    model: str
    results: list[Result]


def _explanation(served: Served, text: str, scores: Scores) -> dict[str, Any]:
    label = max(served.names.harmful or range(len(scores)), key=lambda k: scores[k])
    at, spans = explain_worst_part(served.model, text, label)
    words = []
    for span in spans:
        if span.effect:
            words.append({"text": span.text, "start": at, "end": at + len(span.text), "effect": span.effect})
        at += len(span.text)
    return {"label": served.model.labels[label], "words": words}


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["modsift"])

    @router.post("/v1/score", response_model=ScoreResponse)
    async def score(request: ScoreRequest) -> Reply:
        """Score texts. The results are in the same order."""
        served, texts = service.live.current, request.texts
        service.check_batch(texts, "texts")
        if request.explain and len(texts) > MAX_EXPLAINED:
            raise Refusal(413, f"A request may have at most {MAX_EXPLAINED} texts explained.")
        try:
            verdicts = await service.judge(served, texts, request.read_context(served.model.inputs))
        except ModsiftError as error:
            raise Refusal(400, str(error)) from error
        model, scores = served.model, verdicts.scores
        labels, actions = model.labels, verdicts.actions() if model.rule.band else [None] * len(texts)
        results: list[dict[str, Any]] = [
            {"prediction": name, "scores": dict(zip(labels, row, strict=True)), "action": action}
            for name, row, action in zip(verdicts.labels, scores.tolist(), actions, strict=True)
        ]
        for result, reason in zip(results, verdicts.reasons(), strict=True):
            if reason:
                result["reason"] = reason
        if model.is_policy:
            matched = await service.batcher.beside(texts, lambda: model.match(texts))
            results = [
                result | {"policy_sentence": each} for result, each in zip(results, matched, strict=True)
            ]
        if request.explain:
            found = await service.batcher.run(
                lambda: [_explanation(served, *each) for each in zip(texts, scores, strict=True)]
            )
            results = [result | {"explanation": each} for result, each in zip(results, found, strict=True)]
        return Reply({"model": served.name, "results": results})

    return router
