"""From live traffic to a better live model, with DVC, Prefect, the server and a browser."""

import json
import re

from playwright.sync_api import expect

from helpers import ADD_OPTIONS, FIRST, NEW_EXPORT, OLD_EXPORT, PROBE, SECOND, write_rows
from pages import search
from services import Server, background, environment, run, serving, until

QUEUE = "sqlite:///queue.db"


def test_decisions_in_the_browser_change_the_served_score(browser, workspace):
    def modsift(command):
        return run(f"modsift {command}", workspace, environment(workspace.parent))

    def probe():
        reply = server.post("/v1/score", {"texts": PROBE, "trial": True}).json()
        return reply["model"], [each["prediction"] for each in reply["results"]]

    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    write_rows("later.csv", [["text", "label"], *NEW_EXPORT[-20:]])
    key = modsift(f"account add one --queue {QUEUE}").strip()
    modsift(f"dataset add d d.csv {' '.join(ADD_OPTIONS)} --from-queue {QUEUE}")
    modsift("retrain")
    modsift("check add later later.csv --positive rude --model d@live")

    with serving("d@live", workspace, f"--queue {QUEUE} --audit-rate 50%") as server:
        assert probe() == ("d@1", FIRST)
        # The new insults pass as harmless. Only what people decide can teach them.
        traffic = {
            f"{text} > fool" if n % 2 else text: label for n, (text, label) in enumerate(NEW_EXPORT[:300])
        }
        ids = [
            each["decision_id"]
            for each in server.post("/v1/score", {"texts": list(traffic)}).json()["results"]
        ]
        site = {"Authorization": f"Bearer {key}"}
        for id, text in list(zip(ids, traffic, strict=True))[::2][:60]:
            server.post(f"/v1/decisions/{id}/appeal", {"text": text, "reason": "Reported."}, headers=site)

        tab = browser.new_page()
        tab.goto(f"{server.url}/review#key={key}")
        expect(tab.locator("#allow")).to_be_enabled()
        for _ in range(10):
            text = tab.inner_text("#text")
            tab.keyboard.press("r" if re.search("dolt|twit|fool", text) else "a")
            expect(tab.locator("#text")).not_to_have_text(text)
            expect(tab.locator("#allow")).to_be_enabled()
        tab.keyboard.press("/")
        for words, button in [("dolt", "Remove"), ("twit", "Remove"), ("fool", "Remove"), ("zebra", "Allow")]:
            search(tab, words)
            expect(tab.locator("#count")).to_contain_text("found")
            while shown := tab.locator("#found li").count():
                tab.get_by_label("Select all that are shown").check()
                with tab.expect_response("**/items?*"):
                    tab.locator("#actions").get_by_role("button", name=button).click()
                    if shown > 1:
                        tab.get_by_role("dialog").get_by_role("button", name=f"{button} {shown}").click()
                expect(tab.locator("#count")).to_contain_text("found")
        tab.get_by_role("link", name="Dashboard").click()
        expect(tab.locator(".tiles div", has_text="Recall")).to_contain_text(re.compile(r"\d+%of harmful"))

        modsift("retrain")
        until(lambda: server.health()["model"] == "d@2", 60)
        assert probe() == ("d@2", SECOND)

    (check,) = workspace.glob("reports/_checks/*.json")
    before = json.loads(check.read_text())
    assert "d@live is d@2" in modsift("run")
    assert json.loads(check.read_text()) != before
    assert "The model's version is d@2." in modsift("predict d@live later.csv -o out.csv --version-column")
    assert (workspace / "out.csv").read_text().count(",d@2\n") == 20


def test_the_demo_has_comments_to_decide_and_can_be_started_again(browser, tmp_path):
    waiting = []
    for start in range(2):
        log = tmp_path / f"{start}.log"
        with background("modsift demo --port 0", tmp_path, environment(tmp_path), log):
            link = until(lambda log=log: re.search(r"http\S+#key=\w+|error: .*", log.read_text()))[0]
            assert Server(log).health()["model"] == "demo@1"
            (tab := browser.new_page()).goto(link)
            expect(tab.locator("#text")).to_be_visible()
            waiting.append(int(tab.inner_text("#count").split()[0]))
            tab.keyboard.press("r")
            expect(tab.get_by_role("status")).to_have_text("Removed.")
    assert waiting[0] == waiting[1] + 1 > 10
