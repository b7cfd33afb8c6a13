"""The rules file, and what rules make of a model's verdicts."""

import pickle
import re
from pathlib import Path

import pytest

import modsift
from helpers import read_csv, write_rows
from modsift.batch import predict
from modsift.core.errors import ModsiftError
from modsift.rules.book import MAX_BYTES, Author, RuleBook, Rules
from test_imports import TRAINING_STACK, without

FILE = """\
version: 1
appeal: Write to the moderators.
rules:
  - name: No personal information
    finds: [email, phone]
  - name: No spam
    text: Do not post referral links or discount codes.
    words: [coinblast, 007]
    domains: [shop.example]
    author:
    action: remove
  - {name: Staff, author: {names: [sam], trust_at_least: 4}, action: allow}
  - {name: No links at first, patterns: ['https?://'], author: {age_days_below: 2}}
  - {name: Be civil, labels: [Toxicity, rudeness]}
  - {name: threat}
  - {name: Stay on topic, text: This forum is for gardening.}
"""
RUDE, STAFF = "You are an idiot.", Author("sam", 4)


@pytest.fixture(autouse=True)
def rules_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.yaml").write_text(FILE)


@pytest.fixture(scope="module")
def model():
    return modsift.load("builtin")


def outcome(model, text, author=None, book=None, **changes):
    verdicts = [each._replace(**changes) for each in model.judge([text])]
    (verdict,) = (book or RuleBook(Rules.read("rules.yaml"))).apply(
        model, [text], verdicts, author and [author]
    )
    assert verdict.scores == verdicts[0].scores
    assert verdict.model_action == (verdicts[0].action if verdict.reason == "rule" else None)
    return verdict.action, verdict.reason, verdict.rule


def test_the_file_is_read_as_written_and_survives_json_and_pickle():
    rules = Rules.read("rules.yaml")
    assert (rules.appeal, rules.rules[1].words) == ("Write to the moderators.", ["coinblast", "007"])
    assert Rules.parse(rules.model_dump(mode="json"), "stored") == rules
    assert pickle.loads(pickle.dumps(RuleBook(rules))).matching(["007", "7"]) == [rules.rules[1], None]


@pytest.mark.parametrize(
    ("text", "author", "expected"),
    [
        ("Thanks.", None, ("allow", None, None)),
        ("Try coinblast", None, ("remove", "rule", "No spam")),
        ("sam@example.com", None, ("review", "rule", "No personal information")),
        ("sam@example.com has coinblast", None, ("remove", "rule", "No spam")),
        (RUDE, None, ("review", None, "Be civil")),
        (RUDE, STAFF, ("allow", "rule", "Staff")),
        (RUDE, Author("sam", 3), ("review", None, "Be civil")),
        (RUDE, Author("sam"), ("review", None, "Be civil")),
        ("sam@example.com", STAFF, ("allow", "rule", "Staff")),
        ("Try coinblast", STAFF, ("remove", "rule", "No spam")),
        ("See https://a.example", Author(age_days=0), ("review", "rule", "No links at first")),
        ("See https://a.example", Author(age_days=2), ("allow", None, None)),
        ("See https://a.example", None, ("allow", None, None)),
        ("Thanks.", Author(age_days=0), ("allow", None, None)),
        ("> Try coinblast\n\nPlease stop.", None, ("review", "rule", "No spam")),
        ("[quote][url=//shop.example]www.a.example[/url][/quote] Why?", None, ("review", "rule", "No spam")),
        ("> Try coinblast\n\nPlease stop.", STAFF, ("allow", "rule", "Staff")),
        ("> Any tips?\n\nTry coinblast", None, ("remove", "rule", "No spam")),
        (f"> {RUDE}\n\nPlease be kind to each other.", None, ("review", "quote", "Be civil")),
    ],
)
def test_the_order_of_rules(model, text, author, expected):
    assert outcome(model, text, author) == expected


def test_only_an_allowing_rule_lifts_the_models_removal(model):
    assert outcome(model, f"{RUDE} sam@example.com", action="remove") == ("remove", None, "Be civil")
    assert outcome(model, RUDE, STAFF, action="remove") == ("allow", "rule", "Staff")


def test_a_label_names_its_rule_only_if_the_model_suspects_it(model):
    threats = RuleBook(Rules.parse({"rules": [{"name": "Threat"}]}, "test"))
    assert outcome(model, "I will kill you.", book=threats) == ("review", None, "Threat")
    assert outcome(model, RUDE, book=threats) == ("review", None, None)
    assert outcome(model, RUDE, reason="unreadable") == ("review", "unreadable", None)


def test_author_conditions_stand_alone_unless_they_narrow_labels(model):
    def book(**more):
        return RuleBook(
            Rules.parse({"rules": [{"name": "New", "author": {"trust_below": 1}, **more}]}, "test")
        )

    new, narrowed = Author(trust=0), book(labels=["insult"])
    assert outcome(model, "Thanks.", new, book()) == ("review", "rule", "New")
    assert outcome(model, "Thanks.", new, narrowed) == ("allow", None, None)
    assert [outcome(model, RUDE, each, narrowed)[2] for each in (new, STAFF)] == ["New", None]
    assert outcome(model, "Thanks.", new, book(author={})) == ("allow", None, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "rules: [{name: A, wrods: [a]}]",
            "rules.yaml: rule 'A': unknown key 'wrods'; did you mean 'words'?",
        ),
        ("rules: [{name: A}, {text: b}]", "rule 2: name: Field required"),
        ("rules: [No spam]", "rule 1 has no keys"),
        ("rules: [{name: Spam}, {name: SPAM}]", "two rules are named 'SPAM'"),
        ("rules: [{name: OK}]", "a model's own labels"),
        ("rules: [{name: a|b}]", "no '|'"),
        ("rules: [{name: A, patterns: ['(?=a)']}]", "rule 'A': patterns: '(?=a)' is not valid"),
        ("rules: [{name: A, patterns: ['spam|']}]", "matches every comment"),
        (r"rules: [{name: A, patterns: ['\pL{100}']}]", "too large"),
        (
            "rules: [{name: A, domains: [shop.example/a]}]",
            "rule 'A': domains: 'shop.example/a' is not a domain",
        ),
        ("rules: [{name: A, domains: [com]}]", "is not a domain"),
        ("rules: [{name: A, words: ['?!']}]", "has no letter"),
        ('rules: [{name: A, words: ["\\u3164"]}]', "has no letter"),
        ("rules: [{name: A, words: [coin*]}]", "no wildcard"),
        ("rules: [{name: A, words: coin}]", "words: Input should be a valid list"),
        ("rules: [{name: A, author: {trust_below: 1, trust_at_least: 1}}]", "no author is"),
        ("rules: [{name: A, author: {names: []}, words: [], action: ban}]", "'remove', 'review' or 'allow'"),
        ("rules: [{name: A, labels: [a], action: allow}]", "cannot allow"),
        ("rules: [{name: A, policy: missing}]", "rule 'A': policy: "),
        ("rules: [{name: A, policy: builtin}]", "builtin is no policy"),
        ("rules: [{name: A, words: [a], words: [b]}]", "duplicate key"),
        ("version: 2\nrules: []", "only version 1"),
        ("- name: A", "under the key `rules`"),
        ("", "has no rules"),
        ("rules: [", "not valid YAML"),
        pytest.param("[" * 5000, "not valid YAML", id="deep"),
        pytest.param("#" * (MAX_BYTES + 1), "over the limit", id="large"),
        pytest.param(f"rules: [&a {{words: [{'a,' * 600}]}}{',*a' * 99}]", "60,000 words", id="aliases"),
    ],
)
def test_a_mistake_is_named(content, message):
    Path("rules.yaml").write_text(content)
    with pytest.raises(ModsiftError, match=re.escape(message)):
        RuleBook(Rules.read("rules.yaml"))


def test_rules_wait_for_no_compiler():
    code = """
from modsift.rules.book import RuleBook, Rules
print(RuleBook(Rules.read("rules.yaml")).matching(["**c0inblast**"])[0].name)
"""
    result = without([*TRAINING_STACK, "numba", "pyarrow", "scipy", "sklearn"], code)
    assert result.stdout == "No spam\n", result.stderr


ROWS = [
    ["text", "author", "level", "rule"],
    ["Try c0inblast", "", "", "a"],
    [RUDE, "sam", "4", "b"],
    [RUDE, "kim", "4", "c"],
    ["Thanks.", "kim", "", "d"],
]
PREDICT = ["predict", "builtin", "in.csv", "--rules", "rules.yaml", "--trust", "level", "-o", "out.csv"]


def test_predict_adds_the_rule_in_one_process_or_several(cli):
    write_rows("in.csv", ROWS)
    printed = cli(*PREDICT)
    assert [(row["action"], row["reason"], row["action_rule"]) for row in read_csv("out.csv")] == [
        ("remove", "rule", "No spam"),
        ("allow", "rule", "Staff"),
        ("review", "", "Be civil"),
        ("allow", "", ""),
    ]
    assert re.findall(r"Name its column with (\S+)\.", printed) == ["--age-days"]
    cli(*PREDICT[:-1], "two.csv", "--jobs", 2)
    assert Path("two.csv").read_bytes() == Path("out.csv").read_bytes()


@pytest.mark.parametrize(("change", "resumed"), [("nothing", 4), ("author", 3), ("rules", 0)])
def test_a_job_resumes_only_with_the_same_rules_and_authors(cli, monkeypatch, change, resumed):
    monkeypatch.setattr(predict, "CHUNK_ROWS", 1)
    write_rows("in.csv", [*ROWS, ["Hello", "kim", "high", "e"]])
    assert "column 'level': 'high' is no whole number" in cli(*PREDICT, fails=True)
    write_rows("in.csv", [*ROWS[:2], [RUDE, "sam", "1" if change == "author" else "4", "b"], *ROWS[3:]])
    Path("rules.yaml").write_text(FILE.replace("coinblast", "other") if change == "rules" else FILE)
    assert re.findall(r"had scored (\d)", cli(*PREDICT)) == [str(resumed)] * bool(resumed)
    actions = [row["action"] for row in read_csv("out.csv")]
    assert (actions[0] == "remove", actions[1] == "allow") == (change != "rules", change != "author")


def test_predict_refuses_columns_that_it_cannot_use(cli):
    write_rows("in.csv", ROWS)
    assert "'nobody'" in cli(*PREDICT, "--author", "nobody", fails=True)
    assert "--rules" in cli("predict", "builtin", "in.csv", "--author", "author", "-o", "out.csv", fails=True)
    assert not Path("out.csv").exists()
