"""Google's and OpenAI's own clients, pointed at `modsift serve`."""

import json
import subprocess
from contextlib import nullcontext

import openai
import pytest
import requests
from googleapiclient.errors import HttpError

import modsift
from helpers import SAMPLE, trained
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.data.space import LabelSpace
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.serve.live import Names
from modsift.serve.perspective.analyze import parse_fields, selected
from modsift.serve.protocol import Refusal
from modsift.serve.settings import ServeSettings
from queues import bearer
from services import perspective, serving

MODEL_OPTIONS = "--attribute TOXICITY=rude --category harassment=rude --language en --api-key open-sesame"
MODEL_OPTIONS += " --cors-origin https://Forum.example/"
RUDE, FINE = "the idiot fool", "a new photo"
PORTUGUESE = "Obrigado pela foto, gostei muito da viagem que vocês fizeram."


def scores(text):
    return trained("linear", "multilabel").predict_proba([text])[0].tolist()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    trained("linear", "multilabel").save((folder := tmp_path_factory.mktemp("served")) / "m")
    with serving("m", folder, MODEL_OPTIONS) as running:
        yield running


@pytest.fixture
def analyze(server):
    def call(text, attributes=None, key="open-sesame", parameters=(), **fields):
        body = {"comment": {"text": text}, "requestedAttributes": attributes or {"TOXICITY": {}}} | fields
        with perspective(server.url, key) as client:
            return client.comments().analyze(body=body, **dict(parameters)).execute()

    return call


@pytest.fixture
def client(server):
    with openai.OpenAI(
        base_url=f"{server.url}/v1", api_key="open-sesame", max_retries=0, _strict_response_validation=True
    ) as opened:
        yield opened


def test_perspective_scores_the_requested_attributes(analyze):
    reply = analyze(RUDE, {"TOXICITY": {}, "SPAM": {}}, languages=["en-GB"], clientToken="7", doNotStore=True)
    summaries = [{"value": pytest.approx(each), "type": "PROBABILITY"} for each in scores(RUDE)]
    assert reply == {
        "attributeScores": {
            name: {"spanScores": [{"begin": 0, "end": len(RUDE), "score": score}], "summaryScore": score}
            for name, score in zip(["TOXICITY", "SPAM"], summaries, strict=True)
        },
        "languages": ["en-GB"],
        "detectedLanguages": ["en"],
        "clientToken": "7",
    }


def test_perspective_spans_count_as_javascript_does_and_thresholds_hide_scores(analyze):
    text = f"😀 {FINE}. {RUDE}!"
    found = analyze(text, spanAnnotations=True)["attributeScores"]["TOXICITY"]["spanScores"]
    units = text.encode("utf-16-le")
    parts = [units[2 * span["begin"] : 2 * span["end"]].decode("utf-16-le") for span in found]
    assert parts == [f"😀 {FINE}.", f"{RUDE}!"]
    assert [span["score"]["value"] for span in found] == pytest.approx([scores(part)[0] for part in parts])

    strict = {name: {"scoreThreshold": 0.5} for name in ("TOXICITY", "SPAM")}
    shown = analyze(text, strict, spanAnnotations=True)["attributeScores"]
    assert (list(shown), shown["TOXICITY"]["spanScores"]) == (["TOXICITY"], found[1:])


def test_perspective_drops_what_the_model_lacks_on_request(analyze):
    reply = analyze(RUDE, {"THREAT": {}, "SPAM": {}}, dropUnsupportedAttributes=True)
    assert list(reply["attributeScores"]) == ["SPAM"]


@pytest.mark.parametrize(
    ("request_fields", "status", "kind"),
    [
        ({"text": ""}, 400, "COMMENT_EMPTY"),
        ({"attributes": {"THREAT": {}}}, 400, "UNKNOWN_ATTRIBUTE"),
        ({"requestedAttributes": {}}, 400, "MISSING_ATTRIBUTES"),
        ({"languages": ["de"]}, 400, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        ({"attributes": {"TOXICITY": {"scoreType": "RAW"}}}, 400, None),
        ({"key": "wrong"}, 401, None),
    ],
)
def test_perspective_errors_have_googles_format(analyze, request_fields, status, kind):
    with pytest.raises(HttpError) as raised:
        analyze(**{"text": FINE} | request_fields)
    error = json.loads(raised.value.content)["error"]
    assert (raised.value.status_code, raised.value.reason) == (error["code"], error["message"])
    assert (error["code"], error.get("details", [{}])[0].get("errorType")) == (status, kind)


def test_perspective_takes_a_version_and_gives_the_fields_that_are_asked_for(analyze):
    fields = "attributeScores/*/summaryScore(value),detectedLanguages"
    text = "Thank you for the photo, I really liked this long journey."
    assert analyze(text, {"TOXICITY@6": {}}, parameters={"fields": fields, "quotaUser": "7"}) == {
        "attributeScores": {"TOXICITY@6": {"summaryScore": {"value": pytest.approx(scores(text)[0])}}},
        "detectedLanguages": ["en"],
    }


@pytest.mark.parametrize(("text", "language"), [(PORTUGUESE, "pt"), ("谢谢你的照片，我很喜欢", "zh")])
def test_perspective_gives_no_score_for_a_language_that_the_model_lacks(server, analyze, text, language):
    with pytest.raises(HttpError) as raised:
        analyze(text, languages=["en"])
    (details,) = json.loads(raised.value.content)["error"]["details"]
    assert (raised.value.status_code, details["errorType"]) == (400, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE")
    assert details["languageNotSupportedByAttributeError"]["detectedLanguages"] == [language]
    reply = analyze(text, dropUnsupportedAttributes=True)
    assert reply == {"languages": ["en"], "detectedLanguages": [language]}
    assert 'attribute="TOXICITY",reason="unreadable"' in server.metrics()


def test_perspective_gives_no_span_for_an_unreadable_sentence(analyze):
    found = analyze(f"Obrigado pela foto. {RUDE} in this photo.", spanAnnotations=True)["attributeScores"]
    assert [span["begin"] for span in found["TOXICITY"]["spanScores"]] == [len("Obrigado pela foto. ")]


def test_an_unreadable_comment_is_queued_and_the_general_model_may_score_it(tmp_path, new_queue):
    trained("linear").save(tmp_path / "m")
    general, url = modsift.train(SAMPLE, model="linear", positive=["rude"]), new_queue()
    general.save(tmp_path / "general")
    options = f"--general general --queue {url} --api-key open-sesame"
    with Database(url, create=True) as database, serving("m", tmp_path, options) as both:
        scored, refused = (
            both.post(
                "/v1alpha1/comments:analyze?key=open-sesame",
                {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}},
            )
            for text in (PORTUGUESE, "Danke für das Foto, ich finde es sehr schön.")
        )
        items = both.get("/v1/review/items", headers=bearer(add_account(database, "one"))).json()["items"]
    assert [item["reason"] for item in items] == ["unreadable"] * 2
    score = scored.json()["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
    assert score == pytest.approx(general.predict_proba([PORTUGUESE])[0, 1])
    assert (scored.json()["modsift"]["general"]["attributes"], refused.status_code) == (["TOXICITY"], 400)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("a", {"a": {"b": 1, "c": [{"d": 2, "e": 3}]}}),
        ("a/c/d, f", {"a": {"c": [{"d": 2}]}, "f": 4}),
        ("a(b,c(e)),f", {"a": {"b": 1, "c": [{"e": 3}]}, "f": 4}),
        ("a.b", {"a": {"b": 1}}),
        *(
            (wrong, None)
            for wrong in ["a(", "a)", "a,", ",a", "a//b", "a b", "a()", "a(b)c", "-", "a," * 600 + "a"]
        ),
    ],
    ids=range(14),
)
def test_a_field_selection(fields, expected):
    with pytest.raises(Refusal) if expected is None else nullcontext():
        assert selected({"a": {"b": 1, "c": [{"d": 2, "e": 3}]}, "f": 4}, parse_fields(fields)) == expected


def test_perspective_reads_html_as_a_reader_sees_it(analyze):
    html = f'<p class="idiot">{FINE}.</p><p>the <b>idiot</b> fool</p>'
    found = analyze(None, comment={"text": html, "type": "HTML"}, spanAnnotations=True)
    spans = found["attributeScores"]["TOXICITY"]["spanScores"]
    assert [html[each["begin"] : each["end"]] for each in spans] == [f"{FINE}.", "the <b>idiot</b> fool"]
    assert [each["score"]["value"] for each in spans] == pytest.approx(
        [scores(f"{FINE}.")[0], scores(RUDE)[0]]
    )


@pytest.mark.parametrize("key", ["open-sesame", "wrong"])
def test_a_batch_answers_each_call_by_itself(server, key):
    texts, replies = [f"{RUDE} é {n}\n--x" if n % 7 else "" for n in range(100)], {}
    with perspective(server.url, key) as client:
        batch = client.new_batch_http_request(lambda id, reply, error: replies.update({id: reply or error}))
        for n, text in enumerate(texts):
            body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}
            batch.add(client.comments().analyze(body=body), request_id=f"comment {n} {'x' * n}")
        batch.execute()
    found = [
        each.status_code
        if isinstance(each, HttpError)
        else each["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
        for each in (replies[f"comment {n} {'x' * n}"] for n in range(100))
    ]
    assert found == pytest.approx(
        [401 if key == "wrong" else scores(text)[0] if text else 400 for text in texts]
    )


def test_a_malformed_batch_is_refused_whole(server):
    part = "--b\r\n\r\nPOST /v1/score HTTP/1.1\r\n\r\n{}\r\n"
    for kind, body, status in [
        ("application/json", part + "--b--", 400),
        ("multipart/mixed; boundary=b", part, 400),
        ("multipart/mixed; boundary=b", part.replace("POST", "GET") + "--b--", 400),
        ("multipart/mixed; boundary=b", part * 1001 + "--b--", 413),
        ("multipart/mixed; boundary=b", part * 1000 + "--b--", 200),
    ]:
        reply = server.post("/batch?key=open-sesame", data=body, headers={"Content-Type": kind})
        assert reply.status_code == status
    assert reply.text.count("HTTP/1.1 404") == 1000


def test_the_quickstarts_curl_has_keys_with_no_quotes(server):
    body = '{comment: {text: "note: the \\"idiot\\": fool"}, languages: ["en"],'
    body += " requestedAttributes: {TOXICITY:{}} }"
    url = f"{server.url}/v1alpha1/comments:analyze?key=open-sesame"
    reply = json.loads(subprocess.check_output(["curl", "-s", "--noproxy", "*", "--data", body, url]))
    score = reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
    assert score == pytest.approx(scores('note: the "idiot": fool')[0])


def test_only_a_listed_origin_may_call_from_a_browser(server):
    for origin, allowed in [
        ("https://forum.example", "https://forum.example"),
        ("https://other.example", None),
    ]:
        url, headers = f"{server.url}/v1alpha1/comments:analyze", {"Origin": origin}
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
        for reply in (requests.options(url, headers=headers | asking), requests.post(url, headers=headers)):
            assert reply.headers.get("Access-Control-Allow-Origin") == allowed


def test_refused_attributes_are_counted_and_logged(server, analyze):
    for _ in range(3):
        analyze(FINE, {"FLIRTATION@2": {}, "my\nsecret": {}}, dropUnsupportedAttributes=True)
    metrics, log = server.metrics(), server.log.read_text()
    for name in ("FLIRTATION", "other"):
        assert f'modsift_refused_attributes_total{{attribute="{name}",reason="unknown"}} 3.0' in metrics
        assert log.count(f"Refused the attribute {name}") == 1
    assert "secret" not in metrics + log


def test_openai_gets_all_categories_and_is_told_which_are_not_judged(client):
    reply = client.moderations.create(model="omni-moderation-latest", input=[RUDE, FINE, ""])
    rude, fine, empty = reply.results
    assert (rude.flagged, fine.flagged, empty.flagged) == (True, False, False)
    assert (rude.categories.harassment, rude.categories.spam) == (True, False)
    assert [rude.category_scores.harassment, rude.category_scores.spam] == pytest.approx(scores(RUDE))
    types = rude.category_applied_input_types
    assert (rude.category_scores.violence, rude.categories.violence, types.violence) == (0, False, [])
    standard = {each.alias or name for name, each in type(rude.category_scores).model_fields.items()}
    assert (set(reply.unjudged_categories), types.harassment) == (standard - {"harassment"}, ["text"])


@pytest.mark.parametrize("given", [RUDE, [RUDE], [{"type": "text", "text": each} for each in (FINE, RUDE)]])
def test_openai_inputs_of_one_message(client, given):
    assert [each.flagged for each in client.moderations.create(input=given).results] == [True]


def test_openai_judges_no_category_of_an_unreadable_text_and_holds_it(client):
    foreign, fine = client.moderations.create(input=[f"{PORTUGUESE} idiot", FINE]).results
    assert (foreign.flagged, fine.flagged) == (True, False)
    for field in (foreign.categories, foreign.category_scores, foreign.category_applied_input_types):
        assert [name for name, value in field if value] == ["unreadable"]


def test_openai_errors_are_the_clients_own(client):
    for given in ([], [{"type": "image_url", "image_url": {"url": "data:,"}}], 5):
        with pytest.raises(openai.BadRequestError) as raised:
            client.moderations.create(input=given)
        assert (raised.value.type, raised.value.param) == ("invalid_request_error", "input")
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").moderations.create(input=FINE)


@pytest.mark.parametrize(
    ("task", "labels", "attributes"),
    [
        ("binary", ["ok", "flagged"], {"FLAGGED": [1], "TOXICITY": [1]}),
        ("binary", ["ok", "spam"], {"SPAM": [1]}),
        ("multiclass", ["ok", "hate", "rude"], {"HATE": [1], "RUDE": [2], "TOXICITY": [1, 2]}),
        ("multilabel", ["obscene", "insult"], {"OBSCENE": [0], "PROFANITY": [0], "INSULT": [1]}),
    ],
)
def test_labels_answer_to_perspectives_names(task, labels, attributes):
    changes = {
        "space": LabelSpace(task=task, labels=labels),
        "decisions": DecisionSettings(harmless="ok" if task == "multiclass" else None),
    }
    manifest = trained("linear").manifest.model_copy(update=changes)
    assert Names.of(Model(manifest, None, None), ServeSettings()).attributes == attributes
