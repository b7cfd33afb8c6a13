"""Perspective API's comments:analyze, with the `fields` parameter that asks for part of a reply."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from pydantic import Field

from modsift.queue.arrivals import Comment, Judged
from modsift.serve.errors import Refusal, Reply
from modsift.serve.live import Served
from modsift.serve.perspective.messages import (
    LANGUAGE,
    UNKNOWN,
    UNREADABLE,
    CommentRequest,
    Message,
    RefusedAttributes,
    method,
    unknown_attribute,
    unversioned,
)
from modsift.serve.routes import Call, Route, Submitted
from modsift.serve.service import Service
from modsift.text.settings import primary_code

MAX_LENGTH = 1000
Paths = list[list[str]]
_DETECTED_CHARACTERS, _SURE = 300, 0.5


def parse_fields(fields: str | None) -> Paths | None:
    """Return the paths that `a/b,c(d,e)` stands for: a/b, c/d and c/e."""
    if not fields:
        return None
    paths, outer, path, before = Paths(), Paths([[]]), list[str](), ","
    for token in [*re.findall(r"[\w@*]+|\S", fields[: MAX_LENGTH + 1]), ","]:
        is_name, was_name = (bool(re.match(r"[\w@*]", each)) for each in (token, before))
        if is_name and before in ",(/.":
            path.append(token)
        elif token == "(" and was_name:
            outer, path = [*outer, outer[-1] + path], []
        elif (token == "," or (token == ")" and outer[1:])) and (was_name or before == ")"):
            paths, path = paths + [outer[-1] + path] * was_name, []
            outer = outer[:-1] if token == ")" else outer
        elif not (token in "/." and was_name):
            break
        before = token
    else:
        if not outer[1:] and len(fields) <= MAX_LENGTH:
            return paths
    raise Refusal(400, "Invalid field selection. Write it like attributeScores/TOXICITY,languages.")


def selected(value: Any, paths: Paths | None) -> Any:
    if paths is None or [] in paths:
        return value
    if isinstance(value, list):
        return [selected(each, paths) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {key: [rest for first, *rest in paths if first in (key, "*")] for key in value}
    return {key: selected(value[key], rests) for key, rests in inner.items() if rests}


class AttributeParameters(Message):
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: float | None = None


class AnalyzeCommentRequest(CommentRequest):
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    do_not_store: bool | None = Field(None, description="The queue, if there is one, keeps no text.")


def _unserved_language(name: str, languages: list[str], field: str = "requestedLanguages") -> Refusal:
    return Refusal(
        400,
        f"Attribute {name} does not support request languages: {', '.join(languages)}",
        errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={field: languages, "attribute": name},
    )


def _in_utf16(text: str, spans: list[tuple[int, int]]) -> list[list[int]]:
    """Perspective counts as JavaScript does, so an emoji takes two places."""
    if text.isascii():
        return list(map(list, spans))
    places = np.array(spans)
    wide = np.flatnonzero(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4") > 0xFFFF)
    return (places + wide.searchsorted(places)).tolist()


def _attribute(
    judged: list[Judged], labels: list[int], spans: list[list[int]], threshold: float
) -> dict[str, Any]:
    """`judged` has the whole comment, and then any sentences. One that is unreadable gets no span."""

    def score(value: float) -> dict[str, Any]:
        return {"value": min(value, 1), "type": "PROBABILITY"}

    whole, *parts = [sum(one.scores[k] for k in labels) for one in judged]
    shown = [
        {"begin": begin, "end": end, "score": score(value)}
        for (begin, end), value, one in zip(spans, parts or [whole], judged[1:] or judged, strict=True)
        if value >= threshold and one.reason != UNREADABLE
    ]
    return ({"spanScores": shown} if shown else {}) | (
        {"summaryScore": score(whole)} if whole >= threshold else {}
    )


def route(service: Service) -> Route:
    settings, refused = service.settings, RefusedAttributes(service.metrics)
    served_languages = set(map(primary_code, settings.languages))
    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def detect(text: str) -> str | None:
        language, chance = detector.classify(text[:_DETECTED_CHARACTERS])
        return language if chance >= _SURE and language != "zxx" else None

    def answerers(
        request: AnalyzeCommentRequest, models: list[Served], languages: Iterable[str]
    ) -> dict[str, Served]:
        """Return each requested attribute that can be scored, with the first model that has it."""
        if not request.requested_attributes:
            raise Refusal(400, "Missing requested_attributes.", errorType="MISSING_ATTRIBUTES")
        unserved = [
            each for each in languages if served_languages and primary_code(each) not in served_languages
        ]
        found, failed = {}, []
        for name in request.requested_attributes:
            model = next((each for each in models if unversioned(name) in each.names.attributes), None)
            if model and not unserved:
                found[name] = model
            else:
                refused.note(unversioned(name), LANGUAGE if model else UNKNOWN)
                failed.append((name, model))
        if failed and not request.drop_unsupported_attributes:
            name, model = failed[0]
            known = dict.fromkeys(name for each in models for name in each.names.attributes)
            raise _unserved_language(name, unserved) if model else unknown_attribute(name, known)
        return found

    async def analyze(request: AnalyzeCommentRequest, call: Call) -> Reply:
        """Score a comment for the requested attributes, and on request each of its sentences."""
        endpoint, fields = (
            service.choose(call.model or request.community_id),
            parse_fields(call.query.get("fields")),
        )
        served, general = endpoint.live.current, service.general and service.general.current
        languages = [request.languages] if isinstance(request.languages, str) else request.languages or []
        service.check_texts([text := request.text], "comment.text")
        models = answerers(request, [served, general] if general else [served], languages)
        comment = await service.prepared([text], lambda: Submitted.of(text, request.is_html))
        sentences = (
            await service.prepared([text], lambda: comment.sentences(served))
            if request.span_annotations
            else []
        )
        if len(sentences) > settings.max_batch:
            message = f"With spanAnnotations, a comment may have at most {settings.max_batch:,} sentences."
            raise Refusal(400, message, errorType="COMMENT_TOO_LONG")
        parts = [each for each, _, _ in sentences]
        ours = theirs = await service.judge(served, [comment.given_to(served), *parts])
        if general and ours[0].reason == UNREADABLE:
            models |= {name: general for name in models if unversioned(name) in general.names.attributes}
        if general and any(model is not served for model in models.values()):
            theirs = await service.judge(general, [comment.given_to(general), *parts])
        judged = {name: ours if model is served else theirs for name, model in models.items()}
        unread = [name for name in models if judged[name][0].reason == UNREADABLE]
        models = {name: model for name, model in models.items() if name not in unread}
        borrowed = [name for name, model in models.items() if model is not served]
        places, found = _in_utf16(text, [each[1:] for each in sentences] or [(0, len(text))]), {}
        for name, model in models.items():
            options, labels = (
                (request.requested_attributes or {})[name],
                model.names.attributes[unversioned(name)],
            )
            threshold = (options and options.score_threshold) or 0
            if each := _attribute(judged[name], labels, places, threshold):
                found[name] = each
        stored = Comment(
            comment.shown, request.client_token or None, store=not request.do_not_store, editable=False
        )
        outcome = await service.act(endpoint, served, [stored], ours[:1])
        detected = detect(comment.shown)
        for name in unread:
            refused.note(unversioned(name), UNREADABLE)
        # The queue has the comment by now, so a person reads it whatever the client does with the error.
        if unread and not request.drop_unsupported_attributes:
            raise _unserved_language(unread[0], [detected or "und"], "detectedLanguages")
        own = {"model": served.name, **outcome.about(0), **outcome.about_queue} if service.queue else {}
        if general and borrowed:
            own["general"] = {"model": general.name, "attributes": borrowed}
        languages = languages or settings.languages or served.model.manifest.language.split(",")
        reply = {
            "attributeScores": found,
            "languages": languages,
            "detectedLanguages": [detected or primary_code(languages[0])],
            "clientToken": request.client_token,
            "modsift": own,
        }
        return Reply(
            selected({name: value for name, value in reply.items() if value}, fields), model=served.name
        )

    return method("analyze", AnalyzeCommentRequest, analyze)
