"""A new community's sample of its traffic: every held comment, and an audit of the others."""

import numpy as np
import pytest

from modsift.queue.audit import Drawn, early_rate, pooled_weights


def queue(seed, comments=3000, is_decided=lambda held, harm: True):
    """Return the audit sample, the held comments, and which comments are harmful."""
    random, sample, held = np.random.default_rng(seed), [], []
    harmful = random.random(comments) < 0.05
    for seq, harm in enumerate(2 * harmful + random.normal(size=comments)):
        action, rate = "review" if harm > 1.4 else "allow", early_rate(seq)
        is_audited = random.random() < rate
        decided = is_audited or is_decided(action == "review", harm)
        drawn = Drawn(seq, 0, "", action, harm > 2, rate, harmful[seq] if decided else None, not decided)
        sample += [drawn] * is_audited
        held += [drawn] * (action == "review")
    return sample, held, harmful


@pytest.mark.parametrize(
    ("is_decided", "pools"), [(lambda held, harm: True, True), (lambda held, harm: harm > 2.2, False)]
)
def test_the_share_of_harm_is_unbiased_whether_or_not_moderators_keep_up(is_decided, pools):
    errors = []
    for seed in range(40):
        sample, held, harmful = queue(seed, is_decided=is_decided)
        weights = pooled_weights(sample, held)
        assert ({each.seq for each in held} <= weights.keys()) == pools
        errors.append(np.average(harmful[list(weights)], weights=list(weights.values())) - harmful.mean())
    assert abs(np.mean(errors)) < 0.004


def test_held_comments_alone_are_no_sample_of_traffic():
    _, held, _ = queue(0)
    assert pooled_weights([], held) == {}


def test_a_flood_of_comments_does_not_flood_the_audit():
    assert early_rate(0) == early_rate(600) == 0.3
    assert early_rate(10_000) == 0.02
    assert sum(map(early_rate, range(10_000))) == pytest.approx(740, abs=5)
