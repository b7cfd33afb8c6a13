"""The audit sample's estimates, the review budget, and alerts."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from helpers import trained
from modsift.queue.audit import Cell, Stratum, estimate
from modsift.queue.budget import ReviewBudget
from modsift.queue.dashboard import Subject, concerns, dashboard, score_drift
from modsift.queue.store.moderating import Moderation
from queues import judged, put, version

ALLOWED, HELD = Stratum("allow", False), Stratum("review", True)


def with_validation(scores, rows=None):
    """Return a model whose validation rows had these calibrated scores."""
    edges, model = np.linspace(0, 1, 101), trained("linear")
    shares = [np.histogram(scores, edges, weights=each)[0] / len(scores) for each in (1 - scores, scores)]
    stored = {"edges": edges, "harmless": shares[0], "harmful": shares[1], "rows": rows or len(scores)}
    changes = {
        "training": {"validation_scores": stored},
        "band": version().band,
        "thresholds": {"flagged": 0.5},
    }
    return replace(model, manifest=model.manifest.model_copy(update=changes))


def test_the_intervals_cover_the_truth_though_flagged_comments_are_decided_more_often():
    random, covered, errors = np.random.default_rng(0), Counter(), []
    truth = {"precision": 0.7, "recall": 0.1 * 0.7 / (0.1 * 0.7 + 0.9 * 0.05)}
    for _ in range(150):
        cells = []
        for rate, comments in ((0.02, 600), (0.1, 900)):
            held = random.binomial(comments, 0.1)
            for stratum, size, reached, harm in (
                (HELD, held, 0.9, 0.7),
                (ALLOWED, comments - held, 0.3, 0.05),
            ):
                counts = random.multinomial(size, [reached * harm, reached * (1 - harm), 1 - reached])
                cells += [
                    Cell(stratum, rate, *each) for each in zip([True, False, None], counts, strict=True)
                ]
        audit = estimate(cells)
        covered.update(
            name
            for name, value in truth.items()
            if getattr(audit, name).low <= value <= getattr(audit, name).high
        )
        errors.append(audit.recall.value - truth["recall"])
    assert all(0.9 <= covered[name] / 150 < 1 for name in truth), covered
    assert abs(np.mean(errors)) < 0.02  # the decided comments alone would give 0.21 too much


def test_nothing_is_claimed_while_part_of_the_sample_is_undecided():
    audit = estimate([Cell(HELD, 0.1, True, 9), Cell(HELD, 0.1, False, 1), Cell(ALLOWED, 0.1, None, 90)])
    assert (audit.precision.value, audit.recall, audit.removal_precision) == (pytest.approx(0.9), None, None)
    assert (estimate([]).precision, estimate([Cell(HELD, 1, True, 5)]).recall) == (None, None)


@pytest.mark.parametrize("share", [0.07, 0.1, 0.2])
def test_live_traffic_keeps_to_the_budget_though_validation_data_was_milder(share):
    random = np.random.default_rng(0)
    budget = ReviewBudget(with_validation(random.beta(0.3, 4, 2000)), share)
    scores = random.beta(1, 4, 12_000)
    before = list(map(judged, scores.tolist()))
    after = np.array([one.action for k in range(0, 12_000, 3) for one in budget.apply(before[k : k + 3])])
    assert (after[2000:] == "review").mean() == pytest.approx(share, abs=0.005)
    assert ((after == "remove") == (scores >= 0.9)).all()
    harmful = random.random(len(scores)) < scores
    assert budget.spending.missed == pytest.approx((after[harmful] == "allow").mean(), abs=0.03)
    assert budget.apply([judged(0.1)._replace(action="review", reason="quote")])[0].action == "review"


@pytest.mark.parametrize("share", [0, 0.05])
def test_a_budget_lets_no_surge_of_flagged_comments_through(share):
    random = np.random.default_rng(0)
    budget = ReviewBudget(with_validation(random.beta(0.3, 4, 2000)), share)
    budget.apply(list(map(judged, random.beta(0.3, 4, 1000).tolist())))
    assert {budget.apply([judged(0.51)])[0].action for _ in range(300)} == {"review"}
    assert "go to people, since a flagged comment is never let through" in str(budget.spending)


def test_a_budget_starts_from_validation_data_and_never_widens_the_band():
    model = with_validation(np.linspace(0.005, 0.995, 100))
    tight, loose = ReviewBudget(model, 0.45), ReviewBudget(model, 1.0)
    assert [each.action for each in tight.apply([judged(0.44), judged(0.46)])] == ["allow", "review"]
    assert "45.0% of comments go to people. Of the harmful ones, 19% are removed, 61% reviewed" in str(
        tight.spending
    )
    assert [each.action for each in loose.apply([judged(0.29), judged(0.31)])] == ["allow", "review"]


def test_a_small_validation_split_is_no_drift_and_a_shift_is():
    random = np.random.default_rng(0)
    for _ in range(30):
        assert not score_drift(
            random.beta(1, 2, 2000).tolist(), with_validation(random.beta(1, 2, 40))
        ).drifted
    model = with_validation(random.beta(1, 2, 500))
    assert [score_drift(random.beta(2, 1, n).tolist(), model).drifted for n in (199, 200)] == [False, True]


def test_the_dashboard_counts_and_a_fall_in_precision_is_a_concern(database):
    moderation = Moderation(database)
    subject = Subject("", with_validation(np.array([0.05] * 80 + [0.8] * 10 + [0.95] * 10)), version())
    fine, held, removed = (put(database, [("text", harm)] * 20, audit_rate=1) for harm in (0.05, 0.8, 0.95))
    put(database, {"another's": 0.5}, community="other")
    moderation.decide("a", [*fine[:2], *held[:18], *removed], "remove")
    moderation.decide("a", [*fine[2:10], *held[18:]], "allow")
    board = dashboard(database, subject)
    assert (board.audit.precision.value, board.audit.recall.value) == pytest.approx((38 / 40, 38 / 42))
    assert (board.backlog.waiting, board.validation_precision) == (10, pytest.approx(0.875))
    assert [(day.allow, day.review, day.remove) for day in board.traffic] == [(20, 20, 20)]
    assert dict(concerns(database, subject)) == {}

    moderation.decide("b", removed[:15], "allow", revise=True)
    assert dashboard(database, subject).decisions.model_dump() == {
        "decided": 50,
        "removals": 20,
        "overturned": 15,
        "disputed": 15,
    }
    found = dict(concerns(database, subject))
    assert found.keys() == {"precision", "removals"}
    assert "forum@1, 25% (95% interval" in found["removals"]
