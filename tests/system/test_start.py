"""From `modsift start`, through decisions in a browser, to a community's own model."""

import re

import openai
import psutil
from playwright.sync_api import expect

import pages  # noqa: F401 (it sets how long `expect` waits)
from forum import forum_posts
from services import Server, background, environment, perspective, until

ATTRIBUTES = {"TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT"}
RULES = "rules:\n  - {name: No selling, text: Do not sell things here.}\n"


def test_one_command_and_some_decisions_give_a_model_of_ones_own(browser, tmp_path):
    variables, log = environment(tmp_path), tmp_path / "first.log"
    variables.pop("MODSIFT_ENCODER")
    (tmp_path / "rules.yaml").write_text(RULES)
    command = "modsift start forum --port 0 --rules rules.yaml --workers 2"
    posts, new = forum_posts(200, {"No selling": 100}), forum_posts(5, {"No selling": 5}, seed=1)

    def verdicts():
        results = server.post("/v1/score", {"texts": list(new), "trial": True}).json()["results"]
        return [(each["action"], each.get("rule")) for each in results]

    with background(command, tmp_path, variables, log) as process:
        link = until(lambda: re.search(r"http\S+#key=(\w+)|error: .*", log.read_text()))
        server, tab = Server(log), browser.new_page()
        assert server.health()["model"] == "forum@1"
        assert ("review", "No selling") not in verdicts()
        # One author, since many who post from a few templates are a wave.
        server.post("/v1/score", {"texts": list(posts), "authors": ["a"] * len(posts)}).raise_for_status()

        tab.goto(link[0])
        expect(tab.locator("#learning")).to_contain_text("50 more decisions")
        for _ in range(50):
            expect(tab.locator("#allow")).to_be_enabled()
            text = tab.inner_text("#text")
            for key in "1r" if posts[text] else "a":
                tab.keyboard.press(key)
            expect(tab.locator("#text")).not_to_have_text(text)
        expect(tab.locator("#learning")).to_contain_text("Your own model is live", timeout=400_000)
        until(lambda: all(server.health()["model"] == "forum@2" for _ in range(4)))
        expected = [("review", rule) if rule else ("allow", None) for rule in new.values()]
        assert verdicts() == expected

        request = {
            "comment": {"text": "You are an idiot."},
            "requestedAttributes": {name: {} for name in ATTRIBUTES},
        }
        scores = perspective(server.url).comments().analyze(body=request).execute()["attributeScores"]
        assert scores.keys() == ATTRIBUTES
        assert min(scores[name]["summaryScore"]["value"] for name in ("TOXICITY", "INSULT")) > 0.8
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="any")
        rude, selling = client.moderations.create(
            input=["You are an idiot.", max(new, key=lambda text: bool(new[text]))]
        ).results
        assert rude.categories.harassment
        assert (selling.flagged, selling.categories.harassment) == (True, False)

        children = process.children(recursive=True)
        process.terminate()
        assert not psutil.wait_procs([process, *children], 60)[1]

    with background(command, tmp_path, variables, log := tmp_path / "second.log"):
        server = Server(log)
        assert verdicts() == expected
        tab.goto(f"{server.url}/review#key={link[1]}")
        expect(tab.locator("#learning")).to_contain_text("50 more decisions")
        expect(tab.locator("#learning")).to_contain_text("Your own model is live")
        assert "#key=" not in log.read_text()
