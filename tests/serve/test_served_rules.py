"""`modsift serve --rules`, with no queue, on each protocol."""

import openai
import pytest

from helpers import trained
from services import perspective, serving

RULES = """
rules:
  - {name: No spam, words: [coinblast], domains: [shop.example], action: remove}
  - {name: New accounts, author: {age_days_below: 1}}
  - {name: Staff, author: {trust_at_least: 4}, action: allow}
  - {name: Be civil, labels: [flagged]}
"""
SPAM = "this c0inblast game today"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    trained("linear").save(folder / "m")
    (folder / "rules.yaml").write_text(RULES)
    with serving("m", folder, "--rules rules.yaml --general builtin") as running:
        yield running


@pytest.mark.parametrize("trial", [False, True])
def test_a_result_has_the_action_the_reason_and_the_rule(server, trial):
    body = {
        "texts": [SPAM, "the new game", "the new game", "you idiot fool", "you idiot fool"],
        "account_age_days": [None, 0.5, 30, None, None],
        "trust": [4, None, None, 4, 1],
        "trial": trial,
    }
    results = server.post("/v1/score", body).json()["results"]
    assert [(each["action"], each.get("reason"), each.get("rule")) for each in results] == [
        ("remove", "rule", "No spam"),
        ("review", "rule", "New accounts"),
        ("allow", None, None),
        ("allow", "rule", "Staff"),
        ("review", None, "Be civil"),
    ]
    assert "1 values of 'trust'" in server.post("/v1/score", body | {"trust": [1]}).text


def test_openais_client_sees_a_rule_as_flagged_and_the_general_models_categories(server):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="any")
    spam, fine, rude = client.moderations.create(input=[SPAM, "the new game", "You are an idiot."]).results
    assert (spam.flagged, spam.rule, fine.flagged) == (True, "No spam", False)
    assert rude.category_scores.harassment > 0.5 > fine.category_scores.harassment > 0


def test_perspectives_reply_names_the_rule_that_a_link_in_html_breaks(server):
    comment = {"text": 'the <a href="https://www.shop.example/a">game</a>', "type": "HTML"}
    with perspective(server.url) as client:
        reply = client.comments().analyze(body={"comment": comment, "requestedAttributes": {"TOXICITY": {}}})
        assert reply.execute()["modsift"] == {"rule": "No spam", "action": "remove", "reason": "rule"}
