"""What live sites and tools really write: notices, odd entries, wrappers, attachments and broken markup."""

import io
import json
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT, read_csv
from modsift import ModsiftError
from modsift.data.labels import values_in
from modsift.data.readers import jsonfile, xmlfile
from modsift.data.readers.jsonfile import JsonStream
from modsift.data.readers.sheet import Reading
from modsift.data.readers.xmlfile import XmlFile
from modsift.data.records import read_rows
from modsift.data.source import open_files, recognise
from modsift.workspace.params import load_params

EXPORTS = Path(__file__).with_name("exports")
MODEL = ROOT / "tests/stored/format-3/linear"
SPANS = [json.loads(line) for line in (EXPORTS / "span-labels.jsonl").read_text().splitlines()]
COMMENTS = [(f"{row['text']} Number {row['id']}.", bool(row["label"])) for row in SPANS]
"""20 rude comments and 40 others."""
WP_COMMENTS = json.loads((EXPORTS / "wrapped.json").read_text())[2]["data"]
pytestmark = pytest.mark.usefixtures("workspace")


def encoded(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def saved(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(encoded(content))
    return name


def packed(name, members):
    """Save the files as a zip or as a folder."""
    if not name.endswith(".zip"):
        for member, content in members.items():
            saved(f"{name}/{member}", content)
        return name
    with ZipFile(name, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, encoded(content))
    return name


def jsonl(rows):
    return "\n".join(map(json.dumps, rows))


@pytest.fixture
def add(cli):
    return lambda *words, **how: cli("dataset", "add", "d", *words, "--models", "linear", **how)


@pytest.fixture
def predict(cli):
    """Return one column of the scored rows, and what was printed."""

    def run(*words, column="text"):
        printed = cli("predict", MODEL, *words, "-o", "out.csv", "--verbatim")
        return [row[column] for row in read_csv("out.csv")], printed

    return run


@pytest.fixture
def refusal(cli):
    return lambda *words: cli("predict", MODEL, *words, "-o", "out.csv", fails=True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("not-comments.xml", ["42 rows: flagged 12, ok 30\n", "Set aside 12 more", "editors or shops 12"]),
        ("wrapped.json", ["60 rows: flagged 20, ok 40\n", "a WordPress export"]),
        ("span-labels.jsonl --positive INSULT --negative=", ["60 rows: flagged 20, ok 40\n"]),
    ],
)
def test_what_add_finds(add, words, expected):
    name, *options = words.split()
    printed = add(EXPORTS / name, *options)
    assert [each for each in expected if each not in printed] == []


@pytest.mark.parametrize(
    ("name", "column", "count", "among"),
    [
        ("words-dropped.json", "content", 3, "You are an idiot and a clown."),
        ("first-row.xml", "comment_content", 10, "An old note with no verdict."),
        ("bundle.zip", "text", 3, "Where did you buy that lantern?"),
        ("stray-byte.xml", "post_title", 6, "Salt & pepper"),
        ("chat-lines.txt", "text", 1, "Lovely photo of the pond.\nWhere was it taken?"),
    ],
)
def test_what_predict_scores(predict, name, column, count, among):
    cells, _ = predict(EXPORTS / name, column=column)
    assert len(cells) == count
    assert among in cells


@pytest.mark.parametrize("options", [[], ["--positive", "spam"]])
def test_an_export_with_no_spam_names_the_table_that_has_it(add, options):
    message = add(EXPORTS / "no-spam.xml", *options, fails=True)
    assert "leaves spam out" in message
    assert "export the table wp_comments" in message
    assert "--negative" not in message


def test_wordpress_keeps_reviews_and_sets_aside_what_plugins_log(predict):
    kinds = ["", "review", "webmention", "order_note", "edd_payment_note", "trackback", "action_log", "like"]
    rows = [row | {"comment_type": kind} for row, kind in zip(WP_COMMENTS, kinds, strict=False)]
    types, printed = predict(saved("a.json", rows), column="comment_type")
    assert types == kinds[:3]
    assert "notes of editors or shops 2, notices 2, pingbacks 1." in printed


@pytest.mark.parametrize(("name", "suffix"), [("all.zip", "jsonl"), ("all.zip", "csv"), ("all", "jsonl")])
@pytest.mark.parametrize("fine", [[], ["fine"]])
def test_rows_that_a_doccano_member_never_saw_are_no_votes(add, name, suffix, fine):
    def member(half):
        rows = [
            {"id": id, "text": text, "label": (["rude"] if rude else fine) * (id % 2 == half), "Comments": []}
            for id, (text, rude) in enumerate(COMMENTS)
        ]
        table = pd.DataFrame(rows).assign(label=lambda frame: frame["label"].str.join("#"))
        return jsonl(rows) if suffix == "jsonl" else table.drop(columns="Comments").to_csv(index=False)

    members = {f"{who}.{suffix}": member(half) for who, half in {"ann": 0, "bo": 1, "root": None}.items()}
    printed = add(packed(name, members), "--positive", "rude", "--negative=")
    assert "60 rows: flagged 20, ok 40\n" in printed
    assert "Left out 120 copies with no label" in printed


def test_reddit_before_it_said_who_removed_a_post(add):
    posts = [
        {"id": f"p{n}", "title": text, "selftext": "[removed]" if rude else "More", "created_utc": 1500000000}
        for n, (text, rude) in enumerate(COMMENTS)
    ]
    posts.append(posts[0] | {"id": "own", "title": "Taken back", "selftext": "[deleted]"})
    assert "61 rows: flagged 20, ok 40, unlabelled 1\n" in add(saved("RS_2017-07", jsonl(posts)))


def test_a_later_reddit_dump_does_not_call_a_removed_comment_kept(add):
    def dump(later):
        return jsonl(
            {"id": f"c{n}", "body": "[removed]" if rude and later else text, "link_id": "a", "parent_id": "a"}
            for n, (text, rude) in enumerate(COMMENTS)
        )

    assert "60 rows: flagged 20, ok 40\n" in add(packed("dumps", {"1": dump(False), "2": dump(True)}))


POSTS = [
    {"id": n, "topic_id": 4, "post_number": n, "cooked": f"<p>{text}</p>", "hidden": rude, "post_type": 1}
    for n, (text, rude) in enumerate(COMMENTS, start=1)
]


def test_discourse_sets_whispers_aside_and_counts_the_posts_that_a_topic_lacks(add, predict):
    staff = [POSTS[0] | {"id": 61, "post_type": 4}, POSTS[0] | {"id": 62, "post_type": 3}]
    stream = list(range(1, 20_001))
    printed = add(saved("t/1.json", {"post_stream": {"posts": POSTS + staff, "stream": stream}}))
    assert "60 rows: flagged 20, ok 40\n" in printed
    assert "staff's whispers 1, notices 1" in printed
    assert "19,938 of the 20,000 posts in post_stream.stream are missing" in printed
    for page, posts in enumerate([POSTS[:20], POSTS[20:]], start=1):
        saved(f"t/{page}.json", {"post_stream": {"posts": posts, "stream": stream[:60]}})
    texts, printed = predict("t", column="cooked")
    assert (len(texts), "missing" in printed) == (60, False)


def test_the_latest_posts_of_discourse_have_no_hidden_one(add):
    message = add(saved("posts.json", {"latest_posts": [p for p in POSTS if not p["hidden"]]}), fails=True)
    assert "never a hidden one" in message
    assert "export the table posts" in message


def telegram(*messages):
    common = {"type": "message", "date": "2026-03-02T10:00:00", "from_id": "user1"}
    whole = [
        {"id": id} | (each if each.get("type") == "unsupported" else common | each)
        for id, each in enumerate(messages)
    ]
    return {"name": "Garden club", "type": "private_group", "id": 7, "messages": whole}


def test_all_the_words_of_a_telegram_message(predict):
    def plain(text):
        return {"type": "plain", "text": text}

    link = {"type": "text_link", "href": "https://example.org", "text": plain("this")}
    blocks = [
        {"type": "heading", "level": 1, "text": plain("Seeds")},
        {"type": "paragraph", "text": {"type": "concat", "text": [plain("Read "), link]}},
        {"type": "list", "kind": "bullet", "items": [{"content": "text", "text": plain("beans")}]},
        {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [{"text": plain("peas")}]}]},
        {"type": "photo", "photo": "a.jpg", "caption": {"text": plain("Mine"), "credit": {"type": "empty"}}},
    ]
    chat = telegram(
        *[{"type": "unsupported"}] * 60,
        {"rich_message": {"rtl": False, "blocks": blocks}},
        {"text": "", "poll": {"question": "Who digs?", "answers": [{"text": "Me", "voters": 1}]}},
        {"text": "", "todo_list": {"title": "Jobs", "answers": [{"text": "Weed", "id": 1}]}},
        {"text": "", "inline_bot_buttons": [[{"type": "url", "text": "Cheap seeds"}]]},
        {"type": "service", "action": "send_star_gift", "gift_text": "For you", "text": ""},
        {"type": "service", "action": "edit_group_title", "title": "Club", "text": ""},
        {"text": "", "photo": "photos/a.jpg"},
    )
    texts, printed = predict(saved("result.json", chat))
    rich = "Seeds\nRead [this](https://example.org)\nbeans\npeas\nMine"
    assert texts == [rich, "Who digs?\nMe", "Jobs\nWeed", "Cheap seeds", "For you"]
    assert "Left out 62" in printed
    assert "could not export 60, notices 1." in printed


def test_all_the_words_of_a_discord_message(predict):
    chat = json.loads((EXPORTS / "words-dropped.json").read_text())
    first, forward, last = chat["messages"]
    embeds = [{"title": "Seeds", "description": "Cheap", "fields": [{"name": "Price", "value": "Two"}]}]
    chat["messages"] = [
        {"id": "900"},
        first | {"embeds": embeds},
        forward | {"content": "Look:"},
        last | {"content": "", "embeds": embeds},
        last | {"type": "ChannelPinnedMessage"},
    ]
    texts, _ = predict(saved("a.json", chat), column="content")
    assert texts == [first["content"], "Look:\n\nYou are an idiot and a clown.", "Seeds\nCheap\nTwo"]


def test_the_notices_in_discords_csv(predict):
    notices = [
        "Started a call that lasted 3 minutes.",
        "Added Sam to the group.",
        "Changed the channel name: a",
    ]
    said = ["Added a lot of noise to the group.", "Hello"]
    frame = pd.DataFrame({"AuthorID": 1, "Author": "a", "Date": "2026-03-02", "Content": notices + said})
    assert predict(saved("a.csv", frame.to_csv(index=False)), column="Content")[0] == said


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_telegrams_folder_with_its_attachments(predict, name):
    members = {"result.json": telegram({"text": "Hello"}), "files/list.csv": "text\nno comment\n"}
    members |= {f"photos/{n}.jpg": b"\xff\xd8" for n in range(40)}
    members |= {"files/broken.zip": b"PK", "files/a.pdf": b"%PDF\xff", "stickers/a.tgs": b"\x1f\x8b"}
    texts, printed = predict(packed(name, members))
    assert texts == ["Hello"]
    assert "Passed over 44 attachments or side files: a.pdf, broken.zip, list.csv" in printed


def test_a_damaged_file_of_an_export_is_not_passed_over(refusal):
    members = {"a/result.json": telegram({"text": "Hello"}), "b/result.json": '{"messages": [\n{"id": 1'}
    assert "result.json, line 2: this is not valid JSON" in refusal(packed("chats", members))


def test_a_labelled_slack_export_with_threads_and_bots(add, predict):
    def message(n, text, **others):
        return {"type": "message", "user": "U1", "ts": f"17724457{n:02}.000100", "text": text} | others

    days = [message(n, text, label=int(rude)) for n, (text, rude) in enumerate(COMMENTS)]
    days[1] |= {"thread_ts": days[0]["ts"], "subtype": "thread_broadcast"}
    side = {"users.json": [{"id": "U1"}], "channels.json": [{"id": "C1"}], "canvases.json": []}
    members = side | {"a/2026-03-02.json": days[:30], "b/2026-03-02.json": days[30:], "b/2026-03-03.json": []}
    printed = add(packed("slack.zip", members), "--context", "parent")
    assert "60 rows: 0 40, 1 20\n" in printed
    assert "1 rows have a context" in printed
    assert len(list(read_rows(load_params().dataset("d").ingest))) == 60
    odd = [
        message(1, "<@U2> see <https://example.org|this> &amp; <#C1|general>"),
        message(2, "", attachments=[{"is_share": True, "text": "Shared words", "footer": "Slack"}]),
        message(3, "", subtype="bot_message", blocks=[{"text": {"type": "mrkdwn", "text": "Built"}}]),
        message(4, "set the channel topic: Seeds", subtype="channel_topic"),
        message(5, "This message was deleted.", subtype="tombstone"),
    ]
    texts, _ = predict(packed("slack", side | {"a/2026-03-02.json": odd}))
    assert texts == ["@U2 see [this](https://example.org) & #general", "Shared words", "Built"]


@pytest.mark.parametrize(
    "stamp",
    [
        "3/2/26, 10:00\u202fPM - ",
        "02.03.26, 22:00 - ",
        "02/03/2026 22:00 - ",
        "2/3/26, 10:00 p.\u00a0m. - ",
        "02/03/26, 10:00 da noite - ",
        "2026/3/2 下午10:00 - ",
        "2.3.2026 klo 22.00 - ",
        "2026-03-02, 22:00 - ",
        "3/2/26,\xa010:00\xa0-\xa0",
        "[02/03/2026, 22:00:01] ",
        "\u200e[3/2/26, 10:00:01\u202fPM] ",
        "3/2/26, 10:00:01 PM: ",
    ],
)
def test_whatsapp_in_each_spelling_of_the_date(stamp):
    entries = [
        'Robin changed the subject to "Plan: B"',
        "Sam: Note: at 10:00\r\n\r\nBring gloves",
        "Robin: Yes",
    ]
    with open_files(saved("chat.txt", "".join(f"{stamp}{each}\r\n" for each in entries))) as files:
        rows = recognise(files, ["text"], Reading(), lines=True).sheet.select(["author", "text"])
        assert list(rows) == [
            (1, ["", ""]),
            (2, ["Sam", "Note: at 10:00\n\nBring gloves"]),
            (5, ["Robin", "Yes"]),
        ]


@pytest.mark.parametrize(
    ("name", "stamp", "entries"),
    [
        (
            "_chat.txt",
            "[3/2/26, 10:00:01] ",
            [
                "Club: \u200eMessages and calls are end-to-end encrypted.",
                "Sam: \u200e<attached: 00000001-PHOTO.jpg>",
                "Sam: plan.pdf • \u200e2 pages \u200edocument omitted",
                "Sam: My pond \u200eimage omitted",
                "Sam: Lovely \u200e<This message was edited>",
                "Sam: \u200ePOLL:\nWho digs?\n\u200eOPTION: Me (1 vote)",
            ],
        ),
        (
            "WhatsApp Chat with Club.txt",
            "3/2/26, 10:00 - ",
            [
                "Messages and calls are end-to-end encrypted.",
                "Sam: <Medien ausgeschlossen>",
                "Sam: You deleted this message",
                "Sam: IMG-20260302-WA0001.jpg (Datei angehängt)\nMy pond",
                "Sam: Lovely <This message was edited>",
                "Sam: POLL:\nWho digs?\nOPTION: Me (1 vote)",
            ],
        ),
    ],
)
def test_whatsapps_zip_keeps_captions_and_leaves_out_notices(predict, name, stamp, entries):
    chat = "".join(f"{stamp}{each}\n" for each in entries)
    members = {name: chat, "00000001-PHOTO.jpg": b"\xff", "A list.txt": "milk\neggs\n", "plan.pdf": b"\xff"}
    texts, printed = predict(packed("chat.zip", members))
    assert texts == ["My pond", "Lovely", "Who digs?\nMe"]
    assert "Left out 3" in printed


def test_lines_after_a_notice_are_not_lost_with_it(predict):
    chat = "3/2/26, 10:00 - Sam left\nPasted words\n3/2/26, 10:01 - Robin: Bye"
    assert predict(saved("a.txt", chat))[0] == ["Pasted words", "Bye"]


def test_a_dated_line_among_comments_is_no_chat(predict):
    lines = ["3/2/26, 10:00 - Reminder: the fair opens", *(text for text, _ in COMMENTS[:3])]
    assert predict(saved("a.txt", "\n".join(lines)))[0] == lines
    assert len(predict(EXPORTS / "chat-lines.txt", "--format", "lines")[0]) == 4


def phpmyadmin(**tables):
    header = [{"type": "header", "version": "5.2.1"}, {"type": "database", "name": "blog"}]
    return header + [{"type": "table", "name": name, "data": rows} for name, rows in tables.items()]


@pytest.mark.parametrize(
    "document",
    [
        phpmyadmin(wp_commentmeta=[{"comment_id": "1"}], wp_comments=WP_COMMENTS, wp_posts=[{"ID": "5"}]),
        {"select * from blog.wp_comments": WP_COMMENTS},
        {"result": {"rows": WP_COMMENTS, "links": [{"next": None}]}},
        [{"page": 1, "items": WP_COMMENTS[:30]}, {"page": 2, "items": WP_COMMENTS[30:]}],
        [WP_COMMENTS[:30], WP_COMMENTS[30:]],
        jsonl([{"exported": "2026-03-02"}, *WP_COMMENTS]),
    ],
)
def test_an_export_is_known_inside_any_wrapper(predict, document):
    texts, printed = predict(saved("a.json", document), column="comment_content")
    assert texts == [row["comment_content"] for row in WP_COMMENTS]
    assert "a WordPress export" in printed


def test_a_databases_other_tables_are_passed_over_but_not_other_comments(predict, refusal):
    members = {"wp_comments.json": WP_COMMENTS, "wp_users.csv": "ID,user_login\n1,admin\n"}
    texts, printed = predict(packed("blog.zip", members), column="comment_content")
    assert len(texts) == 60
    assert "Passed over 1 attachments or side files: wp_users.csv" in printed
    assert "has no column" in refusal(packed("more.zip", members | {"old.csv": "id,body\n1,Hello\n"}))


def test_two_tables_of_comments_are_not_mixed(predict, refusal):
    saved("a.json", phpmyadmin(wp_comments=WP_COMMENTS, wp_2_comments=WP_COMMENTS[:2]))
    assert "--table. It has: 'wp_comments', 'wp_2_comments'" in refusal("a.json")
    assert len(predict("a.json", "--table", "wp_2_comments", column="comment_content")[0]) == 2


def test_objects_are_never_scored_as_text(predict, refusal, add):
    threads = [{"title": "A post", "label": n % 2, "replies": [{"text": f"Reply {n}"}]} for n in range(4)]
    saved("a.json", threads)
    pd.DataFrame(threads).to_parquet("a.parquet")
    assert "has no column 'text'" in refusal("a.json")
    for name in ("a.json", "a.parquet"):
        assert "the column 'replies' holds objects" in refusal(name, "--text", "replies")
    assert "holds objects" in add("a.json", "--text", "replies", fails=True)
    assert predict("a.json", "--table", "replies")[0] == [f"Reply {n}" for n in range(4)]
    assert "holds objects" in refusal(saved("b.jsonl", jsonl([{"text": "Hi"}, {"text": {"html": "Ho"}}])))
    typed = ['[{"a": 1}]', '{"b": 2}']
    assert predict(saved("c.jsonl", jsonl({"text": each} for each in typed)))[0] == typed


@pytest.mark.parametrize(
    "cell",
    [
        '[[0, 4, "rude"], [6, 9, "spam"], [10, 12, "rude"]]',
        "[(0, 4, 'rude'), (6, 9, 'spam')]",
        '[{"id": 1, "label": "rude", "start_offset": 0, "end_offset": 4}, [6, 9, "spam"]]',
        '[{"start": 0, "end": 4, "text": "Only", "labels": ["rude", "spam"]}]',
        "[{'start': 0, 'end': 4, 'text': 'Only', 'labels': ['rude', 'spam']}]",
    ],
)
def test_a_span_gives_its_label(cell):
    assert values_in(cell) == ("rude", "spam")


@pytest.mark.parametrize("layout", ["json", "min", "csv", "relations", "with a verdict"])
def test_spans_in_each_tools_layout(add, layout):
    rows = []
    for id, (text, rude) in enumerate(COMMENTS):
        spans = [{"start": 0, "end": len(text), "text": text, "labels": ["rude"]}] * rude
        result = [{"from_name": "label", "value": span} for span in spans]
        if layout == "with a verdict":
            result = [{"from_name": "verdict", "value": {"choices": ["rude"] * rude}}]
            result += [{"from_name": "label", "value": {"start": 0, "end": 4, "labels": ["name"]}}]
        if layout == "relations":
            entities = [{"label": "rude", "start_offset": 0, "end_offset": 4}] * rude
            rows.append({"id": id, "text": text, "entities": entities, "relations": []})
        elif layout in ("min", "csv"):
            marked = {"marks": spans if layout == "min" else json.dumps(spans)} if rude else {}
            rows.append({"id": id, "body": text, "annotator": 1} | marked)
        else:
            rows.append({"id": id, "data": {"text": text}, "annotations": [{"result": result}]})
    name = (
        saved("a.csv", pd.DataFrame(rows).to_csv(index=False)) if layout == "csv" else saved("a.json", rows)
    )
    assert "60 rows: flagged 20, ok 40\n" in add(name, "--positive", "rude", "--negative=")


def test_older_telegram_writes_an_escape_that_json_lacks(predict, refusal):
    source = json.dumps(telegram({"text": "a\x1bb"}, {"text": "C:\\x1B"}, {"text": "last"}), indent=1)
    assert predict(saved("a.json", source.replace("\\u001b", "\\x1B")))[0] == ["a\x1bb", "C:\\x1B", "last"]
    line = source[: source.index("last")].count("\n") + 1
    assert f"line {line}: this is not valid JSON" in refusal(saved("b.json", source.replace("last", "\\q")))


@given(st.lists(st.text('\\x1B\x1b\x01"', max_size=8), max_size=5), st.integers(1, 40))
def test_escapes_are_mended_in_blocks_of_any_size(texts, block):
    source = json.dumps(texts).replace("\\u001b", "\\x1B").replace("\\u0001", "\\x01")
    with patch.object(jsonfile, "BLOCK", block):
        stream = JsonStream(io.StringIO(source), "f")
        assert [stream.value() for _ in stream.items()] == texts


@given(
    st.lists(st.sampled_from(["a", " & ", "&x ", "<3", "< ", "]", "]]>", "\n"]), max_size=8).map("".join),
    st.lists(st.sampled_from(["a", "&", "&amp;", "<b>", "<![CDATA[", "]", " "]), max_size=8).map("".join),
    st.integers(1, 60),
)
def test_stray_marks_are_text_and_cdata_stays_as_written(tmp_path_factory, bare, inside, block):
    path = tmp_path_factory.getbasetemp() / "stray.xml"
    path.write_text(f"<a><row><b>{bare}</b><c><![CDATA[{inside}]]></c><d>{bare}</d></row></a>")
    with patch.object(xmlfile, "BLOCK", block):
        (entry,) = XmlFile(path, "f", [], "utf-8").entries(["a.row"])
    assert entry.record == {"b": bare, "c": inside, "d": bare}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"<![CDATA[reader2]]>", b"a <b c", "line 7: this is not valid XML .* markup in <comment_author>"),
        (b"</rss>", b"", "stops before its closing tags"),
        (b"</rss>", b"</rss>Notice", "Delete what stands outside the export"),
        (b"reader2", b"r\xe9ader", "stray byte on line 7"),
    ],
)
def test_broken_xml_names_its_line_and_a_cure(old, new, message):
    source = b"\n<b>Warning</b>: a plugin failed\n" + (EXPORTS / "stray-byte.xml").read_bytes()
    with open_files(saved("a.xml", source)) as files:
        assert next(recognise(files, ["text"], Reading()).sheet.select(["comment_id"])) == (6, ["1"])
    with (
        open_files(saved("a.xml", source.replace(old, new))) as files,
        pytest.raises(ModsiftError, match=message),
    ):
        recognise(files, ["text"], Reading())


def test_html_that_was_not_escaped_keeps_its_words(predict):
    source = (EXPORTS / "stray-byte.xml").read_text()
    source = source.replace(
        "<![CDATA[I learned a lot about the beehive here.]]>", "<p>I <b>do</b> agree</p>", 1
    )
    assert predict(saved("a.xml", source), column="comment_content")[0][0] == "I do agree"
