"""The report and the server's page, in a real browser."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import modsift
from helpers import HOSTILE, HOSTILE_LABEL, build, report_rows, trained, write_rows
from services import serving


@pytest.fixture
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need Chromium or Chrome on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    # Without the page's own policy, so that it is the escaping that is tested.
    return browser.new_page(offline=True, bypass_csp=True), browser.new_page(offline=True)


@pytest.mark.usefixtures("workspace")
def test_the_page_works_alone_and_keeps_comments_as_hidden_text(cli, page, tmp_path):
    options = ("--text", "text", "--label", "label", "--split", "split", "--models", "linear,lgc")
    cli("dataset", "add", "d", write_rows("d.csv", report_rows()), *options)
    build(cli)
    url = Path(shutil.copy("reports/d/report.html", tmp_path)).as_uri()
    model = modsift.load("models/d/linear")
    validation = [row for row in report_rows() if row[2] == "validation"]
    rude = model.predict_proba(text for text, label, _ in validation if label != "ok")[
        :, model.labels.index(HOSTILE_LABEL)
    ]
    figure = json.loads(Path("reports/d/metrics.json").read_text())["linear"]["macro_f1"]
    events = []
    for tab in page:
        for kind in ("request", "console", "pageerror"):
            tab.on(kind, lambda event: events.append(getattr(event, "url", event)))
        tab.goto(url)
        expect(tab.locator("#models tr", has_text="linear")).to_contain_text(f"{figure:.3f}")
        assert tab.locator("svg polyline").count() == 4

        tab.get_by_role("button", name="lgc").click()
        section = tab.locator("section[data-model=linear]")
        expect(section).to_be_hidden()
        tab.get_by_role("button", name="linear").click()
        assert "fool" not in tab.inner_text("body")
        for summary in section.locator("summary").all():
            summary.click()
        assert set(section.locator(".comment").all_inner_texts()) >= {f"you fool {text}" for text in HOSTILE}
        expect(section.locator(".comment mark.for", has_text="fool").first).to_be_visible()
        assert tab.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 1]

        slider, caught = section.get_by_role("slider"), section.locator("output[name=tp]")
        expect(caught).to_have_text(str((rude >= model.manifest.thresholds[HOSTILE_LABEL]).sum()))
        slider.press("Home")
        expect(section.locator("output[name=fp]")).to_have_text(str(len(validation) - len(rude)))
        slider.press("End")
        slider.press("ArrowLeft")
        expect(caught).to_have_text(str((rude >= 0.99).sum()))

        tab.set_viewport_size({"width": 375, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert events == [url, url]


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_the_servers_page_scores_a_comment_and_keeps_it_as_text(browser, bypass_csp, tmp_path):
    trained("linear").save(tmp_path / "m")
    tab, text = browser.new_page(bypass_csp=bypass_csp), f"😀 you fool idiot {' '.join(HOSTILE)}"
    with serving("m", tmp_path, "--api-key open-sesame") as server:
        tab.goto(server.url)
        tab.get_by_label("Comment").fill(text)
        tab.get_by_role("button").click()
        expect(tab.get_by_role("alert")).to_contain_text("API key is missing")
        tab.get_by_label("API key").fill("open-sesame")
        tab.get_by_role("button").click()
        expect(tab.locator("#verdict")).to_contain_text("flagged")
    expect(tab.locator("#scores")).to_contain_text(f"{trained('linear').predict_proba([text])[0, 1]:.3f}")
    assert tab.inner_text("#explained") == text
    assert {"fool", "idiot"} <= set(tab.locator("mark.for").all_inner_texts())
    assert tab.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 1]
