"""Requests that Schemathesis makes from the OpenAPI document, valid and not, get no server error."""

import hmac

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from requests import Session

from helpers import trained
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import Receiver, serving

SECRETS = ["MODSIFT_CORAL_SECRET", "MODSIFT_DISCOURSE_SECRET", "MODSIFT_DISCOURSE_API_KEY"]
EXAMPLES = 60
SITES_ID, SITES_TEXT = "8841", "you idiot fool"


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_queue):
    trained("fast").save((folder := tmp_path_factory.mktemp("served")) / "m")
    with Database(url := new_queue(), create=True) as database, Receiver() as forum:
        options = f"--queue {url} --audit-rate 100% --shadow m --general m --discourse {forum.url}"
        options += " --api-key open-sesame"
        with serving("m", folder, options, **dict.fromkeys(SECRETS, "sesame")) as running:
            running.key = add_account(database, "one", "admin")
            yield running


def with_real_ids(values, id):
    """Made-up ids would get no request past the first check."""
    known = {"id": id, "ids": [id], "decision_id": id}
    if isinstance(values, dict) and "seen" in values:
        values = {name: each for name, each in values.items() if name != "seen"} | {"ids": None}
    return (
        {name: known.get(name, each) for name, each in values.items()} if isinstance(values, dict) else values
    )


def with_the_sites_id(values):
    known = {"id": SITES_ID, "text": SITES_TEXT, "community": None, "rule": None}
    return (
        {name: known.get(name, each) for name, each in values.items()} if isinstance(values, dict) else values
    )


def with_a_rule(body, server):
    if not isinstance(body, dict):
        return body
    if "seen" in body:
        body = body | {"seen": server.get("/v1/review/rules", headers=bearer(server.key)).json()["version"]}
    return body | {"community": "", "restore": None, "rules": [{"name": "No spam", "words": ["coinblast"]}]}


def with_a_comment(body, label):
    """Perspective's schema requires neither a comment nor an attribute."""
    name, default = (
        ("requestedAttributes", {}) if "analyze" in label else ("attributeScores", {"summaryScore": {}})
    )
    if not isinstance(body, dict):
        return body
    given = body[name].values() if body.get(name) and isinstance(body[name], dict) else [default]
    attributes = dict(zip(["TOXICITY", "FLAGGED"], given, strict=False))
    return body | {"comment": body.get("comment") or {"text": "you fool"}, name: attributes}


def test_no_route_fails(server):
    def sign(request):
        digest = "sha256=" + hmac.new(b"sesame", request.body or b"", "sha256").hexdigest()
        request.headers.update({"X-Coral-Signature": digest, "X-Discourse-Event-Signature": digest})
        request.headers.update({"Authorization": f"Bearer {server.key}", "X-Discourse-Event": "post_created"})
        request.headers["X-Goog-Api-Key"] = "open-sesame"
        return request

    id = server.post("/v1/score?key=open-sesame", {"texts": ["you fool"]}).json()["results"][0]["decision_id"]
    scored = server.post("/v1/score?key=open-sesame", {"texts": [SITES_TEXT], "ids": [SITES_ID]}).json()
    removal = {"ids": [scored["results"][0]["decision_id"]], "action": "remove"}
    server.post("/v1/review/decide", removal, headers=bearer(server.key)).raise_for_status()
    schema, session = schemathesis.openapi.from_url(f"{server.url}/openapi.json"), Session()
    operations, answered = [each.ok() for each in schema.get_all_operations()], set()

    def fuzz(operation):
        modes = st.one_of(
            [operation.as_strategy(generation_mode=each) for each in schemathesis.GenerationMode]
        )

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(modes, st.booleans())
        def call(case, real):
            if real and operation.path.startswith(("/v1/comments/", "/v1/reports")):
                parts = case.body, case.path_parameters, case.query
                case.body, case.path_parameters, case.query = map(with_the_sites_id, parts)
            elif real and operation.label.startswith("POST /v1/review/rules"):
                case.body = with_a_rule(case.body, server)
            elif real and "review" in operation.tags:
                case.body, case.path_parameters = (
                    with_real_ids(case.body, id),
                    with_real_ids(case.path_parameters, id),
                )
            elif real and "Perspective" in operation.tags:
                case.body = with_a_comment(case.body, operation.label)
            options = case.as_transport_kwargs(base_url=server.url) | {"auth": sign, "timeout": 60}
            reply = session.request(**options)
            assert reply.status_code < 500, server.log.read_text()
            answered.update([operation.label] * reply.ok)

        call()

    for operation in operations:
        fuzz(operation)
    assert {each.label for each in operations} - answered == set()
    assert len(operations) > 18
    assert all(word not in server.log.read_text() for word in ("Error", "nothing is queued"))
