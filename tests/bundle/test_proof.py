"""Removal is earned: by a bound that holds, on the community's own labels, at the real share of harm."""

import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest, norm

import modsift
from helpers import ROOT, SPACES, toy
from modsift.api.calibrating import calibrated
from modsift.api.training import fit_table
from modsift.bundle.band import prove
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.thresholds import Measured, choose_thresholds
from modsift.data.catalog.corpora import CORPORA
from modsift.data.decided import Decided, audited_share, foreign_labels, standing
from modsift.data.ingest import build_table
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.queue.records import Version

STORED = ROOT / "tests/stored/format-4"


def streak(right, wrong=0):
    """Prove on `right` and then `wrong` sure rows, beside harmless ones that cannot be removed."""
    scores = np.append(np.linspace(0.999, 0.99, right + wrong), np.zeros(100))
    return prove(scores, scores, np.arange(len(scores)) < right, np.ones(len(scores)), 0.95)


def test_59_right_of_59_prove_95_percent_and_58_do_not():
    assert streak(59)[0] == pytest.approx(0.99)
    threshold, proof = streak(58)
    assert (threshold, proof.streak_needed) == (None, 59)
    assert "58 of the 58 surest" in proof.describe() and "about 170 held-out labels" in proof.describe()


def test_the_bound_is_clopper_and_pearsons():
    proof = streak(300, 3)[1]
    assert (proof.right, proof.removed) == (300, 303)
    assert proof.bound == pytest.approx(binomtest(300, 303, alternative="greater").proportion_ci().low)


def test_a_model_that_is_not_precise_is_told_that_more_labels_are_not_enough():
    assert "only 80 of the 100 surest" in (said := streak(80, 20)[1].describe()) and "better model" in said


def gaussian(rows, export, prevalence, separation, seed, **given):
    """Return the rule for true probabilities of two normal classes, and its removals' exact precision."""
    random = np.random.default_rng(seed)
    harmful = random.random(rows) < export
    prior = logit(prevalence or export)
    harm = expit(prior + separation * (random.normal(size=rows) + separation * (harmful - 0.5)))
    y_true = np.column_stack([~harmful, harmful])
    rule = DecisionRule(SPACES["binary"], DecisionSettings(prevalence=prevalence), **given)
    rule = choose_thresholds(rule, Measured(np.column_stack([1 - harm, harm]), y_true, np.ones_like(y_true)))[
        0
    ]
    if not rule.band.removes:
        return rule, None
    cut, share = (logit(rule.band.remove[0]) - prior) / separation, rule.proof.share
    right, wrong = share * norm.sf(cut - separation / 2), (1 - share) * norm.sf(cut + separation / 2)
    return rule, right / (right + wrong)


@pytest.mark.parametrize(
    ("rows", "export", "prevalence", "separation"),
    [(600, 0.5, 0.5, 2.6), (3000, 0.3, 0.3, 2.2), (3000, 0.5, 0.15, 3), (12_000, 0.5, None, 4.5)],
)
def test_at_most_one_run_in_twenty_misses_the_aim_and_most_remove(rows, export, prevalence, separation):
    found = [gaussian(rows, export, prevalence, separation, seed)[1] for seed in range(100)]
    precisions = np.array([each for each in found if each])
    assert len(precisions) > 50 and (precisions < 0.95).sum() <= 5


def test_a_balanced_export_earns_no_removal_on_rare_harm_and_says_what_would():
    assert gaussian(1000, 0.5, 0.5, 4, 0)[0].band.removes
    for prevalence in (None, 0.03):
        rule = gaussian(1000, 0.5, prevalence, 4, 0)[0]
        assert not rule.band.removes and rule.proof.share == pytest.approx(0.03)
        assert "at 3% harm is not proven" in rule.describe_removals() and rule.proof.rows_needed > 3000


@pytest.mark.parametrize(("prevalence", "audited", "removes"), [(None, 0.4, True), (0.4, 0.02, False)])
def test_the_audit_samples_share_outranks_the_others(prevalence, audited, removes):
    rule = gaussian(1000, 0.5, prevalence, 4, 0, audited_share=audited)[0]
    assert (rule.band.removes, rule.proof.share) == (removes, pytest.approx(audited))


def test_the_audit_sample_gives_a_share_once_it_has_enough_harm():
    def decided(count, harmful, weight):
        return [Decided("", "", None, None, "", harmful, None, [], weight, False)] * count

    others = [*decided(90, False, 30), *decided(500, True, None)]
    assert audited_share(standing([*others, *decided(29, True, 10)], [])) is None
    assert audited_share(standing([*others, *decided(30, True, 10)], [])) == pytest.approx(0.1)


def rows_for(space, count, copies=1):
    texts, y_true = toy("binary", count, 0)
    for line, (text, rude) in enumerate(zip(texts * copies, [*y_true[:, 1]] * copies, strict=True)):
        harm = space.labels if rude else []
        yield Row(line, f"{text} n{line % count}", [space.labels[int(rude)]] if space.exclusive else harm)


def trained_on(settings, space, count=3000, copies=1):
    table = build_table("d", settings, rows_for(space, count, copies))[0]
    return fit_table(table, "linear", {"c": [10]}, "en")


def test_the_general_model_never_removes_however_well_it_scores_its_corpora():
    trained = trained_on(IngestSettings(catalog="general"), CORPORA["general"].space)
    aims = DecisionSettings(prevalence=0.3)
    model = calibrated(trained, aims)
    assert model.actions(["idiot fool", "the soup"]) == ["review", "allow"]
    assert "a proof on a community's own labels" in model.card
    as_own = replace(trained, provenance=trained.provenance.model_copy(update={"about": {}}))
    assert calibrated(as_own, aims).actions(["idiot fool"]) == ["remove"]


def test_a_label_that_only_a_corpus_taught_is_foreign(monkeypatch):
    monkeypatch.setattr("modsift.data.mixing.corpus_rows", lambda *_: [])
    settings = IngestSettings(catalog="olid", mix={"sms-spam": "spam"})
    assert foreign_labels(build_table("d", settings, rows_for(SPACES["binary"], 50))[0].about) == ["spam"]


def test_copies_of_a_text_are_one_piece_of_evidence():
    settings, aims = IngestSettings(catalog="olid"), DecisionSettings(prevalence=0.3)
    assert calibrated(trained_on(settings, SPACES["binary"]), aims).rule.band.removes
    assert not calibrated(trained_on(settings, SPACES["binary"], 300, 10), aims).rule.band.removes


def stored_with(tmp_path, **changes):
    folder = shutil.copytree(STORED / "linear", tmp_path / "m")
    manifest = json.loads((folder / "bundle.json").read_text())
    manifest["band"] = {"review": [0.7], "remove": [0.9]}
    manifest["training"] |= changes
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return modsift.load(folder)


def test_a_stored_bundle_holds_what_it_removed_and_keeps_its_scores(tmp_path):
    texts = ["you idiot fool", "> you idiot fool\n\nthe soup", "the soup"]
    stored_with(tmp_path).save(tmp_path / "again")
    for model in (modsift.load(tmp_path / "m"), modsift.load(tmp_path / "again")):
        assert model.actions(texts) == ["review", "review", "allow"]
        assert model.predict_proba(texts)[1, 1] == pytest.approx(0.899)  # just under its old removals
        assert model.rule.band.review == [model.rule.thresholds["flagged"]]  # its budget allowed the flagged


def test_the_queue_tells_a_stored_bundles_new_band_from_the_one_that_it_has_recorded(tmp_path):
    today = Version.of(stored_with(tmp_path), "forum@1", "digest")
    recorded = Version(**today.model_dump() | {"band": {"review": [0.7], "remove": [0.9]}})
    assert recorded.key == hashlib.blake2b(b"forum@1 digest", digest_size=8).hexdigest() != today.key


def test_a_stored_bundles_thresholds_that_were_set_by_hand_stay(tmp_path):
    band = stored_with(tmp_path, manual_thresholds={"review": 0.7, "remove": 0.9}).rule.band
    assert (band.review, band.remove) == ([0.7], [0.9])
    assert not stored_with(tmp_path / "other", manual_thresholds={"flag": 0.5}).rule.band.removes


def test_where_every_comment_above_a_score_was_decided_59_right_of_59_are_a_proof():
    def proven(top, with_an_audited_one=False):
        scores = np.append(np.linspace(0.99, 0.98, top), np.zeros(110))
        harmful = np.arange(len(scores)) < top + 10
        sampling = np.where(scores > 0, 1.0, 50)
        sampling[0] = 50 if with_an_audited_one else 1
        return prove(scores, scores, harmful, sampling, 0.95, sampling)[0] is not None

    assert (proven(59), proven(58), proven(59, with_an_audited_one=True)) == (True, False, False)
