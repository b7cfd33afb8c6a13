"""The trial of a learner, beside baselines with no meta-learning, on tasks that it was not trained on."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from modsift.data.split import TEST, VALIDATION
from modsift.models.policy.learner import Learner, centred, joined, new_learner, output_half, pooled
from modsift.models.policy.meta_training import EncodedTask, draw
from modsift.models.policy.metrics import ALL_LAYERS, CONTRAST, OURS, Record
from modsift.models.policy.settings import MetaInit, TrialSettings
from modsift.models.policy.tasks import unrelated

Method = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""A function from a wording's number, the examples, their labels and other posts, to those posts' scores."""
_CONTRAST_POSTS = 200


def cosine(wordings: Tensor, background: Tensor) -> Method:
    """Return a method that flags a post nearer to the policy than nine background comments in ten."""

    def score(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
        policy = pooled(wordings[wording])
        return pooled(query) @ policy - (pooled(background) @ policy).quantile(0.9)

    return score


def logistic(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    model = LogisticRegression().fit(pooled(support).numpy(), labels.numpy())
    return torch.from_numpy(model.decision_function(pooled(query).numpy()))


def prototypes(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    """Score by which class's mean example is nearer, by cosine."""
    vectors = pooled(support)
    return pooled(query) @ (pooled(vectors[labels > 0]) - pooled(vectors[labels == 0]))


def adapted(learner: Learner, policies: list[Tensor]) -> Method:
    """Return the learner as a method, whose draws go through the wordings in turn."""

    @torch.no_grad()
    def score(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
        policy = policies[wording % len(policies)]
        return learner(learner.adapt(policy, support, labels), policy, query)

    return score


def placements(scores: np.ndarray, y_true: np.ndarray) -> np.ndarray:
    """Return the share of the other class that each post is ranked rightly against."""
    below = rankdata(scores)
    for side in (y_true, ~y_true):
        below[side] = (below[side] - rankdata(scores[side])) / (~side).sum()
    return np.where(y_true, below, 1 - below)


def estimate(values: np.ndarray, y_true: np.ndarray, overlap: int) -> tuple[float, float]:
    """Return the mean of both classes' means of draws by posts, and its variance over both.

    Each class holds all of an AUROC, and half of an accuracy: `overlap` is 2 or 1. NaN is a post that the
    draw had as an example.
    """
    sides = [values[:, side & ~np.isnan(values).all(axis=0)] for side in (y_true, ~y_true)]
    draws = np.mean([np.nanmean(side, axis=1) for side in sides], axis=0)
    posts = sum(np.nanmean(side, axis=0).var() / side.shape[1] for side in sides) * (overlap / 2) ** 2
    return float(draws.mean()), float(posts + draws.var() / len(draws))


def measure(
    name: str,
    method: Method,
    task: EncodedTask,
    shots: int,
    settings: TrialSettings,
    others: Tensor | None = None,
) -> Iterator[Record]:
    """Yield a method's metrics. Examples come from the training posts, and the rest of those validate.

    `others` break unrelated policies. They are told from the validation posts that break this one.
    """
    (pool,), random = (~task.test).nonzero(), np.random.default_rng(shots)
    posts = task.posts if others is None else joined([task.posts, others])
    y_true, training = task.labels.numpy() > 0, task.where(~task.test)
    extra = np.arange(len(posts)) >= len(y_true)
    y_true, test = (np.pad(each, (0, extra.sum())) for each in (y_true, task.test))
    parts = {VALIDATION: ~test & ~extra, TEST: test}
    if extra.any():
        parts[CONTRAST] = ~test & (y_true | extra)
    draws = settings.draws if shots else len(task.policies)
    ranks, right = np.full((2, len(parts), draws, len(y_true)), np.nan)
    for number in range(draws):
        support = torch.from_numpy(pool)[draw(training, shots, random)[0]]
        scores = method(number % len(task.policies), task.posts[support], task.labels[support], posts).numpy()
        for k, part in enumerate(parts.values()):
            rows = np.setdiff1d(np.flatnonzero(part), support)
            ranks[k, number, rows] = placements(scores[rows], y_true[rows])
            right[k, number, rows] = (scores[rows] > 0) == y_true[rows]
    for k, split in enumerate(parts):
        auroc, accuracy, about = estimate(ranks[k], y_true, 2), estimate(right[k], y_true, 1), task.about
        yield Record(
            method=name,
            task=about.name,
            family=about.group,
            shots=shots,
            split=split,
            auroc=auroc,
            accuracy=accuracy,
        )


def compare(
    learner: Learner, start: MetaInit, task: EncodedTask, tasks: list[EncodedTask]
) -> Iterator[Record]:
    """Yield the metrics of `learner`, of its ablations and of the baselines, on the same draws.

    The tasks are not centred. A baseline reads the encoder's output, or "all layers", as the learner does.
    """
    background, group = learner.background, task.about.group
    distant = [each for each in tasks if unrelated(group, each.about.group)]
    wrong = distant or [each for each in tasks if each.about.group != group]
    breaches = [
        each.posts[(each.labels > 0) & torch.from_numpy(~each.test)][: _CONTRAST_POSTS // len(distant) + 1]
        for each in distant
    ]
    views: dict[str, Callable[[Tensor], Tensor]] = {
        "": output_half,
        ALL_LAYERS: lambda each: centred(each, background),
    }
    for suffix, view in views.items():
        seen, others = task.through(view), view(joined(breaches)) if breaches else None
        learners = {}
        if suffix:
            policies = [view(each.policies[0]) for each in wrong[:: max(len(wrong) // 3, 1)]]
            untrained = new_learner(start.learner, background, start.training.seed)
            learners = {
                OURS: adapted(learner, seen.policies),
                "wrong policy": adapted(learner, policies),
                "not meta-trained": adapted(untrained, seen.policies),
            }
        none = {"cosine": cosine(seen.wholes, view(background[:, None]))}
        some: dict[str, Method] = {
            "logistic regression": logistic,
            "prototypes": prototypes,
        }
        for shots in start.trial.shots:
            methods = learners | {name + suffix: each for name, each in (some if shots else none).items()}
            for name, method in methods.items():
                yield from measure(name, method, seen, shots, start.trial, others)
