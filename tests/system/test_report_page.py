"""The report, in a real browser."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix, precision_score

import modsift
from helpers import ADD_OPTIONS, HOSTILE, HOSTILE_LABEL, at_three_percent, build, report_rows, toy, write_rows
from modsift.data.table import Table
from modsift.workspace.editing import editing
from services import environment, run, stage_lines

pytestmark = pytest.mark.usefixtures("workspace")

LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((value) =>
      value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) =>
    node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  for (const node of document.querySelectorAll(".right, .wrong, mark")) node.style.setProperty("--share", 1);
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((each) => each.data?.trim()))
    .map((node) => {
      const pair = [luminance(behind(node)), luminance([getComputedStyle(node).color])];
      return Math.max(...pair) / Math.min(...pair);
    }));
}"""


def opened(browser, model="linear", **options):
    tab = browser.new_page(offline=True, **options)
    tab.goto(Path("reports/d/report.html").absolute().as_uri())
    tab.get_by_role("button", name=model, exact=True).click()
    return tab, tab.locator(f"section[data-model={model}]")


def slide(section, kind, score, column=0):
    stops = json.loads(section.locator("form").get_attribute("data-sliders"))["columns"][column]["stops"]
    section.locator(f"input[name={kind}]").nth(column).fill(str(stops.index(score)))


def shown(section, *names):
    return [section.locator(f"output[name={name}]").last.inner_text() for name in names]


def validation(model):
    rows = Table.load(Path("data/validated/d")).labelled("validation")
    return rows, model.predict_proba(rows.texts())


def shares(model, rows):
    actions, weights = (
        np.array(model.actions(rows.texts())),
        at_three_percent(model.rule.is_harmful(rows.targets())),
    )
    return [f"{weights[actions == each].sum():.1%}" for each in ("review", "remove")]


@pytest.fixture
def hostile(cli, workspace):
    options = ("--text", "text", "--label", "label", "--split", "split", "--models", "linear,lgc")
    cli("dataset", "add", "d", write_rows("d.csv", report_rows()), *options)
    return build(cli)


# Without the page's own policy, it is the escaping that is tested.
@pytest.mark.parametrize("bypass_csp", [False, True])
def test_the_page_works_alone_and_keeps_comments_as_hidden_text(hostile, browser, bypass_csp, tmp_path):
    url, events = Path(shutil.copy("reports/d/report.html", tmp_path)).as_uri(), []
    tab = browser.new_page(offline=True, bypass_csp=bypass_csp)
    for kind in ("request", "console", "pageerror"):
        tab.on(kind, lambda event: events.append(getattr(event, "url", event)))
    tab.goto(url)
    assert f"d: {' '.join(tab.inner_text('#verdict').split())}\n" in hostile
    winner = tab.locator("#models tr:has(.best)").locator("th").inner_text()
    assert f"d: {winner} wins" in hostile and f" {winner} * " in hostile
    figure = json.loads(Path("reports/d/metrics.json").read_text())["linear"]["macro_f1"]
    expect(tab.locator("#models tr", has_text="linear")).to_contain_text(f"{figure:.3f}")
    expect(tab.locator("#workload")).to_contain_text("It removes nothing and holds for review")
    assert tab.locator("svg polyline").count() == 4

    tab.get_by_role("button", name="lgc").click()
    expect(section := tab.locator("section[data-model=linear]")).to_be_hidden()
    tab.get_by_role("button", name="linear").click()
    assert "fool" not in tab.inner_text("body")
    for summary in section.locator("summary").all():
        summary.click()
    assert set(section.locator(".comment").all_inner_texts()) >= {f"you fool {text}" for text in HOSTILE}
    expect(section.locator(".comment mark.for", has_text="fool").first).to_be_visible()
    expect(section.locator("form")).to_contain_text(HOSTILE_LABEL)
    assert tab.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert events == [url]


@pytest.mark.usefixtures("hostile")
def test_the_page_warns_of_wrong_removals_at_a_threshold_set_by_hand(cli, browser):
    cli("model", "thresholds", "d", "linear", "--remove", "0.8")
    build(cli)
    expect(opened(browser)[0].locator(".warning").first).to_contain_text("harmful and 4 harmless")


@pytest.mark.usefixtures("hostile")
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_is_legible_on_a_phone(browser, theme):
    tab, section = opened(browser, color_scheme=theme, viewport={"width": 375, "height": 700})
    for summary in section.locator("summary").all():
        summary.click()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    name = tab.locator("#models th", has_text="linear")
    start = name.bounding_box()["x"]
    assert (
        tab.evaluate("(box = document.querySelector('.scroll'), box.scrollLeft = 999, box.scrollLeft)") > 200
    )
    assert name.bounding_box()["x"] == pytest.approx(start, abs=1)

    marks = section.locator(".comment mark").evaluate_all(
        "(all) => all.map((mark) => [parseFloat(mark.title), +mark.style.getPropertyValue('--share')])"
    )
    effects, shades = np.array(marks).T
    assert shades == pytest.approx(np.minimum(abs(effects) / 4, 1), abs=0.011)
    assert tab.evaluate(LOWEST_CONTRAST) >= 4.5


def test_the_sliders_count_the_validation_comments(cli, browser):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS, "--prevalence", "0.1")
    build(cli)
    (rows, scores), (_, section) = validation(model := modsift.load("models/d/linear")), opened(browser)
    y_true, harm = rows.targets()[:, 1], scores[:, 1]
    weights = np.where(y_true, 0.1 / y_true.sum(), 0.9 / (~y_true).sum())
    expect(section.locator("form")).to_contain_text(f"counts the {len(harm)} validation comments")

    def matrix(flagged):
        return list(map(str, confusion_matrix(y_true, flagged).flat))

    assert shown(section, "tn", "fp", "fn", "tp") == matrix(model.decide(scores)[:, 1])
    assert shown(section, "reviewed") == [f"{weights[model.rule.severity(scores) == 1].sum():.1%}"]
    slide(section, "flag", 0.03)
    assert shown(section, "tn", "fp", "fn", "tp") == matrix(harm >= 0.03)
    assert shown(section, "precision") == [
        f"{precision_score(y_true, harm >= 0.03, sample_weight=weights):.1%}"
    ]

    slide(section, "review", 0.02)
    slide(section, "remove", 0.05)
    assert shown(section, "reviewed", "harm-missed") == [
        f"{weights[(harm >= 0.02) & (harm < 0.05)].sum():.1%}",
        f"{(harm[y_true] < 0.02).mean():.1%}",
    ]
    right, wrong = ((harm[part] >= 0.05).sum() for part in (y_true, ~y_true))
    assert shown(section, "imprecise")[0].endswith(f"{right} harmful and {wrong} harmless.")
    slide(section, "remove", 0.01)
    expect(section.locator(".commands")).to_contain_text("--flag 0.01 --review 0.01 --remove 0.01 &&")
    section.get_by_role("button", name="Reset").click()
    assert shown(section, "tn", "fp", "fn", "tp") == matrix(model.decide(scores)[:, 1])


def copied(tab, section):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    section.get_by_role("button", name="Copy").click()
    expect(section.locator("output[name=copied]")).to_have_text("Copied.")
    return tab.evaluate("navigator.clipboard.readText()")


def test_a_threshold_goes_from_the_slider_to_the_live_model(cli, browser, workspace, tmp_path):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "linear", "--name", "other", "--set", "features=bow")
    variables = environment(tmp_path)
    run("modsift run", workspace, variables)

    def promoted(model, flag):
        tab, section = opened(browser, model)
        slide(section, "flag", flag)
        counts, band = shown(section, "tn", "fp", "fn", "tp"), shown(section, "reviewed", "removed")
        printed = run(copied(tab, section), workspace, variables)
        rows, scores = validation(live := modsift.load("d@live"))
        assert live.rule.thresholds == {"flagged": flag}
        assert counts == list(
            map(str, confusion_matrix(rows.targets()[:, 1], live.decide(scores)[:, 1]).flat)
        )
        assert band == shares(live, rows)
        assert not {stage for stage in stage_lines(printed) if stage.startswith(("train", "ingest"))}
        return printed

    assert "d@1 promoted: nothing was live" in promoted("linear", 0.6)
    # The other model is better at this threshold, and the same weights need no gain.
    printed = promoted("linear", 0.97)
    assert "d@2 promoted: " in printed and "calibrate@d-other" not in printed
    assert "d@2 stays live" in promoted("linear", 0.97)

    shutil.rmtree("registry")
    with editing() as document:
        document["datasets"]["d"]["gate"] = {"min_rows": 10_000}
    assert "d@1 held" in run("modsift run && modsift registry submit d", workspace, variables)
    assert "d@2 promoted by hand" in promoted("other", 0.2)


def test_the_commands_keep_a_hostile_label_as_text(cli, browser, workspace, tmp_path):
    label, (texts, targets) = "it's $(touch owned); a=b <i>", toy("multilabel", 600, 0)
    rows = [
        [f"{text} {n}", int(rude), "" if n % 3 else int(spam)]
        for n, (text, (rude, spam)) in enumerate(zip(texts, targets, strict=True))
    ]
    options = ("--text", "text", "--label", "rude", "--label", label, "--models", "linear")
    cli("dataset", "add", "d", write_rows("d.csv", [["text", "rude", label], *rows]), *options)
    build(cli)
    tab, section = opened(browser)
    slide(section, "flag", 0.25, column=1)
    slide(section, "remove", 0.99, column=1)
    counts, band = shown(section, "tn", "fp", "fn", "tp"), shown(section, "reviewed", "removed")
    run(copied(tab, section).split(" &&\n")[0], workspace, environment(tmp_path))
    cli("stage", "calibrate", "d-linear")
    rows, scores = validation(model := modsift.load("models/d/linear"))
    assert (model.rule.thresholds[label], model.rule.band.remove[1]) == (0.25, 0.99)
    known = rows.known()[:, 1]
    assert counts == list(map(str, confusion_matrix(rows.targets()[known, 1], scores[known, 1] >= 0.25).flat))
    assert band == shares(model, rows)
    assert not Path("owned").exists()
