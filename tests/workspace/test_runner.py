"""What the flows pass on to Prefect."""

import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from modsift.core.errors import ModsiftError, NetworkError
from modsift.core.text import escape_markdown
from modsift.workspace.runner import process
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.events import Listener

STAGE = """
import sys
from modsift.core.errors import NetworkError
from modsift.workspace.runner.events import reporting
with reporting("train@a"):
    """


@pytest.fixture
def dvc_running(monkeypatch):
    """Call a DVC whose process is this Python code."""
    real = process.run

    def call(code, *arguments, **options):
        monkeypatch.setattr(process, "run", lambda _, *rest: real([sys.executable, "-c", code], *rest))
        return Dvc(*arguments, **options)("repro")

    return call


def test_a_commands_log_holds_no_credential(dvc_running, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "open-sesame")
    code = STAGE + "print('key open-sesame'); sys.exit('at https://me:p@ss@localhost/x')"
    lines = []
    with pytest.raises(ModsiftError) as failure:
        dvc_running(code, lines.append)
    assert (lines, str(failure.value)) == (
        ["key ***", "at https://***@localhost/x"],
        "at https://***@localhost/x",
    )


@pytest.mark.parametrize(
    ("raised", "kind", "message"),
    [
        ("NetworkError('no reply')", NetworkError, "^no reply$"),
        ("FileNotFoundError(2, 'No such file', 'a.csv')", ModsiftError, "^a.csv: No such file$"),
        ("ValueError('a comment')", ModsiftError, "^ValueError. Its message may quote data"),
    ],
)
def test_a_stage_sends_its_failure(dvc_running, raised, kind, message):
    with pytest.raises(ModsiftError, match=message) as failure:
        dvc_running(f"{STAGE}raise {raised}", print)
    assert failure.type is kind


def test_a_user_at_the_terminal_sees_an_unexpected_error_whole():
    listener, command = Listener(watch=print), [sys.executable, "-c", f"{STAGE}raise ValueError('a comment')"]
    ended = process.run(command, listener.read, Path(), listener.variables)
    with pytest.raises(ModsiftError, match=r"(?s)^train@a failed. Traceback.*ValueError: a comment$"):
        listener.finish("python", *ended)


@given(st.text("ab1 \n\\`*_[]()<>#|!&;~:/.-+=").filter(str.strip))
def test_a_label_stays_text_in_markdown(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parseInline(escape_markdown(text))[0].children
    assert [(token.type, token.content) for token in tokens] == [("text", " ".join(text.split()))]
