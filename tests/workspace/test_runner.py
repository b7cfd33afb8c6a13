"""What the flows pass on to Prefect."""

import sys

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from modsift.core.markdown import escape_markdown
from modsift.workspace.runner import process


def test_a_commands_log_holds_no_credential(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "open-sesame")
    code = "print('key open-sesame'); print('at https://me:p@ss@localhost/x'); raise SystemExit(3)"
    lines = []
    status, output = process.run([sys.executable, "-c", code], lines.append)
    assert (status, lines) == (3, ["key ***", "at https://***@localhost/x"])
    assert output.splitlines() == lines


@given(st.text("ab1 \n\\`*_[]()<>#|!&;~:/.-+=").filter(str.strip))
def test_a_label_stays_text_in_markdown(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parseInline(escape_markdown(text))[0].children
    assert [(token.type, token.content) for token in tokens] == [("text", " ".join(text.split()))]
