"""Tasks, MAML, the closed-form head and the trial."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from torch.nn.utils import parameters_to_vector, vector_to_parameters

import modsift
from helpers import RULES, rule_posts, tiny_encoder, write_rows
from modsift.core.files import read_json
from modsift.data.rows import Row
from modsift.data.split import text_key
from modsift.features.settings import EncoderSettings
from modsift.models.policy.adapting import background_vectors
from modsift.models.policy.features import Embedder
from modsift.models.policy.learner import NETWORKS, balance, new_learner, solve
from modsift.models.policy.meta_training import (
    EncodedTask,
    Episode,
    Episodes,
    cached,
    meta_train,
    outer_loss,
    without_group,
)
from modsift.models.policy.settings import LearnerSettings, MetaInit, TrainingSettings
from modsift.models.policy.tasks import Post, TaskInfo, choose_posts, entries, unrelated
from modsift.models.policy.trial import estimate, placements
from modsift.models.settings import Compute
from modsift.workspace.params import load_params

GROUPS = {"insults": "harassment", "offers": "spam", "pets": "legal-advice"}


def gradients(**chosen):
    """Return the outer gradient along a random direction, by autograd and by central differences."""
    torch.manual_seed(0)
    policy, support, query, background = (torch.randn(n, 3, 8, dtype=torch.float64) / 3 for n in (2, 4, 6, 5))
    support[0, 2] = 0  # padding
    labels = torch.tensor([0.0, 1] * 3, dtype=torch.float64)
    episode = Episode(policy, support, labels[:4], query, labels, None)
    learner = new_learner(LearnerSettings(hidden=4, inner_rate=0.2, **chosen), background[:, 0]).double()
    start = parameters_to_vector(weights := list(learner.parameters())).detach()
    direction = torch.randn_like(start)
    slopes = torch.autograd.grad(outer_loss(learner, episode)[0], weights, materialize_grads=True)

    def loss(step):
        vector_to_parameters(start + step * direction, weights)
        return outer_loss(learner, episode)[0].item()

    return (parameters_to_vector(slopes) @ direction).item(), (loss(1e-6) - loss(-1e-6)) / 2e-6


@pytest.mark.parametrize("network", [*NETWORKS, "ridge"])
def test_the_outer_gradient_is_the_numerical_one(network):
    exact, numerical = gradients(network=network)
    assert exact == pytest.approx(numerical, rel=1e-5)


@pytest.mark.parametrize("network", NETWORKS)
def test_first_order_is_the_gradient_at_the_adapted_weights(network):
    approximate, numerical = gradients(network=network, order=1)
    assert approximate != pytest.approx(numerical, rel=1e-3)

    learner = new_learner(LearnerSettings(network=network, order=1), torch.randn(5, 8))
    policy, posts, labels = torch.randn(2, 1, 8), torch.randn(4, 1, 8), torch.tensor([0.0, 1, 0, 1])
    state = learner.adapt(policy, posts, labels)
    through = torch.autograd.grad(learner(state, policy, posts).sum(), list(learner.network.parameters()))
    ends = {name: value.detach().requires_grad_() for name, value in state.items()}
    torch.testing.assert_close(
        through, torch.autograd.grad(learner(ends, policy, posts).sum(), list(ends.values()))
    )


def test_the_closed_form_is_scikit_learns_ridge():
    torch.manual_seed(0)
    features, labels = torch.randn(9, 20, dtype=torch.float64), (torch.arange(9) < 3).double()
    weights, centre = solve(features, labels, 2)
    peer = Ridge(alpha=2).fit(features.numpy(), 2 * labels.numpy() - 1, balance(labels).numpy())
    np.testing.assert_allclose((features - centre) @ weights, peer.predict(features.numpy()), atol=1e-9)


@settings(max_examples=30)
@given(st.lists(st.integers(0, 5), min_size=10, max_size=10), st.integers(1, 9))
def test_the_auroc_is_scikit_learns(scores, positives):
    y_true = np.arange(10) < positives
    found = estimate(placements(np.array(scores), y_true)[None], y_true, 2)[0]
    assert found == pytest.approx(roc_auc_score(y_true, scores))


def test_the_variance_of_an_auroc_is_that_of_fresh_samples():
    y_true, random = np.arange(200) < 100, np.random.default_rng(0)
    found = [
        estimate(placements(random.normal(size=200) + y_true, y_true)[None], y_true, 2) for _ in range(400)
    ]
    means, variances = np.transpose(found)
    assert variances.mean() == pytest.approx(means.var(), rel=0.2)


def encoded(encoder, level):
    opened, tasks = Embedder.named(EncoderSettings(name=str(encoder), level=level)), []
    for seed, (name, (text, _)) in enumerate(RULES.items()):
        about = TaskInfo(name=name, group=GROUPS[name], language="en", source=name, terms="", policies=[text])
        rows = enumerate(rule_posts(name, 160, seed))
        posts = [Post(text, text_key(text), label == "flagged", n >= 120) for n, (text, label) in rows]
        tasks.append(EncodedTask.of(about, posts, opened, Path("cache")))
    return tasks, background_vectors(opened)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("network", "order", "inner_steps", "level"),
    [
        ("concatenation", 1, 3, "sentence"),
        ("sbert", 2, 1, "sentence"),
        ("attention", 2, 1, "word"),
        ("ridge", 2, 1, "word"),
    ],
)
def test_meta_training_lowers_the_query_loss(encoder, network, order, inner_steps, level):
    tasks, background = encoded(encoder, level)
    tasks = [task.centred(background) for task in tasks]
    chosen = LearnerSettings(network=network, order=order, inner_steps=inner_steps)
    training = TrainingSettings(steps=30, episodes=2, learning_rate=0.003)
    learner, curve = meta_train(
        MetaInit(learner=chosen, training=training), tasks, background, Compute(accelerator="cpu")
    )
    (episodes,) = Episodes(
        [replace(task, test=~task.test) for task in tasks], TrainingSettings(steps=1, episodes=20)
    )
    after, before = (
        np.mean([outer_loss(each, episode._replace(held_out=None))[0].item() for episode in episodes])
        for each in (learner, new_learner(chosen, background))
    )
    assert after < 0.9 * before
    assert [point["step"] for point in curve] == [10, 20, 30]


@pytest.mark.usefixtures("workspace")
def test_training_sees_no_test_post_and_nothing_of_a_held_out_group(encoder):
    (held, twin, other), _ = encoded(encoder, "sentence")
    twin = replace(twin, about=twin.about.model_copy(update={"source": held.about.source}))
    other = replace(other, keys=np.concatenate([held.keys[:10], other.keys[10:]]))
    (left,) = without_group([held, twin, other], "harassment")
    assert (left.about.name, left.keys.tolist()) == ("pets", other.keys[10:].tolist())

    for task in (held, other):
        task.posts[task.test] = torch.nan
    episodes = Episodes([held, other], TrainingSettings(steps=5, contrast=1))
    assert all(task.posts.isfinite().all() for task in episodes.whole_tasks())
    breaches = torch.cat([task.posts[task.labels > 0] for task in (held, other)])
    for episode in (each for step in episodes for each in step):
        assert torch.cat([episode.support, episode.query]).isfinite().all()
        # Its last post breaks the other policy, and keeps this one.
        assert (episode.query_labels[-1], (breaches == episode.query[-1]).all(dim=2).any()) == (0, True)


@pytest.mark.usefixtures("workspace")
def test_only_new_texts_are_encoded(encoder, monkeypatch):
    embedder = Embedder.named(EncoderSettings(name=str(encoder)))
    before, passes, encode = cached(embedder, Path("cache"), ["a fool", "soup"]), [], Embedder.encode
    monkeypatch.setattr(Embedder, "encode", lambda self, texts: passes.extend(texts) or encode(self, texts))
    np.testing.assert_array_equal(cached(embedder, Path("cache"), ["soup", "new", "a fool"])[[2, 0]], before)
    assert set(passes) - {""} == {"new"}


def test_a_task_is_balanced_and_keeps_held_out_rows_for_the_test():
    kinds = [["spam"], ["rude"], [], [], None]
    rows = [
        Row(n, f"post {n}", kinds[n % 5], key=text_key(f"post {n}"), split=["train", "test"][n > 800])
        for n in range(1000)
    ]
    posts = choose_posts("t", [*rows, rows[0]._replace(labels=[])], "spam", 40)
    numbers = np.array([int(post.text[5:]) for post in posts])
    assert np.bincount(numbers % 5, minlength=5)[[0, 1, 4]].tolist() == [80, 40, 0]
    assert [post.breaks for post in posts] == (numbers % 5 == 0).tolist()
    assert all(post.test for post, number in zip(posts, numbers, strict=True) if number > 800)
    assert 0 not in numbers
    with pytest.raises(modsift.ModsiftError, match="has 20 posts with the label"):
        choose_posts("t", rows[:100], "spam", 40)


def test_the_catalog_is_varied():
    listed = entries().values()
    assert len(listed) >= 20
    assert (len({each.group for each in listed}), {each.source.language for each in listed}) == (
        10,
        {"en", "pt"},
    )
    assert all(len(set(each.policies)) == 3 and not each.source.evaluation_only for each in listed)
    assert [unrelated("hate", other) for other in ("spam", "sexism", "hate", "mine")] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.skipif(not Path(os.environ.get("MODSIFT_MIRROR", "/none")).is_dir(), reason="needs the corpora")
@pytest.mark.parametrize(
    ("name", "breaches"),
    [
        ("edos-threats", 443),
        ("ethos-violence", 136),  # six more are not in the binary file as written
        ("tupy-misogyny", 207),
        ("ucc-hostile", 207),
        ("legal-advice", 593),
    ],
)
def test_the_finer_labels_of_the_corpora(name, breaches):
    listed = entries()[name]
    assert sum(listed.label in row.labels for row in listed.rows()) == pytest.approx(breaches, rel=0.02)


@pytest.mark.usefixtures("workspace")
def test_adding_the_catalog_twice_changes_nothing_and_policies_follow_their_language(cli):
    Path("p.txt").write_text("No spam.")
    cli("policy", "add", "early", "--policy", "p.txt")
    assert "The policy early will begin from it." in cli("policy", "tasks", "--english-only")
    cli("policy", "tasks")
    cli("policy", "add", "late", "--policy", "p.txt", "--language", "pt-BR")
    before, params = Path("params.yaml").read_text(), load_params()
    assert "Added 0 tasks" in cli("policy", "tasks")
    assert Path("params.yaml").read_text() == before
    assert (set(params.tasks), [each.start for each in params.policies.values()]) == (
        set(entries()),
        ["english", "multilingual"],
    )
    assert "there is no start" in cli("policy", "remove", "--start", "english", fails=True)
    assert "did you mean 'network'" in cli(
        "policy", "start", "s", "--set", "learner.netwrok=sbert", fails=True
    )


@pytest.mark.usefixtures("workspace")
def test_from_a_users_tasks_to_a_policy_that_says_its_start(cli, tmp_path):
    encoder = tiny_encoder(tmp_path / "encoder")
    for seed, (name, (text, _)) in enumerate(RULES.items()):
        Path(f"{name}.txt").write_text(text)
        file = write_rows(f"{name}.csv", [["text", "label"], *rule_posts(name, 200, seed)])
        options = ["--text", "text", "--label", "label", "--positive", "flagged", "--licence", "CC0"]
        cli("dataset", "add", name, file, *options, "--policy", f"{name}.txt", "--family", GROUPS[name])
        for stage in ("ingest", "validate", "task"):
            cli("stage", stage, name)
    write_rows("e.csv", [["text", "label"], *rule_posts("pets", 16, 5)])
    texts, labels = zip(*rule_posts("pets", 100, 9), strict=True)
    for network in ("attention", "ridge"):
        changes = [
            f"learner.network={network}",
            "training={steps: 10, episodes: 1}",
            "trial={draws: 2, shots: [0, 8], groups: [spam]}",
        ]
        cli("policy", "start", network, "--encoder", encoder, *(f"--set={each}" for each in changes))
        name = f"on-{network}"
        cli("policy", "add", name, "--policy", "pets.txt", "--examples", "e.csv", "--start", network)
        for stage in ("encode", "meta_train", "meta_evaluate"):
            cli("stage", stage, network)
        assert f"the start '{network}': {network}" in cli("stage", "adapt", name)
        model = modsift.load(f"models/policies/{name}")
        assert "pets\\: CC0" in model.card
        assert roc_auc_score(np.array(labels) == "flagged", model.predict_proba(texts)[:, 1]) > 0.85
        metrics = read_json(Path(f"reports/policies/{network}/metrics.json"))
        assert metrics["cosine"]["0"]["auroc"] > 0.8 < metrics["meta-trained"]["8"]["auroc"]
    assert metrics["wrong policy"]["0"]["auroc"] < metrics["meta-trained"]["0"]["auroc"] - 0.2  # ridge's
    assert "wrong policy" in cli("report")

    tiny_encoder(encoder, seed=1)
    assert "has changed since" in cli("stage", "adapt", "on-ridge", fails=True)
