"""Google's description of an API, for the methods that are served."""

from typing import Any

from fastapi import APIRouter, Request

from modsift.serve.perspective.messages import TAG, VERSION
from modsift.serve.protocol import Refusal, Reply

_STRING, _BOOLEAN = {"type": "string"}, {"type": "boolean"}
_NUMBER, _INTEGER = {"type": "number", "format": "float"}, {"type": "integer", "format": "int32"}
_STRINGS = {"type": "array", "items": _STRING}
_PARAMETERS = dict.fromkeys(["key", "alt", "fields", "quotaUser"], _STRING) | {"prettyPrint": _BOOLEAN}


def _map_of(schema: str) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": {"$ref": schema}}


_SCHEMAS: dict[str, dict[str, Any]] = {
    "AnalyzeCommentRequest": {
        "comment": {"$ref": "TextEntry"},
        "requestedAttributes": _map_of("AttributeParameters"),
        "languages": _STRINGS,
        **dict.fromkeys(["spanAnnotations", "dropUnsupportedAttributes", "doNotStore"], _BOOLEAN),
        **dict.fromkeys(["clientToken", "sessionId", "communityId"], _STRING),
    },
    "SuggestCommentScoreRequest": {
        "comment": {"$ref": "TextEntry"},
        "attributeScores": _map_of("AttributeScores"),
        "languages": _STRINGS,
        **dict.fromkeys(["clientToken", "sessionId", "communityId"], _STRING),
    },
    "SuggestCommentScoreResponse": {"clientToken": _STRING},
    "TextEntry": {"text": _STRING, "type": _STRING},
    "AttributeParameters": {"scoreType": _STRING, "scoreThreshold": _NUMBER},
    "AnalyzeCommentResponse": {
        "attributeScores": _map_of("AttributeScores"),
        "languages": _STRINGS,
        "detectedLanguages": _STRINGS,
        "clientToken": _STRING,
    },
    "AttributeScores": {
        "summaryScore": {"$ref": "Score"},
        "spanScores": {"type": "array", "items": {"$ref": "SpanScore"}},
    },
    "SpanScore": {"begin": _INTEGER, "end": _INTEGER, "score": {"$ref": "Score"}},
    "Score": {"value": _NUMBER, "type": _STRING},
}


def _method(name: str, messages: str, description: str) -> dict[str, Any]:
    return {
        "id": f"commentanalyzer.comments.{name}",
        "description": description,
        "httpMethod": "POST",
        "path": f"{VERSION}/comments:{name}",
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": f"{messages}Request"},
        "response": {"$ref": f"{messages}Response"},
    }


def _document(root: str) -> dict[str, Any]:
    """Clients send their comments to `root`, so it is the address at which they reached this server."""
    methods = {
        "analyze": _method("analyze", "AnalyzeComment", "Score a comment for the requested attributes."),
        "suggestscore": _method("suggestscore", "SuggestCommentScore", "Label a comment."),
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"commentanalyzer:{VERSION}",
        "name": "commentanalyzer",
        "version": VERSION,
        "title": "modsift",
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: kind | {"location": "query"} for name, kind in _PARAMETERS.items()},
        "resources": {"comments": {"methods": methods}},
        "schemas": {
            name: {"id": name, "type": "object", "properties": fields} for name, fields in _SCHEMAS.items()
        },
    }


def routes() -> APIRouter:
    router = APIRouter(tags=[TAG])

    @router.get("/$discovery/rest")
    @router.get(f"/discovery/v1/apis/commentanalyzer/{VERSION}/rest")
    async def discovery(request: Request, version: str = VERSION) -> Reply:
        """The document from which Google's clients build themselves."""
        if version != VERSION:
            raise Refusal(404, f"The only version is {VERSION}.")
        return Reply(_document(str(request.base_url)))

    return router
