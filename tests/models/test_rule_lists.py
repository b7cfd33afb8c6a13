"""Policies that are lists of rules, and what examples teach about spelling and form."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import modsift
from helpers import RULES, read_csv, rule_posts, write_rows
from modsift.bundle.policies import policy_model
from modsift.features.settings import EncoderSettings
from modsift.migrations.policies import load_start
from modsift.models.policy.adapting import LoadedStart, adapt, save_start
from modsift.models.policy.examples import read_table
from modsift.models.policy.features import fit_idf, scales, surface
from modsift.models.policy.learner import Examples, new_learner, pooled
from modsift.models.policy.rule_list import MAX_RULES, find_rules, listed_rules
from modsift.models.policy.settings import LearnerSettings, Policy

SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PARTS = [
    ("No spam", "Do not post referral links here."),
    ("Be civil", "Argue with ideas and leave people alone."),
    ("Memes", "They belong in the weekend thread."),
    ("18+ topics need a tag", "Put the tag at the very start of your title."),
]
FORMS = [
    "{n}. {title}. {text}",
    "{n}) {title}: {text}",
    "({n}) {title} - {text}",
    "{n} - {title}\n{text}",
    "{n}\\. **{title}** {text}",
    "{n}. {title}\n   - {text}",
    "{n}. {title}\n\n   {text}",
    "1.{n} {title}. {text}",
    "#{n} {title}. {text}",
    "{n}\ufe0f\u20e3 {title}. {text}",
    "Rule {n}: {title}\n{text}",
    "Rule {n}\n{title}\n{text}",
    "**Rule {n} – {title}**\n\n{text}",
    "**Rule {n}:** {title}. {text}",
    "## {n}. {title}\n\n{text}",
    "### {title}\n{text}",
    "##{title}\n\n> {text}",
    "{title}\n-----\n{text}",
    "**{title}**\n{text}",
    "__{title}:__ {text}",
    "- {title}. {text}",
    "* [{title}](https://example.org/wiki): {text}",
    "•{title} — {text}",
    "🚫 {title}. {text}",
    "| {n} | {title} | {text} |",
    "{title}\n{text}",
    "{title}: {text}",
]
PREAMBLES = ["", "# Forum rules\n\n", "Welcome! Please read our rules before you post:\n\n"]
CLOSINGS = ["", "\n\nThanks for reading. Posts that break these rules will be removed."]


def names(text):
    return [rule.name.rstrip(".") for rule in listed_rules(text)]


@pytest.mark.parametrize("form", FORMS)
def test_a_list_is_read_alike_however_it_is_written(form):
    items = [form.format(n=n + 1, title=title, text=text) for n, (title, text) in enumerate(PARTS)]
    for text in (a + gap.join(items) + b for a in PREAMBLES for gap in ("\n", "\r\n\r\n") for b in CLOSINGS):
        assert names(text) == [title for title, _ in PARTS], text
        for rule, (_, explanation) in zip(listed_rules(text), PARTS, strict=True):
            assert rule.sentences[-1].endswith(explanation), text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.No spam\n2.Be kind", ["No spam", "Be kind"]),
        ("1. No spam 2. Be kind 3. No memes", ["No spam", "Be kind", "No memes"]),
        ("I. Spam\n1. ads\n2. links\nII. Be kind", ["Spam", "Be kind"]),
        ("1、禁止广告\n2、禁止辱骂", ["禁止广告", "禁止辱骂"]),
        ("1. General\n1.1 No spam\n1.2 Be kind\n2. Posts\n2.1 No ads", ["No spam", "Be kind", "No ads"]),
        ("**Please read the rules.**\n\n**1. Memes**\n\n**2. Be kind** - always.", ["Memes", "Be kind"]),
        ("- Notes\n- Exam answers", ["Notes", "Exam answers"]),
        ("no spam\nno links\nbe kind", ["no spam", "no links", "be kind"]),
        ("Keine Werbung\nKeine Beleidigungen", ["Keine Werbung", "Keine Beleidigungen"]),
        (f"No {'very ' * 12}long posts\nNo spam", [f"No {'very ' * 12}long posts", "No spam"]),
        ("1. Do not\npost links.\n2. Be kind", ["Do not post links", "Be kind"]),
        ("No spam.\nThis means ads.\nBe kind.", ["No spam", "Be kind"]),
        ("## Conduct\n1. Be kind\n2. No threats\n## Posts\n1. No ads", ["Be kind", "No threats", "No ads"]),
        ("**Conduct**\n- Be kind\n- No threats\n\n**Posts**\n- No ads", ["Be kind", "No threats", "No ads"]),
        ("## No spam\n1. ads\n2. links\n## Insults\n- names\n- jeers", ["No spam", "Insults"]),
        ("1. No spam\nExamples:\n- ads\n- links\n2. Be kind\nExamples:\n- jeers", ["No spam", "Be kind"]),
        ("You may not:\n- sell\n- beg\nAllowed:\n- photos\n- jokes", ["sell", "beg"]),
        ("Not allowed:\n1. ads\n2. memes\nAllowed:\n1. photos", ["ads", "memes"]),
        ("# Us\n## History\nWe bake.\n## Rules\n- ads\n- memes\n## Perks\n- cake", ["ads", "memes"]),
        ("## Welcome\nHi.\n## No ads\n## Be kind\n## Appeals\nWrite to us.", ["No ads", "Be kind"]),
        ("- No ads\n- Follow the site's rules\n- Spam", ["No ads", "Follow the site's rules", "Spam"]),
        ("- No ads\n- Other rules apply too", ["No ads", "Other rules apply too"]),
        ("Never sell pets. Don't hesitate to ask.\n\n1. Ads\n2. Memes", ["Ads", "Memes", "Never sell pets"]),
        ("| # | Rule |\n|---|---|\n| 1 | No ads |\n| 2 | Be kind |", ["No ads", "Be kind"]),
        ("1. Spam: no ads\n2. Spam: no links", ["Spam", "Spam: no links"]),
        ("Regras:\nRegra 1 - Sem spam\nRegra 2 - Seja gentil", ["Sem spam", "Seja gentil"]),
        ("No spam. Do not post ads. Do not post links.", []),
        ("No spam.\n\nWe remove ads and links.", []),
        ("No spam. This includes:\n- ads\n- links", []),
        ("# No spam\nDo not post ads.\nDo not post links.", []),
        ("We are a shop.\n\nWe ship on Mondays.\n\nPrices vary.\n\nDo not resell.", []),
        ("\n".join(f"- No topic {n}" for n in range(MAX_RULES + 1)), []),
    ],
)
def test_what_is_a_rule_and_what_is_not(text, expected):
    assert names(text) == expected


def test_a_rule_leaves_out_what_it_allows_and_long_terms_keep_what_forbids():
    first, _ = listed_rules("1. No ads. Reviews are fine. Coupons are not allowed.\n2. Be kind")
    assert first.sentences == ["No ads.", "Coupons are not allowed."]
    prose = " ".join(f"We bill in month {n}." for n in range(110))
    rules = listed_rules(f"1. Payment\n{prose}\n2. Ads\nDo not sell.\n3. Tone\n{prose} Never jeer.")
    assert [(each.number, each.sentences) for each in rules] == [
        ("2", ["Ads", "Do not sell."]),
        ("3", ["Tone", "Never jeer."]),
    ]


PIECES = [
    "\n",
    "\n\n",
    "  ",
    "1. ",
    "2) ",
    "- ",
    "## ",
    "**",
    "|",
    "---",
    ":",
    ".",
    "Rule 3",
    "No ads",
    "rules",
]


@settings(SEEDED, max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, "\n- Be kind", "\n4. ", "😀", "Allowed", "é"]), max_size=40).map(
        "".join
    )
)
def test_any_text_gives_no_list_or_rules_that_can_be_told_apart(text):
    rules = listed_rules(text)
    assert len(rules) != 1
    assert len({rule.name for rule in rules}) == len(rules)
    assert all(rule.name and rule.sentences for rule in rules)


@pytest.mark.parametrize(
    ("cell", "places"),
    [
        ("0", [0]),
        ("Rule 5", [2]),
        ("r2", [1]),
        ("#2", [1]),
        ("5.0", [2]),
        ("no ads, ever", [1]),
        ("2. No ads, ever", [1]),
        ("5, 0", [0, 2]),
        ("Memes|2", [1, 2]),
        ("1", []),
        ("2, 7", []),
        ("ads", []),
    ],
)
def test_an_example_gives_its_rule_by_name_or_by_the_written_number(cell, places):
    assert find_rules(cell, listed_rules("0. Be kind\n2. No ads, ever.\n5. Memes")) == places


@SEEDED
@given(st.lists(st.text(st.characters(), max_size=30), min_size=1, max_size=5))
def test_a_texts_surface_is_finite_and_its_own(texts):
    together = surface(texts, idf := fit_idf(texts[:2]))
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together, np.vstack([surface([text], idf) for text in texts]))


def test_each_rules_regression_is_scikit_learns():
    torch.manual_seed(0)
    learner, rules = new_learner(LearnerSettings(), torch.randn(9, 8)), list(torch.randn(2, 1, 1, 8))
    texts, labels = ["A", "BB!", "cab", "DAD", "a bad", "b", "cab?", "dab"], (torch.arange(8) < 4).float()
    posts, more = torch.randn(8, 1, 8), torch.from_numpy(surface(texts, fit_idf(texts)))
    broken = torch.tensor([[1.0, 0], [1, 0], [0, 1], [1, 1]] + [[0, 0]] * 4)
    state = learner.adapt_rules(rules, Examples(posts, labels, more, broken))
    scale = np.concatenate([np.ones(8), scales(more.numpy(), labels.numpy())])
    peer = Ridge().fit(np.hstack([pooled(posts), more]) * scale, (broken + labels[:, None] - 1).numpy())
    np.testing.assert_allclose(state["weights"].detach(), (peer.coef_ * scale).T, atol=1e-5)


LIST = """Our rules:

1. **Insults** Never say idiot, fool or clown.
2. **Offers** No discount or coupon offers.
3. **Pets** No cat, dog or hamster."""
TEXTS = ["idiot fool clown today", "a coupon discount", "cat dog hamster today", "a new photo today"]


@pytest.fixture(scope="module")
def start(encoder):
    return LoadedStart.untrained(EncoderSettings(name=str(encoder)))


def model_of(start, text, examples=None, broken=None):
    return policy_model(adapt("forum", text, examples or {}, start, Policy(policy=""), broken))


@pytest.mark.parametrize("network", ["ridge", "sbert"])
def test_the_broken_rule_is_named_and_has_the_policys_score(start, network):
    chosen = LearnerSettings(network=network)
    manifest = start.manifest.model_copy(update={"learner": chosen})
    model = model_of(
        LoadedStart(manifest, start.embedder, new_learner(chosen, start.learner.background)), LIST
    )
    texts = [*TEXTS, "A new photo today. " * 40 + TEXTS[1], f"> {TEXTS[0]}\n\nthat photo", ""]
    scores = model.rule_scores(texts)
    table = np.column_stack(list(scores.values()))
    assert model.match(texts)[:3] == list(scores) == ["Insults", "Offers", "Pets"]
    assert model.match(texts)[:5] == [list(scores)[k] for k in table[:5].argmax(axis=1)]
    np.testing.assert_allclose(table.max(axis=1), model.predict_proba(texts)[:, 1], atol=1e-9)
    assert [each.shape for each in model.rule_scores([]).values()] == [(0,)] * 3


def test_more_rules_do_not_dilute_the_broken_one(start):
    others = "".join(f"\n{n}. No topic number {n}." for n in range(4, 40))
    short, long = (model_of(start, text) for text in (LIST, LIST + others))
    assert short.predict(TEXTS) == ["flagged"] * 3 + ["ok"]
    # A longer list has more chances to match a harmless post, so all its scores are lowered alike.
    few, many = (logit(each.predict_proba(TEXTS)[:, 1]) for each in (short, long))
    np.testing.assert_allclose(many[:3] - few[:3], many[0] - few[0], atol=1e-4)
    assert many[:3].min() > many[3]
    assert long.match(TEXTS[:3]) == short.match(TEXTS[:3])


def test_examples_teach_which_rule_is_which(start):
    flagged = {name: [text for text, _ in rule_posts(name, 40, 0)[1::2]] for name in RULES}
    examples = dict.fromkeys(["the bus today", "a new photo", "this old game", "very long post"], False)
    for order in ([0, 1, 2], [2, 0, 1]):
        broken = {text: [k] for k, texts in zip(order, flagged.values(), strict=True) for text in texts[:8]}
        model = model_of(start, "1. Qa\n2. Qb\n3. Qc", examples | dict.fromkeys(broken, True), broken)
        for k, texts in zip(order, flagged.values(), strict=True):
            assert model.match(texts[8:]).count(["Qa", "Qb", "Qc"][k]) >= 10


def shouted(seed):
    return {
        text.upper() if n % 2 else text: n % 2 == 1
        for n, (text, _) in enumerate(rule_posts("pets", 64, seed)[::2])
    }


def spelled(seed):
    rows = enumerate(rule_posts("pets", 64, seed)[::2])
    return {f"{text} {['quokka', 'zither'][n % 2]}{'sy'[seed % 2]}": n % 2 == 1 for n, (text, _) in rows}


@pytest.mark.parametrize("posts", [shouted, spelled])
def test_examples_teach_what_the_encoder_cannot_see_unless_the_start_is_of_format_1(start, posts, tmp_path):
    def stored(version):
        (tmp_path / str(version)).mkdir()
        manifest = start.manifest.model_copy(update={"format_version": version})
        save_start(tmp_path / str(version), manifest, start.learner)
        return load_start(tmp_path / str(version))

    old, unseen = stored(1), posts(1)
    model_of(stored(2), "No noise.", posts(0)).save(tmp_path / "model")
    model = modsift.load(tmp_path / "model")
    now, before = (each.predict_proba(list(unseen)) for each in (model, model_of(old, "No noise.", posts(0))))
    assert roc_auc_score(list(unseen.values()), now[:, 1]) > 0.9
    assert roc_auc_score(list(unseen.values()), before[:, 1]) < 0.75
    np.testing.assert_allclose(np.vstack([model.predict_proba([text]) for text in unseen]), now, atol=1e-5)


def test_a_long_post_of_short_sentences_is_no_short_post(start):
    posts = [text for text, _ in rule_posts("pets", 80, 0)[::2]]
    examples = {" ".join(text.split()[:2]): True for text in posts[:12]}
    examples |= {". ".join(posts[k : k + 4]): False for k in range(12, 24)}
    model = model_of(start, "1. Make an effort\n2. No coupon", examples)
    texts = ["old soup", ". ".join(" ".join(text.split()[:2]) for text in posts * 2)]
    assert model.predict(texts) == ["flagged", "ok"]
    assert max(each[1] for each in model.rule_scores(texts).values()) < 0.5


def test_a_window_has_the_form_of_its_post(start):
    classifier = model_of(start, "No noise.", shouted(0)).classifier
    quiet, loud = classifier.predict_windows(
        ["the bus"] * 2, ["the bus. a new photo", "the bus. A NEW PHOTO"]
    )
    assert loud[1] > quiet[1] + 0.1


@pytest.mark.usefixtures("workspace")
def test_from_a_list_and_its_examples_to_named_rules(cli, encoder):
    Path("rules.md").write_text(LIST)
    Path("pets.txt").write_text(RULES["pets"][0])
    rows = [["a fool", "flagged", "1"], ["coupon", "flagged", "offers"], ["a dog", "flagged", "N/A"]]
    write_rows("e.csv", [["text", "label", "why"], *rows, ["the\nbus", "ok", "approved"], ["soup", "ok", ""]])
    cli(
        "policy",
        "add",
        "forum",
        "--policy",
        "rules.md",
        "--examples",
        "e.csv",
        "--rule",
        "why",
        "--encoder",
        encoder,
    )
    table = read_table(Policy(policy="rules.md", examples="e.csv", rule="why"))
    assert (table.broken, table.breaks["the\nbus"]) == ({"a fool": [0], "coupon": [1]}, False)
    assert "a list of 3 rules:\n  1. Insults\n  2. Offers\n  3. Pets\n" in cli("stage", "adapt", "forum")
    cli(
        "predict", "models/policies/forum", write_rows("in.csv", [["text"], *zip(TEXTS[:3])]), "-o", "out.csv"
    )
    assert [row["policy_sentence"] for row in read_csv("out.csv")] == ["Insults", "Offers", "Pets"]

    cli("policy", "add", "pets", "--policy", "pets.txt", "--encoder", encoder)
    cli("stage", "adapt", "pets")
    cli("policy", "combine", "-o", "both")
    forum, both = modsift.load("models/policies/forum"), modsift.load("both").rule_scores(TEXTS)
    assert list(both) == ["forum: Insults", "forum: Offers", "forum: Pets", "pets"]
    np.testing.assert_allclose(both["forum: Offers"], forum.rule_scores(TEXTS)["Offers"], atol=1e-6)
    assert "Offers**\n>   - " in forum.card


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("text", "examples", "message"),
    [
        (LIST, "text,label,why\na,1,1\nb,1,Ofers\n", "line 3: 'Ofers' is no rule of the policy"),
        (LIST, "text,label,why\na,1,4\n", "(1, 2, 3)"),
        (LIST, "text,label\na,1\n", "'why'"),
        (LIST, "", "--examples"),
        ("No spam.", "text,label,why\na,1,1\n", "is not a list"),
    ],
    ids=range(5),
)
def test_a_rule_that_cannot_be_found_is_refused(cli, text, examples, message):
    Path("p.txt").write_text(text)
    Path("e.csv").write_text(examples)
    options = ["--rule", "why", *["--examples", "e.csv"] * bool(examples)]
    assert message in cli("policy", "add", "p", "--policy", "p.txt", *options, fails=True)
