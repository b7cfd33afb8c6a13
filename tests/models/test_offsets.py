"""Which of a prior's scores each label is expected to follow."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from helpers import SPACES
from modsift.data.space import LabelSpace
from modsift.models.frozen.offsets import Offsets

SCORED = ["toxicity", "insult", "threat"]


def expected(space, harmless, odds, targets):
    return Offsets(space, harmless, SCORED).fit(odds - odds.mean(axis=0), targets, np.ones(targets.shape))


def drawn(seed, rows):
    """Return a prior's log-odds, the rows that are as likely as its toxicity says, and some others."""
    random = np.random.default_rng(seed)
    odds = random.normal(0, 2.5, (rows, len(SCORED)))
    return odds, random.random(rows) < expit(odds[:, 0]), random.random(rows) < 0.3


def test_labels_that_show_nothing_leave_each_with_the_score_of_its_name_or_else_toxicity():
    space = LabelSpace(task="multilabel", labels=["Threat", "toxic", "rude"])
    found = expected(space, None, drawn(0, 10)[0] * 0, np.zeros((10, 3), dtype=bool))
    assert found.argmax(axis=0).tolist() == [2, 0, 0]
    assert (found.max(axis=0) > 0.5).all()


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["multiclass", "multilabel"]))
def test_abuse_follows_toxicity_and_spam_follows_nothing(seed, task):
    odds, rude, spam = drawn(seed, 1000)
    columns = [rude, spam] if task == "multilabel" else [~rude & ~spam, rude, spam & ~rude]
    found = expected(SPACES[task], 0, odds, np.column_stack(columns))
    np.testing.assert_allclose(found[:, -2:], [[1, 0], [0, 0], [0, 0]], atol=0.1)


@pytest.mark.parametrize(("harmless", "rows"), [(1, 6), (0, 100)])
def test_a_harmless_class_that_comes_second_turns_it_round_sooner_if_it_is_named(harmless, rows):
    odds, rude, _ = drawn(0, rows)
    assert expected(SPACES["binary"], harmless, odds, np.column_stack([rude, ~rude]))[0, 0] < -0.4


def test_of_several_classes_the_mildest_stands_in_for_a_harmless_one_that_is_not_named():
    odds, rude, spam = drawn(0, 300)
    found = expected(SPACES["multiclass"], None, odds, np.column_stack([rude, ~rude & ~spam, spam & ~rude]))
    np.testing.assert_allclose(found[0], [1, 0, 0], atol=0.2)
