"""OpenAI's /v1/moderations."""

import secrets
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from modsift.bundle.verdicts import Verdict
from modsift.queue.arrivals import Comment
from modsift.serve.live import Served
from modsift.serve.protocol import OPENAI, Call, Refusal, Reply, Route
from modsift.serve.service import Service, queue_fields, rule_fields

_UNREADABLE = "unreadable"


class Part(BaseModel):
    type: Literal["text", "image_url"]
    text: str | None = None


class ModerationRequest(BaseModel):
    input: str | Annotated[list[str], Field(fail_fast=True)] | Annotated[list[Part], Field(fail_fast=True)]
    model: str | None = Field(None, description="The model's name, if the server has several.")


def _texts(given: str | list[str] | list[Part]) -> list[str]:
    """Each string gets a result. Parts make up one message, which gets one."""
    if isinstance(given, str):
        return [given]
    if not given:
        raise Refusal(400, "input must not be an empty list.", "input")
    parts = [each for each in given if isinstance(each, Part)]
    if any(part.type != "text" or part.text is None for part in parts):
        raise Refusal(
            400, "Each part needs the type 'text', and a text. This server scores no images.", "input"
        )
    return ["\n".join(part.text or "" for part in parts)] if parts else list(map(str, given))


def _unreadable(categories: list[str]) -> dict[str, Any]:
    """No category is judged. The text is flagged all the same, as that is how a client holds one back."""
    return {
        "flagged": True,
        "categories": dict.fromkeys(categories, False) | {_UNREADABLE: True},
        "category_scores": dict.fromkeys(categories, 0.0) | {_UNREADABLE: 1.0},
        "category_applied_input_types": {name: [] for name in categories} | {_UNREADABLE: ["text"]},
    }


class _Answers(NamedTuple):
    """One model's verdicts, and the column of each category that it answers."""

    columns: dict[str, int]
    verdicts: list[Verdict]


def _columns(served: Served, known: Collection[str] = ()) -> dict[str, int]:
    return {name: k for name, (k,) in served.names.categories.items() if name not in known}


def _reply(served: Served, ours: _Answers, theirs: _Answers, about_queue: Mapping[str, object]) -> Reply:
    """As OpenAI does for a category that it cannot apply to an input, an unjudged one has 0 and no types."""
    unjudged = [name for name in served.names.unjudged if name not in theirs.columns]
    never, zero = dict.fromkeys(unjudged, False), dict.fromkeys(unjudged, 0.0)
    types = {name: [] if name in never else ["text"] for name in (*ours.columns, *theirs.columns, *unjudged)}

    def judged(verdict: Verdict, other: Verdict) -> dict[str, Any]:
        if verdict.reason == _UNREADABLE:
            return _unreadable(list(types))
        cells = [(name, verdict, k) for name, k in ours.columns.items()]
        cells += [(name, other, k) for name, k in theirs.columns.items()]
        by_model = any(verdict.chosen[k] for k in served.names.harmful)
        return {
            "flagged": verdict.action != "allow" if verdict.is_communitys else by_model,
            "categories": {name: each.chosen[k] for name, each, k in cells} | never,
            "category_scores": {name: each.scores[k] for name, each, k in cells} | zero,
            "category_applied_input_types": types,
        }

    results = [
        judged(verdict, other) | rule_fields(verdict) | (queue_fields(verdict) if about_queue else {})
        for verdict, other in zip(ours.verdicts, theirs.verdicts, strict=True)
    ]
    reply = {"id": f"modr-{secrets.token_hex(16)}", "model": served.name, "results": results}
    return Reply({**reply, "unjudged_categories": unjudged, **about_queue}, model=served.name)


def route(service: Service) -> Route:
    async def moderations(request: ModerationRequest, call: Call) -> Reply:
        """Score texts. `unjudged_categories` lists the categories that the model lacks, which score 0."""
        endpoint = service.choose(call.model or request.model)
        served, texts = endpoint.live.current, _texts(request.input)
        service.check_texts(texts, "input")
        if not served.names.harmful:
            raise Refusal(
                400, "This model has no harmless class. Start the server with --category NAME=LABEL."
            )
        comments = list(map(Comment, texts))
        verdicts = await service.judge(served, comments)
        general = service.general.current if service.general else None
        lacking = _columns(general, served.names.categories) if general else {}
        theirs = _Answers(
            lacking, await service.judge(general, comments) if general and lacking else verdicts
        )
        verdicts, about_queue = await service.act(endpoint, served, comments, verdicts)
        ours = _Answers(_columns(served), verdicts)
        return await service.written(texts, lambda: _reply(served, ours, theirs, about_queue))

    return Route(OPENAI, "OpenAI", ModerationRequest, moderations)
