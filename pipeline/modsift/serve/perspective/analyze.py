"""Perspective API's comments:analyze."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from modsift.bundle.verdicts import Verdict
from modsift.queue.arrivals import Comment
from modsift.serve.live import Served
from modsift.serve.perspective.language import Detected, Detector
from modsift.serve.perspective.messages import (
    LANGUAGE,
    UNKNOWN,
    UNREADABLE,
    CommentRequest,
    Message,
    RefusedAttributes,
    method,
    parse_fields,
    selected,
    unknown_attribute,
    unversioned,
)
from modsift.serve.protocol import Call, Refusal, Reply, Route
from modsift.serve.service import Service, queue_fields, rule_fields
from modsift.text.markup.reading import Located, locate, located_sentences
from modsift.text.settings import primary_code

Spans = Sequence[Sequence[int]]
"""The start and the end of each."""


class AttributeParameters(Message):
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: float | None = None


class AnalyzeCommentRequest(CommentRequest):
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    do_not_store: bool | None = Field(None, description="The queue, if there is one, keeps no text.")

    def threshold(self, attribute: str) -> float:
        """Return the score under which the reply leaves the attribute out."""
        options = (self.requested_attributes or {})[attribute]
        return (options and options.score_threshold) or 0


def _unserved_language(name: str, languages: list[str], field: str = "requestedLanguages") -> Refusal:
    return Refusal(
        400,
        f"Attribute {name} does not support request languages: {', '.join(languages)}",
        errorType="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={field: languages, "attribute": name},
    )


def _sentences(comment: Comment, served: Served) -> list[tuple[str, int, int]]:
    """Return each sentence, with its start and end in the text that was sent."""
    read = locate if comment.html or served.model.manifest.text.markup else Located.as_written
    return list(located_sentences(read(comment.html or comment.text)))


def _in_utf16(text: str, spans: Spans) -> Spans:
    """Perspective counts as JavaScript does, so an emoji takes two places."""
    if text.isascii():
        return spans
    places = np.array(spans)
    wide = np.flatnonzero(np.frombuffer(text.encode("utf-32-le"), dtype="<u4") > 0xFFFF)
    return (places + wide.searchsorted(places)).tolist()


def _score(verdict: Verdict, labels: list[int]) -> dict[str, Any]:
    return {"value": min(sum([verdict.scores[k] for k in labels]), 1), "type": "PROBABILITY"}


def _is_higher(attribute: str, one: Served, its: Verdict, other: Served, others: Verdict) -> bool:
    first = _score(its, one.names.attributes[attribute])["value"]
    return its.reason != UNREADABLE and first > _score(others, other.names.attributes[attribute])["value"]


def _attribute(verdicts: list[Verdict], labels: list[int], spans: Spans, threshold: float) -> dict[str, Any]:
    """`verdicts` has the whole comment, and then any sentences. One that is unreadable gets no span."""
    shown = []
    for (begin, end), verdict in zip(spans, verdicts[1:] or verdicts, strict=True):
        score = _score(verdict, labels)
        if score["value"] >= threshold and verdict.reason != UNREADABLE:
            shown.append({"begin": begin, "end": end, "score": score})
    attribute: dict[str, Any] = {"spanScores": shown} if shown else {}
    summary = _score(verdicts[0], labels)
    if summary["value"] >= threshold:
        attribute["summaryScore"] = summary
    return attribute


class _Analyzer:
    def __init__(self, service: Service) -> None:
        self._service, self._refused = service, RefusedAttributes(service.metrics)
        self._languages = set(map(primary_code, service.settings.languages))
        self._detector = Detector(any(each.live.current.is_light for each in service.endpoints.values()))

    def _answerers(
        self, request: AnalyzeCommentRequest, served: Served, general: Served | None, languages: list[str]
    ) -> dict[str, Served]:
        """Return each requested attribute that can be scored, with the first model that has it."""
        if not request.requested_attributes:
            raise Refusal(400, "Missing requested_attributes.", errorType="MISSING_ATTRIBUTES")
        unserved = [
            each for each in languages if self._languages and primary_code(each) not in self._languages
        ]
        answerers, refusal = {}, None
        for name in request.requested_attributes:
            attribute = unversioned(name, served.names.attributes)
            model = served if attribute in served.names.attributes else general
            if not model or attribute not in model.names.attributes:
                self._refused.note(attribute, UNKNOWN)
                known = served.names.attributes | (general.names.attributes if general else {})
                refusal = refusal or unknown_attribute(name, known)
            elif unserved:
                self._refused.note(attribute, LANGUAGE)
                refusal = refusal or _unserved_language(name, unserved)
            else:
                answerers[name] = model
        if refusal and not request.drop_unsupported_attributes:
            raise refusal
        return answerers

    async def _parts(
        self, request: AnalyzeCommentRequest, comment: Comment, served: Served
    ) -> tuple[list[Comment], Spans]:
        """Return the comment and then any sentences that are to be scored, and the spans of the reply."""
        text, limit, sentences = request.text, self._service.settings.max_batch, []
        if request.span_annotations:
            sentences = await self._service.prepared([text], lambda: _sentences(comment, served))
        if not sentences:
            return [comment], _in_utf16(text, [(0, len(text))])
        if len(sentences) > limit:
            message = f"With spanAnnotations, a comment may have at most {limit:,} sentences."
            raise Refusal(400, message, errorType="COMMENT_TOO_LONG")
        parts = [Comment(sentence) for sentence, _, _ in sentences]
        if not comment.html and [each.text for each in parts] == [text]:
            parts = []  # the comment's own scores serve
        return [comment, *parts], _in_utf16(text, [(start, end) for _, start, end in sentences])

    def _lacking(self, served: Served, languages: list[str]) -> list[str]:
        """Return the languages that a model is known not to read. Those of --language are taken on trust."""
        known = served.model.repertoire
        if not known:
            return []
        return [each for each in languages if known.lacks(each) and primary_code(each) not in self._languages]

    async def _judge(self, served: Served, parts: list[Comment], languages: list[str]) -> list[Verdict]:
        """A comment that is in one of these `languages` may be unreadable though its words do not show it."""
        verdicts = await self._service.judge(served, parts)
        if not self._lacking(served, languages):
            return verdicts
        return [each._replace(action="review", reason="unreadable") for each in verdicts]

    def _usual_languages(self, served: Served, detected: Detected) -> list[str]:
        """Return the languages of the reply to a request that names none."""
        if self._service.settings.languages:
            return self._service.settings.languages
        trained, known = served.model.manifest.language.split(","), served.model.repertoire
        if not known:
            return trained
        return [detected.code] if detected.code and not known.lacks(detected.code) else trained[:1]

    async def analyze(self, request: AnalyzeCommentRequest, call: Call) -> Reply:
        """Score a comment for the requested attributes, and on request each of its sentences."""
        service = self._service
        endpoint = service.choose(call.model or request.community_id)
        fields = parse_fields(call.query.get("fields"))
        served, general = endpoint.live.current, service.general.current if service.general else None
        languages = [request.languages] if isinstance(request.languages, str) else request.languages or []
        comment = Comment(
            request.text, request.client_token or None, store=not request.do_not_store, editable=False
        )
        service.check_texts([comment.text], "comment.text")
        answerers = self._answerers(request, served, general, languages)
        if request.is_html:
            comment = await service.from_html(comment)
        parts, spans = await self._parts(request, comment, served)
        attributes = {name: unversioned(name, served.names.attributes) for name in answerers}
        detected = self._detector.detect(comment.text)
        written_in = languages or ([detected.code] if detected.code and detected.is_sure else [])

        ours = theirs = await self._judge(served, parts, written_in)
        if general and ours[0].reason == UNREADABLE:
            answerers |= {name: general for name in answerers if attributes[name] in general.names.attributes}
        shared = []
        if general and service.settings.general_is_floor and general.digest != served.digest:
            own = [name for name, model in answerers.items() if model is served]
            shared = [name for name in own if attributes[name] in general.names.attributes]
        if general and (shared or any(model is general for model in answerers.values())):
            theirs = await self._judge(general, parts, written_in)
            for name in shared:
                if _is_higher(attributes[name], general, theirs[0], served, ours[0]):
                    answerers[name] = general
        (verdict,), about_queue = await service.act(endpoint, served, [comment], ours[:1])

        scores, borrowed, unread = {}, [], []
        for name, model in answerers.items():
            attribute, verdicts = attributes[name], ours if model is served else theirs
            if verdicts[0].reason == UNREADABLE:
                self._refused.note(attribute, UNREADABLE)
                unread.append(name)
                continue
            if model is general:
                borrowed.append(name)
            found = _attribute(verdicts, model.names.attributes[attribute], spans, request.threshold(name))
            if found:
                scores[name] = found
        # The queue has the comment by now, so a person reads it whatever the client does with the error.
        if unread and not request.drop_unsupported_attributes:
            if named := self._lacking(answerers[unread[0]], languages):
                raise _unserved_language(unread[0], named)
            raise _unserved_language(unread[0], [detected.code or "und"], "detectedLanguages")

        reply: dict[str, Any] = {"attributeScores": scores} if scores else {}
        reply["languages"] = languages or self._usual_languages(served, detected)
        reply["detectedLanguages"] = [detected.code or primary_code(reply["languages"][0])]
        if request.client_token:
            reply["clientToken"] = request.client_token
        if about_queue:
            reply["modsift"] = {"model": served.name, **queue_fields(verdict), **about_queue}
        if about_rules := rule_fields(verdict):
            reply.setdefault("modsift", {}).update(about_rules)
        if general and borrowed:
            reply.setdefault("modsift", {})["general"] = {"model": general.name, "attributes": borrowed}
        return Reply(selected(reply, fields), model=served.name)


def route(service: Service) -> Route:
    return method("analyze", AnalyzeCommentRequest, _Analyzer(service).analyze)
