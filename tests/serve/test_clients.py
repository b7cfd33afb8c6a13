"""Google's and OpenAI's own clients, pointed at `modsift serve`."""

import json

import openai
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from helpers import trained
from modsift.bundle.model import Model
from modsift.bundle.settings import DecisionSettings
from modsift.data.space import LabelSpace
from modsift.serve.names import Names
from modsift.serve.settings import ServeSettings
from services import serving

MODEL_OPTIONS = "--attribute TOXICITY=rude --category harassment=rude --language en --api-key open-sesame"
RUDE, FINE = "the idiot fool", "a new photo"


def scores(text):
    return trained("linear", "multilabel").predict_proba([text])[0].tolist()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    trained("linear", "multilabel").save((folder := tmp_path_factory.mktemp("served")) / "m")
    with serving("m", folder, MODEL_OPTIONS) as running:
        yield running


@pytest.fixture
def analyze(server):
    def call(text, attributes=None, key="open-sesame", **fields):
        body = {"comment": {"text": text}, "requestedAttributes": attributes or {"TOXICITY": {}}} | fields
        with discovery.build(
            "commentanalyzer",
            "v1alpha1",
            developerKey=key,
            discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
            static_discovery=False,
        ) as client:
            return client.comments().analyze(body=body).execute()

    return call


@pytest.fixture
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="open-sesame", max_retries=0) as opened:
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


def test_openai_gets_a_result_for_each_text_and_no_invented_score(client):
    rude, fine, empty = client.moderations.create(
        model="omni-moderation-latest", input=[RUDE, FINE, ""]
    ).results
    assert (rude.flagged, fine.flagged, empty.flagged) == (True, False, False)
    assert (rude.categories.harassment, rude.categories.spam) == (True, False)
    assert [rude.category_scores.harassment, rude.category_scores.spam] == pytest.approx(scores(RUDE))
    assert rude.category_scores.violence is rude.categories.violence is None


@pytest.mark.parametrize("given", [RUDE, [RUDE], [{"type": "text", "text": each} for each in (FINE, RUDE)]])
def test_openai_inputs_of_one_message(client, given):
    assert [each.flagged for each in client.moderations.create(input=given).results] == [True]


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
