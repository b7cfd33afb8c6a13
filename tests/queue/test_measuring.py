"""The audit sample's estimates, the review budget, alerts, the shadow model, and the dashboard's counts."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sqlalchemy import update

from helpers import trained
from modsift.bundle.rule import ACTIONS
from modsift.bundle.settings import DecisionSettings
from modsift.queue.arrivals import Comment
from modsift.queue.audit import Drawn, Posterior, response_weights
from modsift.queue.budget import ReviewBudget
from modsift.queue.comparison import Counted, compare
from modsift.queue.dashboard import Subject, concerns, dashboard, find_concerns
from modsift.queue.drift import Validation, score_drift
from modsift.queue.records import REVIEW, priority
from modsift.queue.store.intake import add_shadow_verdicts
from modsift.queue.store.labels import decided_items
from modsift.queue.store.moderating import Moderation
from modsift.queue.store.outbox import raise_alert
from modsift.queue.store.schema import events, items
from modsift.queue.store.upkeep import DAY
from queues import judged, put, take, version

NO_DRIFT = score_drift([], None)


def with_validation(scores, harmful=None, prevalence=None):
    """Return a model whose validation rows had these scores. Without `harmful`, they are calibrated."""
    edges, model, harmful = np.linspace(0, 1, 101), trained("linear"), scores if harmful is None else harmful
    counts = np.array([np.histogram(scores, edges, weights=1.0 * each)[0] for each in (1 - harmful, harmful)])
    mix = np.array([1 - prevalence, prevalence]) / counts.sum(axis=1) if prevalence else 1 / len(scores)
    shares = (counts.T * mix).T
    stored = {"edges": edges, "harmless": shares[0], "harmful": shares[1], "rows": len(scores)}
    changes = {
        "training": {"validation_scores": stored},
        "band": version().band,
        "thresholds": {"flagged": 0.5},
        "decisions": DecisionSettings(prevalence=prevalence),
    }
    return replace(model, manifest=model.manifest.model_copy(update=changes))


def corpus(random, size, harm, harmless_at=-2.5):
    """Return a model's scores of some comments, and which of them are harmful."""
    harmful = random.random(size) < harm
    return expit(random.normal(np.where(harmful, 1, harmless_at), 1.3)), harmful


def acted(scores):
    return np.array(ACTIONS)[np.digitize(scores, [0.3, 0.9])]


def sampled(scores, harmful, decided=True, rate=0.02, age=0):
    scored = np.arange(len(scores)), time.time() - age, "", acted(scores), scores >= 0.5, rate
    columns = np.broadcast_arrays(*scored, np.where(decided, harmful, None), np.logical_not(decided))
    return list(map(Drawn, *(each.tolist() for each in columns)))


def by_score(held, harm, _):
    """The order in which queues of format 1 were decided."""
    return REVIEW + harm if held else 1


def worked(scores, order, share):
    """Return which comments are decided, once moderators have done a share of each action's in this order."""
    actions = acted(scores)
    ranks = np.array(
        [order(*each, True) for each in zip((actions == "review").tolist(), scores.tolist(), strict=True)]
    )
    line, decided = np.argsort(-ranks, kind="stable"), np.zeros(len(scores), dtype=bool)
    for action in ACTIONS:
        own = line[actions[line] == action]
        decided[own[: round(share * len(own))]] = True
    return decided


BACKLOGS = {
    "none": lambda scores, harmful, luck: True,
    "half": lambda scores, harmful, luck: worked(scores, priority, 0.5),
    "most": lambda scores, harmful, luck: worked(scores, priority, 0.2),
    "skips": lambda scores, harmful, luck: worked(scores, priority, 0.6) & (harmful | (luck > 0.01)),
    "searches": lambda scores, harmful, luck: worked(scores, priority, 0.3) | (harmful & (luck < 0.6)),
    "appeals": lambda scores, harmful, luck: worked(scores, priority, 0.3) | (~harmful & (scores > 0.5)),
    "stored": lambda scores, harmful, luck: worked(scores, by_score, 0.3),
    "upgraded": lambda scores, harmful, luck: worked(scores, by_score, 0.2) | worked(scores, priority, 0.4),
}


@pytest.mark.parametrize("backlog", BACKLOGS)
def test_the_intervals_cover_the_truth_with_any_backlog(backlog, monkeypatch):
    monkeypatch.setattr("modsift.queue.audit.DRAWS", 2000)  # only the far tails of alerts need more
    random, runs, covered, errors = np.random.default_rng(0), 150, Counter(), []
    scores, harmful = corpus(random, 1_000_000, 0.1)
    truth = {
        "precision": harmful[scores >= 0.5].mean(),
        "recall": (scores[harmful] >= 0.5).mean(),
        "removal_precision": harmful[scores >= 0.9].mean(),
        "caught": (scores[harmful] >= 0.3).mean(),
    }
    for _ in range(runs):
        scores, harmful = corpus(random, 2000, 0.1)
        decided = BACKLOGS[backlog](scores, harmful, random.random(2000))
        audit = Posterior(sampled(scores, harmful, decided, np.repeat([0.05, 0.1], 1000))).audit()
        for name, value in truth.items():
            found = getattr(audit, name)
            covered[name] += found.low <= value <= found.high if found else backlog == "stored"
        errors.append([audit.precision.value, audit.precision.high - audit.precision.low])
    assert min(covered.values()) >= 0.91 * runs, covered
    values, widths = np.array(errors, dtype=float).T
    if backlog == "stored":  # whose low scores nobody has read, so that there is only a range
        assert np.isnan(values).mean() > 0.9
    else:
        assert np.nanmean(values) == pytest.approx(truth["precision"], abs=0.02)
        assert widths.mean() < 0.4


@pytest.mark.parametrize("backlog", ["half", "searches", "appeals", "upgraded"])
def test_training_weights_give_the_true_share_of_harm_with_any_backlog(backlog):
    random, shares = np.random.default_rng(0), []
    for _ in range(40):
        scores, harmful = corpus(random, 3000, 0.1)
        decided = BACKLOGS[backlog](scores, harmful, random.random(3000))
        weights = response_weights(sampled(scores, harmful, decided))
        shares.append(np.average(harmful[list(weights)], weights=list(weights.values())))
    assert np.mean(shares) == pytest.approx(0.1, abs=0.005)


def test_held_comments_alone_are_no_sample_to_train_on(database):
    held, fine = (put(database, [("text", harm)] * 9, audit_rate=1) for harm in (0.6, 0.1))
    later = put(database, [("text", 0.6)] * 9, audit_rate=1)
    Moderation(database).decide("a", held + later, "remove")
    # Only those that came before any allowed one
    assert [each.weight for each in decided_items(database, [""])] == [1] * 9 + [None] * 9
    Moderation(database).decide("a", fine[:3], "allow")
    assert [each.weight for each in decided_items(database, [""])] == [1] * 9 + [3] * 3 + [1] * 9


def test_moderators_with_a_backlog_get_the_sample_in_its_order_and_measure_the_truth(database):
    scores = np.linspace(0.5, 0.89, 200)[77 * np.arange(200) % 200]
    subject = Subject("", with_validation(scores), version())
    put(database, {"worse, but not sampled": 0.895})
    ids = put(database, [("text", each) for each in scores.tolist()], audit_rate=1)
    for id, score in zip(ids[:80], scores, strict=False):
        assert take(database, "a").decision_id == id
        Moderation(database).decide("a", [id], "remove" if score > 0.656 else "allow")
    before = dashboard(database, subject).audit
    assert before.precision.low < (scores > 0.656).mean() == 0.6 < before.precision.high < 0.75
    searched = [id for id, score in zip(ids[90:], scores[90:], strict=True) if score > 0.8]
    Moderation(database).decide("a", searched, "remove")
    after = dashboard(database, subject).audit
    assert (after.precision, after.decided) == (before.precision, 80 + len(searched))
    assert after.behind_since == pytest.approx(time.time(), abs=600)


def test_nothing_is_claimed_while_part_of_the_sample_is_undecided():
    scores = np.repeat([0.6, 0.1], [10, 90])
    audit = Posterior(sampled(scores, np.arange(100) < 9, scores > 0.5)).audit()
    assert (audit.precision.value, audit.recall, audit.removal_precision) == (pytest.approx(0.9), None, None)
    assert Posterior([]).audit().precision is None
    assert Posterior(sampled(scores[:5], True)).audit().recall is None


def test_an_edited_comment_holds_up_no_estimate(database):
    put(database, [(Comment("first", str(n)), 0.6) for n in range(5)], audit_rate=1)
    put(database, [(Comment("second", str(n)), 0.1) for n in range(5)])
    Moderation(database).decide("a", put(database, [("text", 0.6)] * 5, audit_rate=1), "remove")
    audit = dashboard(database, Subject("", trained("linear"), version())).audit
    assert (audit.precision.value, audit.behind_since) == (1, None)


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
        validation = Validation.of(with_validation(random.beta(1, 2, 40)))
        assert not score_drift(random.beta(1, 2, 2000).tolist(), validation).drifted
    validation = Validation.of(with_validation(random.beta(1, 2, 500)))
    assert [score_drift(random.beta(2, 1, n).tolist(), validation).drifted for n in (199, 200)] == [
        False,
        True,
    ]


def test_scores_like_a_few_validation_rows_have_no_index_to_speak_of():
    model = with_validation(np.repeat([0.05, 0.95], [12, 58]), np.arange(70) >= 12)
    drift = score_drift([0.05] * 1940 + [0.95] * 60, Validation.of(model))
    assert (drift.reference_harm, drift.stability_index) == pytest.approx((0.03, 0), abs=0.002)


def alerted(model, scores, harmful, looks=20):
    """Return the kinds of alert that any look finds, as the traffic comes in and half of it is decided."""
    kinds, validation = set(), Validation.of(model)
    decided, waiting = sampled(scores, harmful), sampled(scores, harmful, False)
    for end in np.geomspace(10, len(scores), looks).astype(int):
        audit = Posterior(decided[: end // 2] + waiting[end // 2 : end])
        drift = score_drift(scores[:end][::-1], validation)
        kinds |= dict(find_concerns("m", model, audit, drift)).keys()
    return kinds


@pytest.mark.parametrize("prevalence", [None, 0.03])
@pytest.mark.parametrize("harm", [0.4, 0.03])
@pytest.mark.parametrize("rows", [100, 3000])
def test_traffic_from_the_training_corpus_raises_no_alert_however_often_one_looks(rows, harm, prevalence):
    random = np.random.default_rng(0)
    for _ in range(6):
        model = with_validation(*corpus(random, rows, 0.4), prevalence)
        assert alerted(model, *corpus(random, 2000, harm)) == set()


@pytest.mark.parametrize("prevalence", [None, 0.03])
def test_a_real_fall_and_a_surge_raise_alerts(prevalence):
    random = np.random.default_rng(0)
    model = with_validation(*corpus(random, 1000, 0.4), prevalence)
    assert alerted(model, *corpus(random, 2000, 0.03, harmless_at=-1)) == {"drift", "precision"}
    assert alerted(model, *corpus(random, 2000, 0.9)) == {"drift"}


def test_a_worse_week_is_a_concern_and_a_calmer_one_is_not():
    random, model = np.random.default_rng(0), trained("linear")
    model = replace(model, manifest=model.manifest.model_copy(update={"training": {}}))
    before = sampled(*corpus(random, 3000, 0.3), age=10 * DAY)
    calmer, worse = (sampled(*each) for each in (corpus(random, 1000, 0.03), corpus(random, 1000, 0.3, -0.5)))
    assert dict(find_concerns("m", model, Posterior(before + calmer), NO_DRIFT)) == {}
    found = dict(find_concerns("m", model, Posterior(before + worse), NO_DRIFT))
    assert "in the last week. At that share of harm, the weeks before gave about 9" in found["precision"]


def compared(random, live, shadow, harmful, backlog=0):
    """Moderators decide what the live model holds, highest score first, and a sample of 2%."""
    ours, theirs = acted(live), acted(shadow)
    drawn = random.random(len(live)) < 0.02
    decided = drawn | ((ours == "review") & (live >= np.quantile(live[ours == "review"], backlog)))
    counted = []
    for pair in sorted(set(zip(ours.tolist(), theirs.tolist(), strict=True))):
        own = (ours == pair[0]) & (theirs == pair[1])
        counted.append(
            Counted(
                *pair, *(np.sum(each) for each in (own, own & decided & harmful, own & decided & ~harmful))
            )
        )
    sample = zip(sampled(live[drawn], harmful[drawn]), theirs[drawn].tolist(), strict=True)
    comparison = compare(counted, [each._replace(shadow_action=action) for each, action in sample], 0.95)[1]
    return comparison, harmful[theirs != "allow"].sum() - harmful[ours != "allow"].sum()


@pytest.mark.parametrize("backlog", [0, 0.7])
def test_the_shadow_that_catches_more_is_found_better_though_its_catches_are_seldom_decided(backlog):
    random, covered, verdicts = np.random.default_rng(0), 0, Counter()
    for _ in range(30):
        live, harmful = corpus(random, 30_000, 0.2)
        live = expit(logit(live) - 2 * harmful)
        shadow = expit(random.normal(np.where(harmful, 1, -2.5), 1.3))
        comparison, more_caught = compared(random, live, shadow, harmful, backlog)
        covered += comparison.more_caught.low <= more_caught <= comparison.more_caught.high
        verdicts[comparison.better] += 1
    assert (covered >= 27, verdicts) == (True, {"shadow": 30})
    assert comparison.verdict.startswith(
        "The shadow model is better (over 99% sure): the shadow would catch about"
    )
    assert compared(random, shadow, live, harmful, backlog)[0].better == "live"


def test_neither_of_two_equal_models_is_found_better_nor_one_that_holds_everything():
    random, verdicts = np.random.default_rng(0), Counter()
    for _ in range(40):
        live, harmful = corpus(random, 10_000, 0.03)
        shadow = expit(random.normal(np.where(harmful, 1, -2.5), 1.3))
        verdicts[compared(random, live, shadow, harmful)[0].better] += 1
    assert verdicts[None] >= 36
    assert compared(random, live, np.full(len(live), 0.5), harmful)[0].better == "live"
    assert "have not acted differently" in compared(random, live, live, harmful)[0].verdict


def test_the_shadows_table_is_weighted(database):
    subject, moderation = Subject("", trained("linear"), version(), "forum@2"), Moderation(database)

    def add(harm, action, comments, **options):
        ids = put(database, [("text", harm)] * comments, **options)
        add_shadow_verdicts(
            database, "forum@2", [judged(0)._replace(action=action, decision_id=id) for id in ids]
        )
        return ids

    assert dashboard(database, subject).comparison.better is None
    held, drawn, _ = add(0.6, "allow", 40), add(0.1, "review", 20, audit_rate=1), add(0.1, "review", 980)
    add(0.1, "review", 7, community="other")
    assert dashboard(database, subject).comparison.verdict == (
        "The decisions cannot tell yet which model is better: the shadow would catch between 40 fewer and "
        "1,000 more harmful comments, remove 0 more harmless ones, and send 960 more comments to people."
    )
    moderation.decide("a", held[:30] + drawn[:10], "remove")
    moderation.decide("a", held[30:] + drawn[10:], "allow")
    board = dashboard(database, subject)
    assert [(each.comments, each.removed, each.harmful.value) for each in board.shadow_pairs] == [
        (1000, 10, 500),
        (40, 30, 30),
    ]
    assert (board.comparison.better, board.comparison.more_caught.value) == ("shadow", 470)


def test_the_dashboard_counts_and_a_fall_in_precision_is_a_concern_until_it_is_over(database):
    moderation = Moderation(database)
    subject = Subject("", with_validation(np.repeat([0.05, 0.8, 0.95], [800, 100, 100])), version())
    fine, held, removed = (put(database, [("text", harm)] * 20, audit_rate=1) for harm in (0.05, 0.8, 0.95))
    moderation.decide(
        "a", put(database, [("another's", 0.95)] * 2, community="other", audit_rate=1)[:1], "allow"
    )
    moderation.decide("a", [*fine[:2], *held[:18], *removed], "remove")
    moderation.decide("a", [*fine[2:10], *held[18:]], "allow")
    board = dashboard(database, subject)
    assert (board.audit.precision.value, board.audit.recall.value) == pytest.approx((38 / 40, 38 / 42))
    right, wrong = 42 * 175 / 215, 18 * 25 / 785
    assert (board.backlog.waiting, board.validation_precision.value) == (
        10,
        pytest.approx(right / (right + wrong)),
    )
    assert [(day.allow, day.review, day.remove) for day in board.traffic] == [(20, 20, 20)]
    assert concerns(database, subject) == {}

    moderation.decide("b", removed[:15], "allow", revise=True)
    assert dashboard(database, subject).decisions.model_dump() == {
        "decided": 50,
        "removals": 20,
        "overturned": 15,
        "disputed": 15,
    }
    found = concerns(database, subject)
    assert found.keys() == {"precision", "removals"}
    assert "forum@1, 25% (95% interval" in found["removals"]

    raise_alert(database, "", version(), "removals", found["removals"])
    assert [each.holds for each in dashboard(database, subject).alerts] == [True]
    moderation.decide("b", removed[:15], "remove")
    assert [each.holds for each in dashboard(database, subject).alerts] == [False]


def age(database, table, seconds):
    with database.writing() as connection:
        connection.execute(update(table).values(time=table.c.time - seconds))


def test_an_appeal_waits_from_when_it_was_made(database):
    moderation, subject = Moderation(database), Subject("", trained("linear"), version())

    def waited():
        return dashboard(database, subject).backlog.oldest_seconds / DAY

    (id,) = put(database, {"text": 0.95})
    age(database, items, 20 * DAY)
    moderation.appeal("site", id, "first", None)
    age(database, events, 3 * DAY)
    assert waited() == pytest.approx(3, abs=0.1)
    moderation.decide("a", [id], "remove")
    moderation.undo("a", [id])
    assert waited() == pytest.approx(3, abs=0.1)
    moderation.decide("a", [id], "remove")
    moderation.appeal("site", id, "second", None)
    assert waited() == pytest.approx(0, abs=0.1)


def test_every_comment_of_the_period_is_counted_however_many_came_since(database):
    subject = Subject("", trained("linear"), version())
    for days in (20, 10, 5):
        put(database, {"text": 0.6}, audit_rate=1)
        age(database, items, days * DAY)
    put(database, {"a million comments later": 0.1}, community="other")
    with database.writing() as connection:
        connection.execute(update(items).where(items.c.community == "other").values(seq=1_000_000))
    whole, short = (dashboard(database, subject._replace(retention_days=days)) for days in (None, 7))
    assert ([day.review for day in whole.traffic], whole.scores.comments) == ([1, 1], 2)
    assert (short.days, len(short.traffic), short.audit.sampled, short.backlog.waiting) == (7, 1, 1, 3)
