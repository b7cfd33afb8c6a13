"""Folds keep together the rows that would vouch for each other, and every caller copes with poor ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from helpers import SPACES, toy_data
from modsift.features.graph import TextGraph
from modsift.features.settings import GraphSettings
from modsift.models import ensemble
from modsift.models.context.model import Context
from modsift.models.context.training import fit_context
from modsift.models.folds import assign_folds, held_out
from modsift.models.graph import lgc_training
from modsift.models.graph.lgc import Settings
from modsift.models.protocol import Fitted, Labelled

seeds, counts = st.integers(0, 2**32 - 1), st.integers(2, 10)


def binary(harmful):
    harmful = np.asarray(harmful, dtype=bool)
    return np.column_stack([~harmful, harmful])


def names(numbers):
    return [str(each) for each in numbers]


def are_together(folds, labels):
    return len(set(zip(labels, folds, strict=True))) == len(set(labels))


def spread(folds, count):
    """Return how many more of these rows the fullest fold has than the emptiest."""
    return np.ptp(np.bincount(folds, minlength=count))


@given(seeds, counts)
def test_groups_and_near_copies_share_a_fold(seed, count):
    random = np.random.default_rng(seed)
    groups, keys = random.integers(150, size=300), np.arange(300)
    keys[:5] = random.integers(300, size=5)
    folds = assign_folds(binary(random.random(300) < 0.3), count, names(groups), names(keys))
    assert are_together(folds, groups) and are_together(folds, keys)
    assert set(folds) == set(range(count))


def test_neighbours_in_an_export_do_not_give_random_labels_away():
    harmful, thread = np.random.default_rng(0).random(20_000) < 0.4, np.arange(20_000) // 5
    scores = np.empty(len(harmful))
    for held in held_out(assign_folds(binary(harmful), 5)):
        # A model that has learned how harmful each thread is
        scores[held] = np.bincount(thread, (harmful - 0.4) * ~held)[thread[held]]
    assert roc_auc_score(harmful, scores) == pytest.approx(0.5, abs=0.02)


@given(seeds, counts, st.integers(2, 5))
def test_each_class_is_spread_evenly(seed, count, labels):
    random = np.random.default_rng(seed)
    classes = random.choice(labels, random.integers(1, 80), p=random.dirichlet(np.ones(labels)))
    folds = assign_folds(np.eye(labels, dtype=bool)[classes], count)
    assert spread(folds, count) <= 1
    assert all(spread(folds[classes == k], count) <= 1 for k in range(labels))


@given(seeds, counts)
def test_the_groups_with_harm_are_spread_evenly(seed, count):
    random = np.random.default_rng(seed)
    groups, harmful = random.integers(60, size=200), random.random(200) < 0.08
    folds = assign_folds(binary(harmful), count, names(groups))
    first_rows = np.unique(groups[harmful], return_index=True)[1]
    assert spread(folds[harmful][first_rows], count) <= 1


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abc"), st.sampled_from("xyz")), max_size=6), counts)
def test_each_of_very_few_rows_is_held_out_once(rows, count):
    harmful, groups, keys = ([row[k] for row in rows] for k in range(3))
    folds = assign_folds(binary(harmful), count, groups, keys)
    held = list(held_out(folds))
    assert len(held) <= count and all(each.any() for each in held)
    assert sorted(row for each in held for row in np.flatnonzero(each)) == list(range(len(rows)))
    assert are_together(folds, keys)


@given(seeds, counts)
def test_a_giant_group_stays_whole_with_its_copies_and_the_rest_fill_the_folds(seed, count):
    random = np.random.default_rng(seed)
    groups, keys = np.maximum(np.arange(200), 150), np.arange(200)
    keys[-1] = 0
    order = random.permutation(200)
    groups, keys = groups[order], keys[order]
    folds = assign_folds(binary(random.random(200) < 0.3), count, names(groups), names(keys))
    assert are_together(folds, groups) and are_together(folds, keys)
    assert set(folds) == set(range(count))


@given(seeds, counts)
def test_a_stock_phrase_that_every_author_writes_does_not_make_one_fold(seed, count):
    random = np.random.default_rng(seed)
    order = random.permutation(400)
    groups, keys = order // 10, np.where(order % 10, order, -1)
    folds = assign_folds(binary(random.random(400) < 0.3), count, names(groups), names(keys))
    assert are_together(folds, keys) and are_together(folds[keys >= 0], groups[keys >= 0])
    assert np.bincount(folds, minlength=count).min() >= 9 * (40 // count)


def test_a_row_with_a_negative_fold_is_never_held_out():
    assert [each.tolist() for each in held_out(np.array([1, -1, 0]))] == [[0, 0, 1], [1, 0, 0]]


@pytest.fixture(scope="module")
def noise():
    """Rows whose labels nothing can predict, each of them three times."""
    random = np.random.default_rng(0)
    docs = [[f"w{word}" for word in random.integers(2000, size=4)] for _ in range(100)] * 3
    keys = [" ".join(doc) for doc in docs]
    targets = binary(np.tile(random.random(100) < 0.5, 3))
    order = random.permutation(300)
    return Labelled(docs, targets, positions=range(300), keys=keys, groups=keys).take(order)


def lgc_fitted(rows):
    graph = TextGraph.build(rows.docs, GraphSettings(stem=0))
    data = replace(toy_data(), train=rows, unlabelled=[], graph=lambda: graph)
    return lgc_training.fit(Settings(views=[], self_training=0, folds=5), data)


def lgc_auroc(rows):
    fitted = lgc_fitted(rows)
    return roc_auc_score(fitted.held_out.targets[:, 1], fitted.scores[:, 1])


def context_evidence(rows, parents):
    """Return each row's evidence from its parent, beside a text that says nothing."""
    data = replace(toy_data(), train=rows, context=Context(parents))
    fitted = Fitted(None, np.full(rows.targets.shape, 0.5), rows, len(rows.docs))
    return fit_context(data, fitted, lambda texts: [text.split() for text in texts])[1][:, 1]


def context_auroc(rows):
    parents = [" ".join(rows.docs[row]) for row in np.argsort(rows.positions)]
    return roc_auc_score(rows.targets[:, 1], context_evidence(rows, parents))


@pytest.mark.parametrize("auroc", [lgc_auroc, context_auroc])
def test_copies_flatter_a_model_unless_they_share_a_fold(auroc, noise):
    assert auroc(replace(noise, groups=(), keys=())) > 0.9
    assert auroc(noise) < 0.62


def test_the_labels_of_a_group_do_not_reach_its_ensemble_scores():
    random = np.random.default_rng(0)
    logits, targets = random.normal(size=(60, 2, 2)), binary(random.random(60) < 0.5)
    groups, flipped = np.arange(60) // 6, targets.copy()
    flipped[:6] = targets[5::-1]  # the folds stay as they were, since the group has the same classes
    assert (flipped != targets).any()
    before, after = (
        ensemble.cross_fitted(logits, Labelled([[]] * 60, each, groups=names(groups)), SPACES["binary"])
        for each in (targets, flipped)
    )
    assert (before[:, 1] == after[:, 1]).tolist()[:6] == [True] * 6
    assert (before != after).any()


def test_with_one_fold_the_ensemble_weighs_its_members_alike():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20, 2, 2))
    rows = Labelled([[]] * 20, binary(random.random(20) < 0.5), groups=["one"] * 20)
    expected = ensemble.combine(logits, np.array([0.5, 0.5, 0, 0]), SPACES["binary"])
    np.testing.assert_allclose(ensemble.cross_fitted(logits, rows, SPACES["binary"]), expected)


@pytest.mark.parametrize("harmless_group", ["one", "other"])
def test_a_context_that_no_other_fold_can_confirm_counts_for_nothing(harmless_group):
    harmful = np.arange(40) < 10
    groups = np.where(harmful, "one", harmless_group).tolist()
    rows = Labelled([[]] * 40, binary(harmful), positions=range(40), groups=groups)
    assert not context_evidence(rows, np.where(harmful, "soup", "photo").tolist()).any()


@pytest.mark.parametrize("harmless_groups", [1, 50])
def test_lgc_parts_a_group_that_holds_all_the_harm_and_says_so(harmless_groups):
    data = toy_data()
    rows = data.train.take(np.arange(150))
    groups = np.where(rows.targets[:, 1], 0, np.arange(150) % harmless_groups)
    fitted = lgc_fitted(replace(rows, groups=names(groups)))
    scores = fitted.classifier.predict_proba(data.validation.docs)
    assert roc_auc_score(data.validation.targets[:, 1], scores[:, 1]) > 0.95
    assert "had to part its rows" in fitted.details["warnings"][0]
    assert "warnings" not in lgc_fitted(replace(rows, groups=names(np.arange(150) // 5))).details


def test_lgc_learns_nothing_from_copies_of_one_text():
    rows = Labelled([["same"]] * 12, binary(np.arange(12) < 4), keys=["same"] * 12)
    fitted = lgc_fitted(rows)
    np.testing.assert_allclose([*fitted.scores, *fitted.own_scores], 0.5)
