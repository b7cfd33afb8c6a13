"""Policies as rules: the three ways to state several, and rules that name a topic."""

from pathlib import Path

import pytest

import modsift
from helpers import RULES, read_csv, rule_posts, write_rows
from modsift.bundle.policies import combine_policies, policy_model
from modsift.features.settings import EncoderSettings
from modsift.models.policy.adapting import LoadedStart, adapt
from modsift.models.policy.rule_list import Wording
from modsift.models.policy.settings import Policy
from modsift.rules.book import Author, RuleBook, Rules
from modsift.workspace.policies import read_material

pytestmark = pytest.mark.usefixtures("workspace")

SAID = {"insults": "Never say idiot, fool or clown.", "pets": "No cat, dog or hamster."}
TEXTS = ["idiot fool clown today", "cat dog hamster today", "a new photo today"]
NAMED = [("review", "insults"), ("review", "pets"), ("allow", None)]


@pytest.fixture(scope="module")
def policies(encoder, tmp_path_factory):
    """Return the folder of a policy for each rule, of both combined, and of both as a list."""
    start, folder = (
        LoadedStart.untrained(EncoderSettings(name=str(encoder))),
        tmp_path_factory.mktemp("policies"),
    )
    texts = SAID | {"listed": "\n".join(f"- **{name}.** {text}" for name, text in SAID.items())}
    made = {
        name: policy_model(adapt(name, text, {}, start, Policy(policy=""))) for name, text in texts.items()
    }
    made["combined"] = combine_policies([made[name] for name in SAID])
    for name, model in made.items():
        model.save(folder / name)
    return folder


def book(*rules):
    return RuleBook(Rules.parse({"rules": list(rules)}, "test"))


def named(book, model, authors=None, allowed=False):
    verdicts = [each._replace(action="allow") if allowed else each for each in model.judge(TEXTS)]
    return [(each.action, each.rule) for each in book.apply(model, TEXTS, verdicts, authors)]


@pytest.mark.parametrize("way", ["listed", "combined"])
def test_a_policy_names_the_same_rule_as_the_model_or_within_a_rule(policies, way):
    model, builtin = modsift.load(policies / way), modsift.load("builtin")
    assert named(RuleBook(), model) == NAMED
    assert named(book({"name": "Be civil", "labels": ["Insults"]}), model)[0] == ("review", "Be civil")
    shared = book(*({"name": name, "policy": str(policies / way)} for name in SAID))
    assert named(shared, builtin, allowed=True) == NAMED
    assert not shared.is_light


def test_a_rules_policy_holds_and_never_removes(policies, cli):
    rule = {"name": "No animals", "policy": str(policies / "pets"), "action": "remove"}
    builtin, held = modsift.load("builtin"), ("review", "No animals")
    assert named(book(rule), builtin, allowed=True) == [("allow", None), held, ("allow", None)]
    for_new = book(rule | {"author": {"trust_below": 1}})
    assert [named(for_new, builtin, [Author(trust=k)] * 3, True)[1] for k in (0, 1)] == [
        held,
        ("allow", None),
    ]

    Path("rules.yaml").write_text(f"rules: [{rule}]")
    write_rows("in.csv", [["text"], [TEXTS[1]]])
    cli("predict", "builtin", "in.csv", "--rules", "rules.yaml", "--jobs", 2, "-o", "out.csv")
    assert [(row["action"], row["rule"]) for row in read_csv("out.csv")] == [held]


def test_a_rules_file_makes_a_policy_without_the_rules_that_it_cannot_judge(cli, encoder):
    rules = [
        {"name": "Stay on topic", "text": "This forum is for photos."},
        {"name": "Staff", "author": {"names": ["sam"]}, "action": "allow"},
        *({"name": name, "text": text} for name, text in SAID.items()),
    ]
    Path("rules.yaml").write_text(f"rules: {rules}")
    printed = cli("policy", "add", "forum", "--policy", "rules.yaml", "--encoder", encoder)
    assert "Rules of the policy: 2\n  3. insults\n  4. pets\nLeft out" in printed
    assert "must be about: 1. Stay on topic" in cli("stage", "adapt", "forum")
    cli(
        "predict",
        "models/policies/forum",
        write_rows("in.csv", [["text"], *zip(TEXTS)]),
        "--band",
        "-o",
        "o.csv",
    )
    assert [(row["action"], row["rule"] or None) for row in read_csv("o.csv")] == NAMED


def test_examples_follow_their_rules_when_one_is_left_out():
    Path("rules.md").write_text("1. Posts must be about gardening.\n2. No spam.\n3. No insults.")
    rows = [
        ["my car", "flagged", "1"],
        ["a fool", "flagged", "3"],
        ["car sale", "flagged", "1, 2"],
        ["soil", "ok", ""],
    ]
    write_rows("e.csv", [["text", "label", "why"], *rows])
    wording, table, _ = read_material(Policy(policy="rules.md", examples="e.csv", rule="why"))
    assert [each.title for each in wording.listed] == ["2. No spam.", "3. No insults."]
    assert (list(table.breaks), table.broken) == (
        ["a fool", "car sale", "soil"],
        {"a fool": [1], "car sale": [0]},
    )


@pytest.mark.parametrize(("examples", "is_refused"), [(0, True), (14, True), (16, False)])
def test_a_topic_alone_needs_examples(cli, encoder, examples, is_refused):
    Path("topic.txt").write_text("Posts must be about photos.")
    write_rows("e.csv", [["text", "label"], *rule_posts("pets", examples, 0)])
    words = ["policy", "add", "topic", "--policy", "topic.txt", "--encoder", encoder]
    printed = cli(*words, *["--examples", "e.csv"] * bool(examples), fails=is_refused)
    assert ("would flag those that keep to the topic" in printed) == is_refused
    assert ("policy topic" in cli("policy", "list")) != is_refused


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Posts must be about gardening", []),
        ("Stay on topic: this forum is for gardening.", []),
        ("Stay on topic. Post your plants. Other posts will be removed.", []),
        ("Relevance. All submissions must directly relate to gardening.", []),
        ("No off-topic posts. We talk about gardening here.", []),
        ("Do not post anything that isn't about gardening.", []),
        ("Keep it gardening-related.", []),
        ("Gardening only, please.", []),
        ("This is a gardening community.", []),
        ("As postagens devem ser sobre jardinagem.", []),
        ("This forum is for gardening. No politics.", ["No politics."]),
        ("Be civil. This is a place for gardeners.", ["Be civil."]),
    ],
)
def test_what_names_a_topic_is_left_out(text, kept):
    assert Wording.of(text).without_topics().sentences == kept


@pytest.mark.parametrize(
    "text",
    [
        *(text for text, _ in RULES.values()),
        "No posts about politics.",
        "Do not talk about other members.",
        "No link-only posts.",
        "No drug-related content.",
        "Do not post insults, threats or anything else that is abusive.",
        "Comments must not be about religion.",
        "Posts should never relate to piracy.",
        "No spam or irrelevant links.",
        "No spam or off-topic posts.",
        "No advertising on this site.",
    ],
)
def test_a_prohibition_is_no_topic(text):
    assert Wording.of(text).without_topics() == Wording.of(text)
