"""`modsift serve` with no model, as those who come from Perspective and OpenAI use it."""

import json

import openai
import pytest
from googleapiclient.errors import HttpError

from helpers import trained
from languages import READ, UNREAD
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import perspective, serving

SIX = ["TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT"]
RUDE, FINE = "You are a stupid idiot.", READ["en"]
NEPALI = "यो निर्देशिकाका लागि धेरै धन्यवाद, यसले मलाई मेरो बगैंचामा धेरै सहयोग गरेको छ र म निकै खुसी छु।"
"""Its script is Hindi's, so only the server's detector can tell it."""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(None, tmp_path_factory.mktemp("empty")) as running:
        yield running


@pytest.fixture(scope="module")
def analyze(server):
    def call(text, attributes=("TOXICITY",), **fields):
        body = {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}}
        return client.comments().analyze(body=body | fields).execute()

    with perspective(server.url) as client:
        yield call


def summaries(reply):
    return {name: each["summaryScore"]["value"] for name, each in reply["attributeScores"].items()}


def refusal(analyze, text, **fields):
    with pytest.raises(HttpError) as raised:
        analyze(text, **fields)
    (details,) = json.loads(raised.value.content)["error"]["details"]
    assert (raised.value.status_code, details["errorType"]) == (400, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE")
    return details["languageNotSupportedByAttributeError"]


def test_it_answers_the_six_attributes_under_each_of_their_names(server, analyze):
    assert server.health()["model"].startswith("builtin-")
    rude, fine = (summaries(analyze(text, SIX)) for text in (RUDE, FINE))
    assert list(rude) == SIX
    assert min(rude["TOXICITY"], rude["INSULT"]) > 0.5 > max(fine.values())
    for suffix in ("_EXPERIMENTAL", "@6", "_EXPERIMENTAL@2"):
        names = [name + suffix for name in SIX]
        assert summaries(analyze(RUDE, names)) == dict(zip(names, rude.values(), strict=True))


def test_spans_are_sentences(analyze):
    both, alone = (
        analyze(text, spanAnnotations=True)["attributeScores"]["TOXICITY"]
        for text in (f"{FINE} {RUDE}", RUDE)
    )
    assert alone["spanScores"] == [{"begin": 0, "end": len(RUDE), "score": alone["summaryScore"]}]
    first, second = (span["score"]["value"] for span in both["spanScores"])
    assert first < second == pytest.approx(alone["summaryScore"]["value"])


@pytest.mark.parametrize("code", READ)
def test_a_language_that_it_reads_may_be_named_or_detected(analyze, code):
    named, detected = analyze(READ[code], languages=[code]), analyze(READ[code])
    assert summaries(named) == summaries(detected)
    assert named["languages"] == [code]
    assert code not in ("es", "ru", "ja") or detected["languages"] == detected["detectedLanguages"] == [code]


@pytest.mark.parametrize("text", ["lol", "ok", "you fool", "nah man", "haha so true", "go away", "u mad bro"])
def test_short_english_is_scored_whatever_the_detector_takes_it_for(analyze, text):
    assert list(summaries(analyze(text))) == ["TOXICITY"]


@pytest.mark.parametrize("code", UNREAD)
def test_another_language_is_refused_whether_named_or_not(server, analyze, code):
    assert refusal(analyze, UNREAD[code])["detectedLanguages"] == [code]
    assert refusal(analyze, UNREAD[code], languages=["en"])["detectedLanguages"] == [code]
    assert refusal(analyze, "lol", languages=[code])["requestedLanguages"] == [code]
    assert "attributeScores" not in analyze("lol", languages=[code], dropUnsupportedAttributes=True)
    (result,) = server.post("/v1/score", {"texts": [UNREAD[code]]}).json()["results"]
    assert (result["action"], result["reason"]) == ("review", "unreadable")


def test_a_sure_detection_refuses_a_language_with_no_listed_words(analyze):
    assert refusal(analyze, NEPALI)["detectedLanguages"] == ["ne"]


def test_openais_client_and_explanations(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="any", max_retries=0) as client:
        rude, fine = client.moderations.create(input=[RUDE, FINE]).results
    assert (rude.flagged, rude.categories.harassment, fine.flagged) == (True, True, False)
    (result,) = server.post("/v1/score", {"texts": ["Read the guide, idiot."], "explain": True}).json()[
        "results"
    ]
    assert max(result["explanation"]["words"], key=lambda word: word["effect"])["text"] == "idiot"


def test_it_stands_behind_a_communitys_model_and_in_its_shadow(tmp_path):
    trained("linear").save(tmp_path / "m")
    with serving("m", tmp_path, "--general builtin --shadow builtin") as server:
        assert server.health()["shadow"].startswith("builtin-")

        def analyze(text, **fields):
            body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}, "THREAT": {}}}
            return server.post("/v1alpha1/comments:analyze", body | fields).json()

        assert analyze("a new photo")["modsift"]["general"]["attributes"] == ["THREAT"]
        assert analyze(READ["ru"])["modsift"]["general"]["attributes"] == ["TOXICITY", "THREAT"]
        assert analyze(UNREAD["sw"])["error"]["code"] == 400


def test_a_refused_comment_is_queued_and_the_language_option_overrules_the_list(tmp_path, new_queue):
    url, options = new_queue(), "--api-key open-sesame --audit-rate 0"
    with (
        Database(url, create=True) as database,
        serving(None, tmp_path, f"--queue {url} {options} --language af") as server,
    ):

        def status(text, **fields):
            body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}
            return server.post("/v1alpha1/comments:analyze?key=open-sesame", body | fields).status_code

        assert [status(FINE, languages=["af"]), status(NEPALI)] == [200, 400]
        items = server.get("/v1/review/items", headers=bearer(add_account(database, "one"))).json()["items"]
    assert [(item["text"], item["reason"]) for item in items] == [(NEPALI, "unreadable")]
