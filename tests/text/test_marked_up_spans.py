"""Explanations and Perspective's spans point into a text as it was written."""

from dataclasses import replace

import pytest

from helpers import trained
from modsift.bundle.explain import explain, explain_worst_part
from services import serving


def blamed(spans):
    return {span.text: span.effect for span in spans if span.effect}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ('<p class="idiot">the <b>idiot</b> today</p>', "idiot"),
        ("<p>the id<b></b>iot today</p>", "id<b></b>iot"),
        ("the id**io**t today", "id**io**t"),
        ("[i]the id[b][/b]iot today[/i]", "id[b][/b]iot"),
        ("> the idiot\n\ntoday", "idiot"),
    ],
)
def test_words_have_the_effects_that_they_have_as_plain_text(text, word):
    spans, plain = (explain(trained("linear"), each, 1) for each in (text, "the idiot today"))
    assert "".join(span.text for span in spans) == text
    assert blamed(spans) == {word if key == "idiot" else key: each for key, each in blamed(plain).items()}


@pytest.mark.parametrize(
    "text",
    ["", "<p></p>", '<a href="https://example.org" title="fool">a</a> :smile: <@1>', "id<!-- a -->iot"],
)
def test_the_pieces_join_up_to_the_text(text):
    assert "".join(span.text for span in explain(trained("linear"), text, 1)) == text


def test_a_long_texts_worst_sentence_is_found_in_its_markup():
    text = "<p>a <i>new</i> photo</p>" * 200 + "<p>the id<b></b>iot today</p><p>a bus</p>"
    at, spans = explain_worst_part(trained("linear"), text, 1)
    assert text[at:].startswith(joined := "".join(span.text for span in spans))
    assert joined == "the id<b></b>iot today"
    assert max(spans, key=lambda span: span.effect).text == "id<b></b>iot"


def test_a_model_without_the_step_explains_the_text_as_written():
    manifest = trained("linear").manifest
    text = manifest.text.model_copy(update={"markup": False})
    model = replace(trained("linear"), manifest=manifest.model_copy(update={"text": text}))
    assert list(blamed(explain(model, '<p class="idiot">', 1))).count("idiot") == 1


def test_the_server_gives_places_in_the_original_text(tmp_path):
    text, model = "<p>😀 a new photo</p><p>the id<b></b>iot clown</p>", trained("linear")
    model.save(tmp_path / "m")
    request = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, "spanAnnotations": True}
    with serving("m", tmp_path) as server:
        analysis = server.post("/v1alpha1/comments:analyze", request).json()
        (result,) = server.post("/v1/score", {"texts": [text], "explain": True}).json()["results"]
    spans, units = analysis["attributeScores"]["TOXICITY"]["spanScores"], text.encode("utf-16-le")
    parts = [units[2 * span["begin"] : 2 * span["end"]].decode("utf-16-le") for span in spans]
    assert parts == ["😀 a new photo", "the id<b></b>iot clown"]
    assert [span["score"]["value"] for span in spans] == pytest.approx(model.predict_proba(parts)[:, 1])
    words = result["explanation"]["words"]
    assert all(text[word["start"] : word["end"]] == word["text"] for word in words)
    assert "id<b></b>iot" in [word["text"] for word in words]
