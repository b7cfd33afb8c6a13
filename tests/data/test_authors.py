"""Leaving out authors such as a forum's bot."""

import json
from pathlib import Path

import pandas as pd
import pytest

import modsift
from helpers import ADD_OPTIONS, export
from modsift.data.table import Table
from modsift.workspace.params import load_params

pytestmark = pytest.mark.usefixtures("workspace")
PEOPLE = [(text, label, f"reader{n % 50}") for n, (text, label) in enumerate(export(200, ["fool"]))]
REPLIES = [(f"Ticket {n} has been filed for you", "ok", "Help Bot") for n in range(60)]
FRAME = pd.DataFrame(PEOPLE + REPLIES, columns=["text", "label", "username"])


def add(cli, *flags, frame=FRAME, name="d", fails=False):
    frame.to_csv("d.csv", index=False)
    return cli("dataset", "add", name, "d.csv", *ADD_OPTIONS, *flags, fails=fails)


def ingested(cli, name="d"):
    cli("stage", "ingest", name)
    return Table.load(Path("data/ingested", name)).frame


def write_discord():
    """The last message answers one of the bot's."""
    messages = [
        {
            "id": str(1000 + n),
            "type": "Default",
            "timestamp": "2025-03-01T10:00:00+00:00",
            "content": text,
            "author": {
                "id": f"7{name[6:] if 'reader' in name else '99'}",
                "name": name,
                "isBot": "Bot" in name,
            },
            "label": label,
        }
        for n, (text, label, name) in enumerate(REPLIES + PEOPLE)
    ]
    messages[-1]["reference"] = {"messageId": "1000"}
    Path("d.json").write_text(json.dumps({"channel": {"id": "1"}, "messages": messages}))
    return ["d.json", "--label", "label", "--positive", "rude", "--models", "linear"]


def test_add_names_a_prolific_author_and_the_option_takes_only_those_rows(cli):
    warned = add(cli, name="all")
    assert "'Help Bot' wrote 60 of the" in warned and "add --without-author 'Help Bot'." in warned
    assert load_params().datasets["all"].ingest.columns.author is None
    added = add(cli, "--without-author", "help bot", "--without-author", "reader7")
    assert "Left out 60 rows by 'help bot'.\nLeft out 4 rows by 'reader7'." in added
    assert "196 rows:" in added and " wrote " not in added
    every, fewer = (ingested(cli, name).set_index("line")["split"] for name in ("all", "d"))
    assert len(fewer) == 196 and fewer.equals(every[fewer.index])


@pytest.mark.parametrize(
    "names",
    [
        ["one", "two"] * 130,
        ["[deleted]" if label == "rude" else n for n, label in enumerate(FRAME["label"])],
        ["busy" if n < 100 else n for n in range(260)],
        ["yes" if n >= 200 else "no" for n in range(260)],
    ],
)
def test_an_ordinary_author_is_not_named(cli, names):
    assert " wrote " not in add(cli, frame=FRAME.assign(username=names))


def test_a_name_that_matches_nobody_is_refused_with_the_nearest(cli):
    refusal = add(cli, "--without-author", "helpbot", fails=True)
    assert "No row is by 'helpbot'; did you mean 'Help Bot'?" in refusal
    assert not load_params().datasets


def test_a_column_of_any_name_may_hold_the_authors(cli):
    frame, flags = FRAME.rename(columns={"username": "wer"}), ["--without-author", "Help Bot"]
    assert "Name the authors' column with --author." in add(cli, *flags, frame=frame, fails=True)
    assert "Left out 60 rows" in add(cli, *flags, "--author", "wer", frame=frame)


def test_an_author_stays_out_when_a_later_export_blanks_the_comment(cli):
    frame = FRAME.assign(id=FRAME.index)
    later = frame[200:].assign(text="[removed]", username="[deleted]")
    added = add(cli, "--id", "id", "--without-author", "Help Bot", frame=pd.concat([frame, later]))
    assert "200 rows:" in added


def test_a_platforms_bots_go_by_default_but_remain_parents(cli):
    added = cli("dataset", "add", "d", *write_discord(), "--context", "parent")
    assert "Left out 60 rows by accounts that the platform marks as bots, such as 'Help Bot'." in added
    rows = ingested(cli)
    assert len(rows) == 200 and rows["context"].dropna().tolist() == [REPLIES[0][0]]
    assert "Left out 60 rows" in cli("check", "add", "c", *write_discord()[:-2])


def test_an_entry_without_the_key_keeps_its_bots(cli):
    assert "260 rows:" in cli("dataset", "add", "d", *write_discord(), "--keep-bots")
    assert "without_" not in Path("params.yaml").read_text()
    assert len(ingested(cli)) == 260


@pytest.mark.parametrize("name", ["reader7", "77"])
def test_an_exports_author_is_found_by_name_or_id(cli, name):
    added = cli("dataset", "add", "d", *write_discord(), "--without-author", name)
    assert f"Left out 4 rows by '{name}'." in added


def test_python_takes_the_same_options():
    with pytest.warns(UserWarning) as warned:
        model = modsift.train(FRAME, positive="rude", model="linear", without_authors="Help Bot")
    assert "Left out 60 rows by 'Help Bot'." in [str(each.message) for each in warned]
    assert "ticket" not in model.classifier.vocabulary.index
    assert modsift.evaluate(model, FRAME, positive="rude", without_authors="Help Bot").rows == 200
    own = FRAME.replace({"label": {"rude": "flagged"}})
    assert modsift.evaluate(model, own, without_authors="Help Bot").rows == 200
