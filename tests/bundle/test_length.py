"""Length decides no action, and every figure is of the scores that are served."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import modsift
from helpers import SPACES, build, read_csv, toy, trained
from modsift.bundle.band import Band
from modsift.bundle.windows import Windows
from modsift.evaluation.run import RunMetrics
from modsift.models.families import FAMILIES
from modsift.models.protocol import BaseClassifier

LONG_SPAM = Path(__file__).with_name("inputs") / "long-spam.csv"


def with_band(model, review, remove):
    columns = len(model.rule.harm_names)
    return model.with_rule(
        replace(model.rule, band=Band(review=[review] * columns, remove=[remove] * columns))
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_allowed_comments_neither_hide_a_removable_one_nor_add_up_to_one(family, task):
    texts, random, model = [f"{text}!" for text in toy(task, 300, 5)[0]], Random(0), trained(family, task)
    # Thresholds this close together leave no room for luck.
    high = np.quantile(model.predict_proba(texts)[:, -1], 0.85)
    model = with_band(model, high * 0.999, high)
    actions = model.actions(texts)
    allowed, removed = (
        [t for t, a in zip(texts, actions, strict=True) if a == k] for k in ("allow", "remove")
    )
    fillers = [
        between.join(random.choices(allowed, k=count)) for count in (1, 2, 5, 25) for between in " \n" * 5
    ]
    assert "remove" not in model.actions(fillers)
    assert "allow" not in model.actions([f"{each} {random.choice(removed)}" for each in fillers])
    assert "allow" not in model.actions([f"{random.choice(removed)}\n{each}" for each in fillers])


class Adding(BaseClassifier):
    """Every word adds to the log-odds, so a text's length alone can carry it past any threshold."""

    def predict_proba(self, texts):
        weights = {"idiot": 8, "hmm": 1, "thanks": -4}
        harm = 1 / (
            1 + np.exp([3 - sum(weights.get(word, 0) for word in re.findall(r"\w+", t)) for t in texts])
        )
        return np.column_stack([1 - harm, harm])

    save = load = None


@pytest.fixture
def adding():
    model = trained("linear")
    manifest = model.manifest.model_copy(
        update={"calibration": [], "windows": Windows(longest=250), "thresholds": {"flagged": 0.5}}
    )
    return with_band(replace(model, manifest=manifest, tokeniser=None, classifier=Adding()), 0.5, 0.9)


@pytest.mark.parametrize(
    ("text", "action", "reason"),
    [
        ("hmm.", "allow", None),
        ("hmm. " * 8 + "hmm?", "review", "parts"),
        ("idiot.", "remove", None),
        ("thanks. thanks. idiot.", "review", "parts"),
        ("> thanks thanks\n\nidiot. hmm.", "remove", None),
        ("> idiot. thanks. thanks.\n\nhmm.", "review", "parts"),
        ("idiot. " * 100, "remove", None),
        ("thanks. " * 100 + "idiot.", "review", "parts"),
    ],
)
def test_the_parts_and_the_whole_must_agree(adding, text, action, reason):
    verdicts = adding.judge(["thanks.", text])
    assert (verdicts.actions(), verdicts.reasons()) == (["allow", action], [None, reason])
    np.testing.assert_array_equal(verdicts.scores, adding.predict_proba(["thanks.", text]))


@pytest.mark.parametrize("family", ["linear", "lstm", "gcn", "lgc", "ensemble", "fast", "frozen"])
def test_polite_sentences_hide_no_insult_in_a_short_comment(family):
    texts, y_true = toy("binary", 300, 5)
    rude, polite = (np.array(texts)[y_true[:, k]].tolist() for k in (1, 0))
    padded = [". ".join([*Random(k).sample(polite, 5), text]) for k, text in enumerate(rude)]
    alone, hidden = (trained(family).predict(each).count("flagged") / len(rude) for each in (rude, padded))
    assert hidden >= alone - 0.03


@pytest.mark.parametrize("task", SPACES)
def test_a_texts_verdict_does_not_depend_on_its_batch(task):
    texts = toy(task, 60, 5)[0]
    texts = [". ".join(texts[k : k + 1 + k % 20]) for k in range(40)]
    model = trained("linear", task)
    singly = np.vstack([model.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(model.predict_proba(texts), singly, atol=1e-6)


@pytest.mark.usefixtures("workspace")
def test_the_card_the_run_and_predict_agree_on_long_spam(cli):
    options = ["--text", "text", "--label", "label", "--positive", "spam", "--split", "split"]
    cli("dataset", "add", "d", LONG_SPAM, *options, "--models", "linear")
    printed, model = build(cli), modsift.load("models/d/linear")
    cli("predict", "models/d/linear", LONG_SPAM, "--text", "text", "--band", "-o", "out.csv")
    spam = [row for row in read_csv("out.csv") if row["label"] == "spam"]
    assert "allow" not in {row["action"] for row in spam}
    run = RunMetrics.model_validate_json(next(Path("reports/d").rglob("figures.json")).read_text())
    assert run.bands["validation"].harmful["allow"] == 0
    assert "0.0% are missed" in printed and "0.0% are missed" in model.card
