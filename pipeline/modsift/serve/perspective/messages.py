"""What Perspective's two methods share."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from modsift.serve.errors import Refusal
from modsift.serve.routes import Route

TAG, VERSION = "Perspective", "v1alpha1"
_STRING_OR_KEY = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?<![\w@])([A-Za-z_][\w@]*+)(?=\s*+:)', re.DOTALL)


class Message(BaseModel):
    """As in Google's APIs, a field may be in snake case too, or null, and an unknown one is an error."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", allow_inf_nan=False
    )


class TextEntry(Message):
    text: str | None = None
    type: Literal["PLAIN_TEXT", "HTML", "TEXT_TYPE_UNSPECIFIED"] | None = None


class CommentRequest(Message):
    comment: TextEntry | None = None
    languages: Annotated[list[str], Field(fail_fast=True)] | str | None = None
    client_token: str | None = Field(None, description="With a queue, it is the caller's id of the comment.")
    community_id: str | None = Field(None, description="The model's name, if the server has several.")
    context: dict[str, Any] | None = Field(None, description="Ignored.")
    session_id: str | None = Field(None, description="Ignored.")

    @property
    def text(self) -> str:
        if not (text := self.comment and self.comment.text):
            raise Refusal(400, "Comment must be non-empty.", errorType="COMMENT_EMPTY")
        return text

    @property
    def is_html(self) -> bool:
        return bool(self.comment and self.comment.type == "HTML")


def _decode(body: bytes) -> Any:
    """Google takes keys with no quotes, and Perspective's quickstart has them."""
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        return json.loads(
            _STRING_OR_KEY.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], error.doc)
        )


def method(name: str, request: type[CommentRequest], answer: Any) -> Route:
    return Route(f"/{VERSION}/comments:{name}", TAG, request, answer, decode=_decode)


def unversioned(attribute: str) -> str:
    """TOXICITY@6 is a version of Google's model, which means nothing here."""
    name, _, version = attribute.partition("@")
    return name if version.isdecimal() else attribute
