"""Perspective API's comments:analyze."""

from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from modsift.queue.arrivals import Comment
from modsift.serve.discovery import VERSION, discovery_document
from modsift.serve.errors import Refusal, Reply
from modsift.serve.live import Served
from modsift.serve.names import Columns
from modsift.serve.service import Service
from modsift.text.keys import code_points
from modsift.text.markup.reading import Located, locate, located_sentences
from modsift.text.settings import primary_code


class Message(BaseModel):
    """As in Google's APIs, a field may be in snake case too, or null, and an unknown one is an error."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", allow_inf_nan=False
    )


class TextEntry(Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None = None


class AttributeParameters(Message):
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: float | None = None


class AnalyzeCommentRequest(Message):
    comment: TextEntry | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    languages: list[str] | str | None = None
    client_token: str | None = Field(None, description="With a queue, it is the caller's id of the comment.")
    context: dict[str, Any] | None = Field(None, description="Ignored.")
    do_not_store: bool | None = Field(None, description="The queue, if there is one, keeps no text.")
    session_id: str | None = Field(None, description="Ignored.")
    community_id: str | None = Field(None, description="Ignored.")


def unknown_attribute(name: str, known: Columns) -> Refusal:
    message = f"Unknown requested attribute: {name[:80]}. This model has: {', '.join(known)}."
    return Refusal(400, message, errorType="UNKNOWN_ATTRIBUTE")


def _answerable(request: AnalyzeCommentRequest, served: Served, unserved: list[str]) -> Columns:
    """Return the requested attributes that can be scored. `unserved` are languages of the request."""
    known, asked = served.names.attributes, request.requested_attributes
    if not asked:
        raise Refusal(400, "Missing requested_attributes.", errorType="MISSING_ATTRIBUTES")
    if request.drop_unsupported_attributes:
        return {name: known[name] for name in asked if name in known and not unserved}
    for name in asked:
        if name not in known:
            raise unknown_attribute(name, known)
        if unserved:
            raise Refusal(
                400,
                f"Attribute {name} does not support request languages: {', '.join(unserved)}",
                errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
                languageNotSupportedByAttributeError={"requestedLanguages": unserved, "attribute": name},
            )
    return {name: known[name] for name in asked}


def _in_utf16(text: str, spans: list[tuple[int, int]]) -> list[list[int]]:
    """Perspective counts as JavaScript does, so an emoji takes two places."""
    places, (wide,) = np.array(spans), (code_points(text) > 0xFFFF).nonzero()
    return (places + wide.searchsorted(places)).tolist()


def _attribute(whole: float, parts: list[float], spans: list[list[int]], threshold: float) -> dict[str, Any]:
    def score(value: float) -> dict[str, Any]:
        return {"value": min(value, 1), "type": "PROBABILITY"}

    shown = [
        {"begin": begin, "end": end, "score": score(value)}
        for (begin, end), value in zip(spans, parts, strict=True)
        if value >= threshold
    ]
    return ({"spanScores": shown} if shown else {}) | (
        {"summaryScore": score(whole)} if whole >= threshold else {}
    )


def routes(service: Service) -> APIRouter:
    router, served_languages = (
        APIRouter(tags=["Perspective"]),
        set(map(primary_code, service.settings.languages)),
    )

    @router.post(f"/{VERSION}/comments:analyze")
    async def analyze(request: AnalyzeCommentRequest) -> Reply:
        """Score a comment for the requested attributes, and on request each of its sentences."""
        served, text = service.endpoint.live.current, request.comment and request.comment.text
        if not text:
            raise Refusal(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
        languages = [request.languages] if isinstance(request.languages, str) else request.languages or []
        unserved = [
            each for each in languages if served_languages and primary_code(each) not in served_languages
        ]
        columns = _answerable(request, served, unserved)
        read = locate if served.model.manifest.text.markup else Located.as_written
        sentences = list(located_sentences(read(text))) if request.span_annotations else []
        spans = [(start, end) for _, start, end in sentences]
        if len(spans) > service.settings.max_batch:
            message = (
                f"With spanAnnotations, a comment may have at most {service.settings.max_batch:,} sentences."
            )
            raise Refusal(400, message, errorType="COMMENT_TOO_LONG")
        judged = await service.judge(served, [text, *(sentence for sentence, _, _ in sentences)])
        places, found = _in_utf16(text, spans or [(0, len(text))]), {}
        for name, labels in columns.items():
            whole, *parts = [sum(one.scores[k] for k in labels) for one in judged]
            options = (request.requested_attributes or {})[name] or AttributeParameters()
            if each := _attribute(whole, parts or [whole], places, options.score_threshold or 0):
                found[name] = each
        comment = Comment(text, request.client_token or None, store=not request.do_not_store, editable=False)
        outcome = await service.act(served, [comment], judged[:1])
        reply = {
            "attributeScores": found,
            "languages": languages or service.settings.languages or served.model.manifest.language.split(","),
            "clientToken": request.client_token,
            "modsift": service.queue and {"model": served.name, **outcome.about(0), **outcome.about_queue()},
        }
        return Reply({name: value for name, value in reply.items() if value}, model=served.name)

    @router.get("/$discovery/rest")
    @router.get(f"/discovery/v1/apis/commentanalyzer/{VERSION}/rest")
    async def discovery(request: Request, version: str = VERSION) -> Reply:
        """The document from which Google's clients build themselves."""
        if version != VERSION:
            raise Refusal(404, f"The only version is {VERSION}.")
        return Reply(discovery_document(str(request.base_url)))

    return router
