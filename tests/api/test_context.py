"""A parent comment and other columns, from training to every way of scoring."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modsift
from helpers import ADD_OPTIONS, ROOT, build, export, read_csv
from modsift.core.files import read_json
from services import serving

VAGUE = "zebra this again really"


def comments(rows=1500, seed=0):
    """An insult is rude. So is a vague reply to a post on soup, and a vague one from a new account."""
    random, frame = (
        np.random.default_rng(seed),
        pd.DataFrame(export(rows, ["fool"], seed), columns=["text", "label"]),
    )
    vague = random.random(rows) < 0.5
    frame["parent"] = random.choice(["my soup today", "my photo today", "the bus again", ""], rows)
    frame["age"], frame["plan"] = random.integers(0, 1000, rows), random.choice(["free", "paid"], rows)
    frame.loc[vague, "text"] = [f"{VAGUE} {n}" for n in range(vague.sum())]
    rude = frame["parent"].str.contains("soup") | (frame["age"] < 200)
    frame.loc[vague, "label"] = np.where(rude[vague], "rude", "ok")
    return frame


OPTIONS = {"positive": "rude", "context": "parent", "features": ["age", "plan"]}
PROBE = {
    "text": [VAGUE] * 3,
    "parent": ["my soup today", "my photo today", None],
    "age": [800, 800, 20],
    "plan": ["free"] * 3,
}
EXPECTED = ["flagged", "ok", "flagged"]


@pytest.fixture(scope="module")
def model():
    return modsift.train(comments(), model="linear", **OPTIONS)


@pytest.mark.parametrize(("family", "settings"), [("linear", {}), ("lgc", {"seed_fraction": 0.6})])
def test_context_helps_and_the_gain_is_reported(family, settings):
    alone, joint = (
        modsift.train(comments(), model=family, settings=settings, **options)
        for options in ({"positive": "rude"}, OPTIONS)
    )
    before, after = (
        modsift.evaluate(each, comments(600, 1), positive="rude").macro_f1 for each in (alone, joint)
    )
    assert after > max(before + 0.1, 0.9) and joint.labels_read == alone.labels_read
    gain = joint.manifest.training["context"]
    assert gain["with"]["macro_f1"] == pytest.approx(after, abs=0.06)
    assert f"to {gain['with']['macro_f1']:.3f}" in joint.card


def test_a_useless_feature_costs_little():
    alone, joint = (
        modsift.train(comments(), model="linear", positive="rude", features=each) for each in ([], ["plan"])
    )
    before, after = (
        modsift.evaluate(each, comments(600, 1), positive="rude").auroc for each in (alone, joint)
    )
    assert after == pytest.approx(before, abs=0.02)


def test_python_scores_with_what_it_is_given(model, tmp_path):
    model.save(tmp_path / "m")
    assert modsift.load(tmp_path / "m").predict(pd.DataFrame(PROBE)) == model.predict(PROBE) == EXPECTED
    features = {name: PROBE[name] for name in ("age", "plan")}
    assert model.judge(PROBE["text"], PROBE["parent"], features).labels == EXPECTED
    low, high = model.predict_proba(PROBE)[[1, 0], 1]
    assert low < model.predict_proba([VAGUE])[0, 1] < high
    assert model.judge([], [], {"age": []}).labels == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"text": [VAGUE]}], "no column 'parent'"),
        ([PROBE | {"parent": ["t1_a7", "", "12"]}], "holds ids"),
        ([[VAGUE], ["a", "b"]], "2 values of 'context'"),
        ([[VAGUE], None, {"ages": [1]}], "no feature 'ages'"),
        ([[VAGUE], None, {"age": ["old"]}], "holds numbers"),
    ],
)
def test_a_wrong_context_is_refused(model, arguments, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        model.judge(*arguments)


def test_the_server_takes_context_and_names_a_quote(model, tmp_path):
    model.save(tmp_path / "m")
    request = {
        "texts": PROBE["text"],
        "context": PROBE["parent"],
        "features": {"age": PROBE["age"], "plan": PROBE["plan"]},
    }
    with serving("m", tmp_path) as server:
        assert [
            each["prediction"] for each in server.post("/v1/score", request).json()["results"]
        ] == EXPECTED
        for change in (
            {"context": ["one"]},
            {"features": {"age": ["old"] * 3}},
            {"features": {"x": [1] * 3}},
        ):
            assert server.post("/v1/score", request | change).status_code == 400
        quoting, plain = server.post(
            "/v1/score", {"texts": ["> zebra fool\n\nzebra a new photo", "zebra fool"]}
        ).json()["results"]
    assert (quoting["action"], quoting["reason"], "reason" in plain) == ("review", "quote", False)


def test_a_workspace_trains_reports_and_predicts_with_context(cli, workspace):
    comments().to_csv("d.csv", index=False)
    flags = ["--context", "parent", "--feature", "age", "--feature", "plan"]
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS, *flags)
    build(cli)
    assert (
        "With parent, age, plan, macro-F1 on validation data goes"
        in Path("reports/d/report.html").read_text()
    )
    assert modsift.Workspace().metrics("d")["linear"].macro_f1 > 0.9
    pd.DataFrame(PROBE).to_csv("new.csv", index=False)
    cli("predict", "models/d/linear", "new.csv", "-o", "out.csv")
    assert [row["prediction"] for row in read_csv("out.csv")] == EXPECTED


def test_several_text_columns_are_joined_in_training_and_scoring():
    frame = comments(500).assign(
        title=lambda rows: np.where(rows["label"] == "rude", "clown", "soup"),
        text=lambda rows: [f"a post {n}" for n in rows.index],
    )
    model = modsift.train(frame, text=["title", "text"], positive="rude", model="linear")
    assert model.predict({"title": ["clown", "soup"], "text": ["a post"] * 2}) == ["flagged", "ok"]


def test_a_stored_bundle_with_context_scores_as_it_did():
    folder = ROOT / "tests/stored/format-4"
    expected = read_json(folder / "expected.json")["context"]["with_context"]
    np.testing.assert_allclose(modsift.load(folder / "context").predict_proba(PROBE), expected, atol=1e-5)
