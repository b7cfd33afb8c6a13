"""The manual's commands and examples work as they are written."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest
from markdown.extensions.toc import slugify
from typer.main import get_command

from helpers import ROOT, SAMPLE
from modsift.cli import app
from services import Server, background, environment, run

DOCS = ROOT / "docs"
OTHER_PAGES = [
    ROOT / "README.md",
    *ROOT.glob("benchmarks/*.md"),
    *ROOT.glob("benchmarks/papers/*.md"),
    *ROOT.glob("integrations/**/README.md"),
]


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.M)
    return [dedent(block) for block in found]  # one in a list is indented


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {slugify(heading, "-") for heading in headings}


def test_the_tutorial_goes_from_an_export_to_a_served_model(tmp_path):
    page, folder, variables = DOCS / "tutorial.md", tmp_path / "checkout", environment(tmp_path)
    shutil.copytree(SAMPLE.parent, folder / "data/sample")
    install, *steps, serve, request = commands(page)
    assert install.startswith("pip install")

    printed = ""
    for step in steps:
        if step.startswith("cd "):
            folder /= step.removeprefix("cd ")
        else:
            printed += run(step, folder, variables)
    export, added, results, scored = blocks(page, "text")
    assert export in printed
    assert added in printed
    assert "forum@1 promoted" in printed
    # Trained models' numbers may differ between processors.
    assert re.findall("[A-Za-z]+", results) == re.findall(
        "[A-Za-z]+", re.search(r"forum: \d+ test rows.*?report\.html", printed, re.DOTALL)[0]
    )
    assert re.sub(r"0\.\d+", "", scored) in re.sub(r"0\.\d+", "", printed)

    with background(serve.replace("8000", "0"), folder, variables, log := tmp_path / "server.log"):
        url = Server(log).url
        reply = json.loads(run(request.replace("localhost:8000", url), folder, variables))
    shown = json.loads(*blocks(page, "json"))
    shown["results"][0]["scores"] = pytest.approx(shown["results"][0]["scores"], abs=0.05)
    assert reply == shown


def test_the_python_examples_run(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "export.csv")
    (tmp_path / "examples.py").write_text("\n".join(blocks(DOCS / "python.md", "python")), encoding="utf-8")
    run(f"{shlex.quote(sys.executable)} examples.py", tmp_path, environment(tmp_path))
    for bundle in ("my-model", "best-model", "workspace/models/forum/linear"):
        assert (tmp_path / bundle / "bundle.json").is_file()


def test_every_command_and_flag_that_a_page_shows_exists():
    root, shown, unknown = get_command(app), 0, []
    for page in [*OTHER_PAGES, *DOCS.glob("*.md")]:
        for line in re.findall(r"(?:^|&& )modsift ([^&\n]*)", "\n".join(commands(page)), re.M):
            command, words = root, shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                assert words[0] in command.commands, (page.name, line)
                command = command.commands[words.pop(0)]
            flags = {flag for parameter in command.params for flag in parameter.opts}
            unknown += [(page.name, word) for word in words if word.startswith("-") and word not in flags]
            shown += 1
    assert shown > 50
    assert unknown == []


def test_the_manual_stays_short():
    pages = list(DOCS.rglob("*.md"))
    assert len(pages) <= 16
    assert sum(page.stat().st_size for page in pages) <= 150_000


def test_the_links_that_mkdocs_does_not_check_lead_somewhere():
    named = []
    for page in [*OTHER_PAGES, ROOT / "CHANGELOG.md"]:
        links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        named += [(page.parent / path if path else page, anchor) for path, anchor in links]
    for page in DOCS.glob("*.md"):
        paths = re.findall(r"`((?:benchmarks|integrations)/\S+)`", page.read_text(encoding="utf-8"))
        named += [(ROOT / path, "") for path in paths]
    assert len(named) > 50
    assert [path for path, _ in named if not path.exists()] == []
    assert [(path, anchor) for path, anchor in named if anchor and anchor not in anchors(path)] == []


def test_every_page_that_the_code_names_exists():
    sources = [*ROOT.glob("pipeline/modsift/**/*.py"), *ROOT.glob("flows/*.py"), ROOT / "compose.yaml"]
    sources += [path for path in ROOT.glob("integrations/**/*") if path.is_file()]
    named = {
        link
        for source in sources
        for link in re.findall(r"\b(docs/[\w-]+\.md)#?([\w-]*)", source.read_text("utf-8", errors="replace"))
    }
    assert named
    assert [path for path, _ in named if not (ROOT / path).exists()] == []
    assert [(path, anchor) for path, anchor in named if anchor and anchor not in anchors(ROOT / path)] == []


def test_the_manual_builds_with_no_broken_link_and_loads_nothing_from_another_host(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    pages = "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("*.html"))
    assert "Train a model on labelled comments" in pages
    assert re.findall(r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//[^"]*', pages) == []
