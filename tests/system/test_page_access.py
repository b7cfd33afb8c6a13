"""What a real browser can do to a server, with a key and with none."""

from playwright.sync_api import expect
from sqlalchemy import select

from helpers import trained
from modsift.queue.store.schema import items
from services import serving

POST = """async ([url, body]) => {
  await fetch(url, {method: "POST", mode: "no-cors", body: JSON.stringify(body)});
}"""


def test_the_try_page_names_the_model_once_it_has_the_key(browser, tmp_path):
    trained("linear").save(tmp_path / "m")
    with serving("m", tmp_path, "--api-key open-sesame") as server:
        tab = browser.new_page()
        tab.goto(server.url)
        expect(tab.locator("#model")).to_contain_text("once you enter the API key")
        tab.get_by_label("API key").fill("open-sesame")
        tab.get_by_label("Comment").focus()
        expect(tab.locator("#model")).to_have_text(server.health()["model"])


def test_a_page_of_another_origin_stores_nothing(browser, database, tmp_path):
    trained("linear").save(tmp_path / "m")
    with serving("m", tmp_path, f"--queue {database.url}") as server:
        tab = browser.new_page()
        for text, page in (("foreign", server.url.replace("127.0.0.1", "localhost")), ("own", server.url)):
            tab.goto(f"{page}/health")
            tab.evaluate(POST, [f"{server.url}/v1/score", {"texts": [f"you idiot, {text}"]}])
        tab.goto(server.url)
        tab.get_by_label("Comment").fill("you fool")
        tab.get_by_role("button").click()
        expect(tab.locator("#verdict")).to_contain_text("flagged")
        expect(tab.get_by_label("API key")).to_be_hidden()
    with database.reading() as connection:
        assert connection.execute(select(items.c.text)).scalars().all() == ["you idiot, own"]
