from dataclasses import replace
from typing import get_args

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import modsift
from helpers import fit, small_encoder, toy, toy_accuracy, toy_data
from modsift.features.graph import TextGraph, adjacency
from modsift.features.settings import GraphSettings
from modsift.models.graph import lgc_training
from modsift.models.graph.lgc import method_for, probability
from modsift.models.graph.lgc_method import propagate, text_scores, token_messages
from modsift.models.graph.lgc_paper import harmonic_messages
from modsift.models.graph.lgc_paper_training import new_estimator
from modsift.models.graph.lgc_settings import Settings
from modsift.models.graph.lgc_training import draw_seeds, fit_balanced, fit_head
from modsift.models.protocol import Labelled

CLASSIFIERS, EDGE_WEIGHTS = (
    get_args(Settings.model_fields[name].annotation) for name in ("classifier", "edge_weight")
)
PAPER = {"views": [], "self_training": 0}


def random_graph(seed):
    random = np.random.default_rng(seed)
    seeds = np.zeros((12, 2))
    seeds[[0, 1, 2, 3], [0, 1, 0, 1]] = 1
    return csr_array(random.random((12, 8)) * (random.random((12, 8)) < 0.3)), seeds


@settings(max_examples=30)
@given(
    st.integers(0, 1000), st.sampled_from([0.1, 0.5, 0.99]), st.sampled_from([None, csr_array(1 - np.eye(8))])
)
def test_propagation_equals_the_closed_form(seed, alpha, between):
    edges, seeds = random_graph(seed)
    dense, start = adjacency(edges, between).toarray(), np.pad(seeds, ((0, 8), (0, 0)))
    degree = np.maximum(dense.sum(axis=1), 1e-300)
    normalised = dense / np.sqrt(degree)[:, None] / np.sqrt(degree)
    expected = (1 - alpha) * np.linalg.solve(np.eye(20) - alpha * normalised, start)
    np.testing.assert_allclose(np.vstack(propagate(edges, between, seeds, alpha)), expected, atol=1e-5)
    # The step that scores new texts gives the same for every text that is not a seed.
    np.testing.assert_allclose(
        text_scores(edges, token_messages(edges, between, seeds, alpha))[4:], expected[4:12], atol=1e-5
    )


@pytest.mark.parametrize("seed", range(5))
def test_propagation_labels_nodes_as_networkx_does(seed):
    edges, seeds = random_graph(seed)
    graph = nx.from_scipy_sparse_array(adjacency(edges))
    nx.set_node_attributes(graph, {0: 0, 1: 1, 2: 0, 3: 1}, "label")
    expected = nx.node_classification.local_and_global_consistency(graph, alpha=0.8, max_iter=200)
    assert np.vstack(propagate(edges, None, seeds, 0.8)).argmax(axis=1).tolist() == expected


def test_chi2_equals_scipy():
    present, positive = np.random.default_rng(0).random((2, 60)) < 0.4
    table = [[(rows & columns).sum() for columns in (positive, ~positive)] for rows in (present, ~present)]
    weights = method_for(Settings(edge_weight="chi2")).seed_weights(
        csr_array(present[:, None] * 2.0), positive[:, None]
    )
    assert weights[0] == pytest.approx(chi2_contingency(table, correction=False).statistic)


@pytest.mark.parametrize("summary", ["mean", "sum", "max", "min"])
def test_embedding_weights_come_from_the_vectors(summary):
    data = toy_data()
    nodes, _, weights = method_for(Settings(edge_weight=f"embedding-{summary}")).graph(data, [])
    vector = data.vectors().matrix[data.vectors().vocabulary.index["fool"]]
    assert weights[nodes.vocabulary.index["fool"]] == pytest.approx(abs(getattr(vector, summary)()))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_stored_classifiers_equal_scikit_learn(classifier):
    random = np.random.default_rng(0)
    features, new = random.normal(size=(2, 200, 2))
    y_true = features[:, 0] + features[:, 1] ** 2 + random.normal(size=200) > 1.5
    chosen = Settings(classifier=classifier)
    peer = LogisticRegression(C=100) if classifier == "logistic" else new_estimator(chosen)
    estimator, head = fit_balanced(peer, features, y_true), fit_head(chosen, features, y_true)
    expected = (
        expit(estimator.decision_function(new)) if classifier == "svm" else estimator.predict_proba(new)[:, 1]
    )
    np.testing.assert_allclose(probability(classifier, head, new), expected, atol=1e-7)


@pytest.mark.parametrize(
    "settings",
    [{"classifier": name} for name in CLASSIFIERS]
    + [{"edge_weight": name} for name in EDGE_WEIGHTS]
    + [{"ngram": 2, "edge_weight": name, "seed_fraction": 1} for name in ("pmi", "embedding-max")],
    ids=str,
)
def test_every_variant_learns_and_is_saved(settings, tmp_path):
    model = fit("lgc", **PAPER | {"seed_fraction": 0.3, "folds": 3} | settings)
    model.save(tmp_path / "m")
    assert toy_accuracy(modsift.load(tmp_path / "m")) == toy_accuracy(model) > 0.85


def test_no_label_but_the_seeds_is_read():
    data, texts = toy_data(), toy("binary", 50, 9)[0]
    seeds = draw_seeds(data.train, Settings(seed_fraction=0.1))
    flipped = ~data.train.targets
    flipped[seeds] = data.train.targets[seeds]
    honest, other = (
        fit("lgc", seed_fraction=0.1),
        fit(
            "lgc",
            replace(data, train=replace(data.train, targets=flipped), validation=Labelled([], flipped[:0])),
            seed_fraction=0.1,
        ),
    )
    assert honest.manifest.training["labels_read"] == len(seeds) == 60
    assert honest.manifest.thresholds == other.manifest.thresholds
    np.testing.assert_array_equal(honest.predict_proba(texts), other.predict_proba(texts))


def test_a_rare_class_extends_the_draw():
    rare = np.arange(1000) < 5
    seeds = draw_seeds(
        Labelled([[]] * len(rare), np.column_stack([~rare, rare])), Settings(seed_fraction=0.01)
    )
    assert rare[seeds].sum() == 3
    assert rare[seeds[-1]]


def test_a_word_list_covers_words_that_no_seed_has(tmp_path):
    (tmp_path / "words.txt").write_text("\ufeffIdiot\r\nfool\r\n\r\nclown\r\nget lost\r\n")
    fit("lgc", word_list=str(tmp_path / "words.txt")).save(tmp_path / "m")
    (tmp_path / "words.txt").unlink()
    model = modsift.load(tmp_path / "m")
    assert model.predict(["get lost", "lost get"]) == ["flagged", "ok"]
    assert model.manifest.training["word_list"]["note"] == "Uses the word list words.txt."


def test_unlisted_tokens_can_be_silenced(tmp_path):
    (tmp_path / "words.txt").write_text("idiot\n")
    model = fit("lgc", **PAPER, word_list=str(tmp_path / "words.txt"), unlisted_weight=0, list_node=False)
    listed, unlisted, empty = model.predict_proba(["idiot", "clown", "..."])[:, 1]
    assert listed > unlisted == empty


@pytest.mark.parametrize(
    ("content", "message"),
    [("zebra\n", "No training text"), ("", "No training text"), ("a\nb,c\n", "line 2")],
)
def test_an_unusable_word_list_is_refused(tmp_path, content, message):
    (tmp_path / "words.txt").write_text(content)
    with pytest.raises(modsift.ModsiftError, match=message):
        fit("lgc", word_list=str(tmp_path / "words.txt"))


def test_reviewed_seeds_give_way_to_validation_rows_in_calibration():
    data = toy_data()
    data = replace(data, train=replace(data.train, reviewed=np.arange(600) >= 100))
    fitted = lgc_training.fit(Settings(seed_fraction=1), data)
    assert sorted(fitted.held_out.docs) == sorted([*data.train.docs[:100], *data.validation.docs])
    assert fitted.labels_read == 600 + 120
    assert (fitted.scores.argmax(axis=1) == fitted.held_out.targets.argmax(axis=1)).mean() > 0.9


def test_harmonic_propagation_equals_the_closed_form():
    random = np.random.default_rng(0)
    edges, seeds = csr_array(random.random((12, 8)) * (random.random((12, 8)) < 0.6)), random_graph(0)[1]
    weights = np.arange(1.0, 9)
    edges = (method := method_for(Settings(propagation="harmonic"))).edges(edges, weights)
    dense = adjacency(edges).toarray()
    expected = np.linalg.solve((np.diag(dense.sum(axis=1)) - dense)[4:, 4:], dense[4:, :4] @ seeds[:4])
    found = method.text_scores(edges, weights, harmonic_messages(edges, seeds))
    np.testing.assert_allclose(found[4:], expected[:8], atol=1e-4)


def test_the_authors_classifier_counts_every_label_that_it_reads():
    model = fit("lgc", **PAPER, propagation="harmonic", classifier_rows="all")
    assert model.manifest.training["labels_read"] == 600
    assert toy_accuracy(model) > 0.9


def test_self_training_learns_a_word_that_no_seed_has():
    data, extra = toy_data(), [["fool", "clown", "dolt"]] * 100
    graph = TextGraph.build([*data.train.docs, *extra], GraphSettings(stem=0))
    data = replace(data, unlabelled=extra, graph=lambda: graph)
    arrays = lgc_training.fit(
        Settings(self_training=1, seed_fraction=0.1), data
    ).classifier.features.views.arrays
    word = graph.vocabulary.index["dolt"]
    assert arrays["view.tokens"][word, 1] == 0
    assert arrays["view.taught"][word, 1] > 0


def test_the_graph_of_contextual_vectors_spreads_the_labels(tmp_path):
    options = {"seed_fraction": 0.5, "encoder": small_encoder()}
    model, texts = fit("lgc", **PAPER, **options), toy("binary", 100, 9)
    model.save(tmp_path / "m")
    loaded = modsift.load(tmp_path / "m")
    alone = np.vstack([loaded.predict_proba([text]) for text in texts[0]])
    np.testing.assert_allclose(alone, model.predict_proba(texts[0]), atol=1e-5)
    features = loaded.classifier.features(loaded.tokeniser.docs(texts[0]))
    for anchors_or_context in (3, 5):
        assert roc_auc_score(texts[1][:, 1], features[:, anchors_or_context]) > 0.85
