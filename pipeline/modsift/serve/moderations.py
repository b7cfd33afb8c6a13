"""OpenAI's /v1/moderations."""

import uuid
from typing import Literal

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, Field

from modsift.queue.arrivals import Comment
from modsift.serve.errors import OPENAI, Refusal, Reply
from modsift.serve.service import Service


class Part(BaseModel):
    type: Literal["text", "image_url"]
    text: str | None = None


class ModerationRequest(BaseModel):
    input: str | list[str] | list[Part]
    model: str | None = Field(None, description="Ignored: the server has one model.")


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


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["OpenAI"])

    @router.post(OPENAI)
    async def moderations(request: ModerationRequest) -> Reply:
        """Score texts. Only the categories that the model has are in the results."""
        served, texts = service.endpoint.live.current, _texts(request.input)
        service.check_batch(texts, "input")
        if not (harmful := served.names.harmful):
            raise Refusal(
                400, "This model has no harmless class. Start the server with --category NAME=LABEL."
            )
        outcome = await service.act(served, list(map(Comment, texts)), await service.judge(served, texts))
        scores = np.array([each.scores for each in outcome.judged])
        categories, decided = served.names.categories, served.model.decide(scores).tolist()
        results = [
            {
                "flagged": any(chosen[k] for k in harmful),
                "categories": {name: chosen[k] for name, (k,) in categories.items()},
                "category_scores": {name: row[k] for name, (k,) in categories.items()},
                "category_applied_input_types": {name: ["text"] for name in categories},
                **outcome.about(position),
            }
            for position, (row, chosen) in enumerate(zip(scores.tolist(), decided, strict=True))
        ]
        reply = {"id": f"modr-{uuid.uuid4().hex}", "model": served.name, "results": results}
        return Reply(reply | outcome.about_queue(), model=served.name)

    return router
