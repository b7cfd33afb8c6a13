"""What the outputs of a model from outside are taken to mean."""

from types import SimpleNamespace

import numpy as np
import pytest

from modsift import ModsiftError
from modsift.models.transformer.importing import Stated, interpret

ONE, SEVERAL = "single_label_classification", "multi_label_classification"


def meaning(labels, problem=None, polite=None, config=(), **stated):
    config = SimpleNamespace(problem_type=problem, **dict(config))
    return interpret(config, labels, np.array([polite or [0.0] * len(labels)]), Stated(**stated))


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    ("harm", "rest"),
    [
        ("toxic", "other"),
        ("hate", "not"),
        ("spam", "genuine"),
        ("hate", "nothate"),
        ("hate_speech", "no-hate-speech"),
        ("unsafe", "safe"),
        ("not ok", "ok"),
        ("offensive", "no"),
    ],
)
def test_the_harmless_class_follows_from_names_in_either_order(harm, rest, case):
    assert meaning([case(harm), case(rest)]).harmless_outputs == [1]
    assert meaning([case(rest), case(harm)]).harmless_outputs == [0]


@pytest.mark.parametrize(
    "labels",
    [
        ["LABEL_0", "LABEL_1"],
        ["0", "1"],
        ["NEGATIVE", "POSITIVE"],
        ["negative", "neutral", "positive"],
        ["spam", "promotion"],
        ["spam", "phishing"],
        ["hate", "violence", "other"],
        ["none", "hate", "counter-hate"],
    ],
)
def test_classes_in_doubt_are_asked_about(labels):
    with pytest.raises(ModsiftError, match="--harmless"):
        meaning(labels, ONE)
    assert meaning(labels, ONE, harmless=labels[1]).harmless_outputs == [1]


@pytest.mark.parametrize(
    ("labels", "harmful"),
    [
        (["non-toxic", "insult", "obscenity", "neutral"], ["insult", "obscenity"]),
        (["female", "identity_attack", "other_sexual_orientation", "muslim"], ["identity_attack"]),
        (["self-harm/intent", "violence/graphic", "OK"], ["self-harm/intent", "violence/graphic"]),
    ],
)
def test_of_several_labels_only_harms_act(labels, harmful):
    assert meaning(labels, SEVERAL).harmful == harmful


def test_a_label_in_doubt_is_asked_about_and_answers_to_both_its_names():
    labels = ["toxic", "obscene", "religion"]
    with pytest.raises(ModsiftError, match=r"doubt about religion.*--harmful toxic --harmful obscene$"):
        meaning(labels, SEVERAL)
    assert meaning(labels, SEVERAL, harmful=["profanity", "toxic"]).harmful == ["toxicity", "profanity"]


@pytest.mark.parametrize(
    ("labels", "polite", "config", "exclusive"),
    [
        (["toxic", "insult", "threat"], [-5, -8, -9], {}, False),
        (["toxic", "spam"], [-5, -8], {}, False),
        (["toxic"], [-5], {}, False),
        (["hate", "offensive", "neither"], [-2.2, -1.3, 3.7], {}, True),
        (["ok", "insult", "threat"], [2, -1, -1], {"function_to_apply": "sigmoid"}, False),
    ],
)
def test_with_no_problem_type_the_outputs_decide(labels, polite, config, exclusive):
    assert meaning(labels, polite=polite, config=config).space.exclusive == exclusive


@pytest.mark.parametrize(
    ("labels", "polite"), [(["non-toxic", "insult", "threat"], [5, -5, -5]), (["toxic"], [0.02])]
)
def test_outputs_that_do_not_decide_are_asked_about(labels, polite):
    with pytest.raises(ModsiftError, match="--activation"):
        meaning(labels, polite=polite)
    assert not meaning(labels, polite=polite, activation="sigmoid").space.exclusive


@pytest.mark.parametrize(
    ("problem", "stated", "message"),
    [
        (ONE, {"harmless": "fine"}, "--harmless fine: the model's labels are ok, spam"),
        (ONE, {"harmful": ["ok", "spam"]}, "one must be harmless"),
        (ONE, {"harmless": "ok", "harmful": ["spam"]}, "not both"),
        (ONE, {"activation": "tanh"}, "sigmoid or softmax"),
        (SEVERAL, {"harmless": "ok"}, "with --harmful"),
    ],
)
def test_statements_that_cannot_hold(problem, stated, message):
    with pytest.raises(ModsiftError, match=message):
        meaning(["ok", "spam"], problem, **stated)
