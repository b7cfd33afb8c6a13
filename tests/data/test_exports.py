"""Known exports, and what `dataset add` finds in each."""

import gzip
import json
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import modsift
from helpers import OLD_EXPORT, write_rows
from modsift import ModsiftError
from modsift.data.erasure.marks import id_mark, near_copy_mark
from modsift.data.ingest import build_table
from modsift.data.label_inference import infer_settings
from modsift.data.readers.files import zstd
from modsift.data.readers.sheet import Reading
from modsift.data.records import rows_of
from modsift.data.settings import SourceOptions
from modsift.data.source import open_files, open_labelled, recognise
from modsift.data.table import Table
from modsift.data.validation.findings import validated
from modsift.workspace.params import load_params

EXPORTS = Path(__file__).with_name("exports")
THREE = {"fine": 35, "rude": 15, "spam": 10}
pytestmark = pytest.mark.usefixtures("workspace")


def counts(table):
    """Count the rows by their labels, with None for the unlabelled."""
    return Counter(None if each is None else "+".join(each) for each in table.frame["labels"])


def table_of(source, erased=(), **options):
    with open_files(source) as files:
        sheets, given = open_labelled(files, SourceOptions(**options), grouped=True)
        settings = infer_settings(sheets, given, "source").model_copy(update={"erased": erased})
        return build_table("d", settings, rows_of(sheets, settings))[0]


def columns(source, *names):
    with open_files(source) as files:
        found = recognise(files, ["text"], Reading())
        return [cells for _, cells in found.sheet.select(list(map(found.column, names)))]


def saved(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("words", "expected", "placeholders"),
    [
        ("wordpress.xml", {"flagged": 13, "ok": 17}, 0),
        ("wp_comments.csv", {"flagged": 20, "ok": 35, None: 5}, 0),
        (
            "wp_comments.csv --text comment_content --label comment_approved --positive trash "
            "--positive spam --time comment_date_gmt --test-weeks 1",
            {"flagged": 20, "ok": 35, None: 5},
            0,
        ),
        ("reddit_comments.zst", {"flagged": 25, "ok": 35}, 0),
        (
            "reddit_comments.zst --label _meta.was_deleted_later --positive true --negative=",
            {"flagged": 25, "ok": 35},
            0,
        ),
        ("reddit_removed.csv --text body --label removed --positive 1", {"flagged": 15, "ok": 35}, 10),
        ("labelstudio.json", THREE, 0),
        ("labelstudio.csv", {"": 35, "rude": 10, "spam": 10, "rude+spam": 5}, 0),
        ("labelstudio.csv --positive rude", {"flagged": 15, "ok": 45}, 0),
        ("doccano.csv --positive rude", {"flagged": 15, "ok": 45}, 0),
        ("labelstudio_3raters.csv --negative fine", {"flagged": 25, "ok": 35}, 0),
        ("doccano.jsonl", {"": 32, "rude": 8, "spam": 10, "rude+spam": 4, None: 6}, 0),
        ("doccano.jsonl --negative=", {"": 38, "rude": 8, "spam": 10, "rude+spam": 4}, 0),
        ("fasttext.txt", THREE, 0),
        (
            "jigsaw_minus1.csv --text comment_text --label toxic --positive 1",
            {"flagged": 10, "ok": 30, None: 20},
            0,
        ),
        (
            "jigsaw_minus1.csv --text comment_text --label toxic --cutoff 0.5",
            {"flagged": 10, "ok": 30, None: 20},
            0,
        ),
        (
            "jigsaw_minus1.csv --text comment_text --label toxic --label insult",
            {"toxic+insult": 10, "": 30, None: 20},
            0,
        ),
        ("discord.csv", THREE | {"fine": 28}, 7),
        ("discourse.json", {"flagged": 25, "ok": 35}, 0),
        ("forum.sqlite3", THREE, 0),
    ],
)
def test_what_each_export_holds(cli, words, expected, placeholders):
    name, *options = words.split()
    printed = cli("dataset", "add", "d", EXPORTS / name, *options)
    assert f"{sum(expected.values())} rows: " in printed
    assert "Warning" not in printed.replace("Warning: The split ignores", "")
    build_table("d", load_params().dataset("d").ingest)[0].save(Path("out"))
    table = Table.load(Path("out"))
    assert counts(table.where(~table.frame["placeholder"])) == expected
    assert table.frame["placeholder"].sum() == placeholders
    assert all(text.strip() and text != "[removed]" for text in validated(table)[0].texts())


def test_the_columns_that_were_taken_are_printed_and_flags_override_them(cli):
    printed = cli("dataset", "add", "a", EXPORTS / "wordpress.xml")
    assert "Read as a WordPress export: text 'comment_content', label 'comment_approved', id" in printed
    assert "thread 'comment_post_ID', author 'comment_author'" in printed
    cli("dataset", "add", "b", EXPORTS / "wordpress.xml", "--id", "", "--context", "parent")
    taken = load_params().dataset("b").ingest.columns
    assert (taken.id, taken.context) == (None, "comment_parent")
    assert "Name the columns" in cli(
        "dataset", "add", "c", EXPORTS / "discord.csv", "--format", "table", fails=True
    )
    assert "wordpress, disqus" in cli("dataset", "add", "c", "comments.csv", "--format", "wp", fails=True)
    assert "with 12 comments" in cli("dataset", "add", "c", EXPORTS / "telegram_chat.json", fails=True)


def test_python_needs_no_arguments_for_an_export():
    model = modsift.train(EXPORTS / "reddit_comments.zst", model="linear")
    assert modsift.evaluate(model, EXPORTS / "wordpress.xml").macro_f1 > 0.9
    assert modsift.evaluate(model, pd.read_csv(EXPORTS / "wp_comments.csv")).macro_f1 > 0.9


def test_wordpress_keeps_html_and_leaves_out_what_nobody_wrote():
    assert "Buy cheap library tokens now, offer 3!" in table_of(EXPORTS / "wordpress.xml").texts()
    xml = (EXPORTS / "wordpress.xml").read_text().replace("[comment]", "[pingback]", 1)
    xml = xml.replace("Only a fool", "<b>Only</b> a fool &amp; ]]]]><![CDATA[> ", 1)
    table = table_of(saved("blog.xml", "\n " + xml), positive="trash")
    assert table.frame["placeholder"].tolist()[:2] == [True, False]
    assert table.texts()[1].startswith("<b>Only</b> a fool &amp; ]]> ")
    assert counts(table_of(EXPORTS / "wp_comments.csv", positive="spam"))["ok"] == 35


def test_disqus():
    posts = "".join(
        f'''<post dsq:id="{n}"><id/><message><![CDATA[<p>post {n}</p>]]></message>
        <createdAt>2026-01-01T09:30:00Z</createdAt><isDeleted>{deleted}</isDeleted><isSpam>{spam}</isSpam>
        <author><name>user{n}</name></author><thread dsq:id="9"/>{'<parent dsq:id="1"/>' * (n > 1)}</post>'''
        for n, deleted, spam in [(1, "false", "false"), (2, "true", "false"), (3, "false", "true")]
    )
    xml = f"""<?xml version="1.0"?><disqus xmlns="http://disqus.com" xmlns:dsq="http://disqus.com/disqus-internals">
        <thread dsq:id="9"><message>no comment</message></thread>{posts}</disqus>"""
    Path("site.xml.gz").write_bytes(gzip.compress(xml.encode()))
    table = table_of("site.xml.gz", context="parent", group="author")
    assert table.frame[["id", "text", "labels", "group"]].to_numpy().tolist() == [
        [str(n), f"<p>post {n}</p>", [label], f"user{n}"]
        for n, label in enumerate(["ok", "flagged", "flagged"], 1)
    ]
    assert table.contexts() == ["", "<p>post 1</p>", "<p>post 1</p>"]


def test_an_unpacked_reddit_dump_has_no_ending():
    Path("RC_2026-01").write_bytes(
        zstd.decompress(
            (EXPORTS / "reddit_comments.zst").read_bytes(),
            options={zstd.DecompressionParameter.window_log_max: 31},
        )
    )
    assert counts(table_of("RC_2026-01")) == {"flagged": 25, "ok": 35}


def test_reddit_tells_removed_from_deleted_and_finds_parents():
    def comment(id, parent, **meta):
        return {"id": id, "body": f"comment {id}", "link_id": "t3_a", "parent_id": parent, "_meta": meta}

    posts = [
        comment("b", "t3_a"),
        comment("c", "t1_b", was_deleted_later=True, removal_type="removed"),
        comment("d", "t1_gone", was_deleted_later=True, removal_type="deleted"),
        comment("e", "t1_c", was_initially_deleted=True, removal_type="removed"),
        {
            "id": "a",
            "title": "Title",
            "selftext": "[removed]",
            "created_utc": 1,
            "removed_by_category": "moderator",
        },
    ]
    table = table_of(saved("dump.ndjson", "\n".join(map(json.dumps, posts))), context="parent")
    assert table.frame["labels"].tolist() == [["ok"], ["flagged"], None, None, ["flagged"]]
    assert table.contexts() == ["Title", "comment b", "", "comment c", ""]


@pytest.mark.parametrize(
    ("threads", "authors", "group"), [(150, 150, "link_id"), (3, 150, "author"), (3, 3, None)]
)
def test_only_many_small_groups_divide_the_splits(threads, authors, group):
    posts = [
        {
            "id": n,
            "body": f"post {n}",
            "link_id": f"t3_{n % threads}",
            "parent_id": "",
            "author": f"u{n % authors}",
            "_meta": {"was_deleted_later": n % 2 == 0},
        }
        for n in range(300)
    ]
    assert table_of(saved("a.json", posts)).columns.group == group


def test_discord_json_and_a_channel_with_no_message():
    def message(id, type, content, **others):
        return {
            "id": id,
            "type": type,
            "timestamp": "2026-01-01T09:30:00+00:00",
            "content": content,
            "author": {"id": "5"},
        } | others

    messages = [
        message("1", "GuildMemberJoin", "Joined the server."),
        message("2", "Default", "hello"),
        message("3", "Reply", "hi", reference={"messageId": "2"}),
    ]
    saved("a.json", {"guild": {"id": "1"}, "channel": {"id": "6"}, "messages": [], "messageCount": 0})
    saved("b.json", {"guild": {"id": "1"}, "channel": {"id": "7"}, "messages": messages, "messageCount": 3})
    assert columns("?.json", "text", "thread", "author", "parent") == [
        ["", "", "", ""],
        ["hello", "7", "5", ""],
        ["hi", "7", "5", "2"],
    ]


def test_a_telegram_account_numbers_each_chat_apart():
    parts = [
        "You said",
        {"type": "blockquote", "text": "one\ntwo"},
        "see ",
        {"type": "text_link", "text": "this", "href": "https://example.org"},
    ]

    def chat(id, text):
        return {
            "id": id,
            "messages": [
                {"id": 2, "type": "message", "date": "2026-01-01", "text": text, "reply_to_message_id": 1}
            ],
        }

    account = {
        "about": "",
        "contacts": {"list": [{"first_name": "A"}]},
        "chats": {"list": [{"id": 6, "messages": []}, chat(7, "hi")]},
        "left_chats": {"list": [chat(8, parts)]},
    }
    assert columns(saved("result.json", account), "text", "message_id", "parent") == [
        ["hi", "7/2", "7/1"],
        ["You said\n> one\n> two\nsee [this](https://example.org)", "8/2", "8/1"],
    ]


def test_discourse_notices_are_no_text_and_a_parent_may_be_on_another_page():
    def post(number, **others):
        return {
            "id": 100 + number,
            "topic_id": 4,
            "post_number": number,
            "cooked": f"<p>post {number}</p>",
        } | others

    saved(
        "1.json",
        {"post_stream": {"posts": [post(1), post(2, hidden=True, cooked_hidden=True), post(3, post_type=3)]}},
    )
    saved(
        "2.json",
        {
            "latest_posts": [
                post(4, deleted_at="2026-01-01", reply_to_post_number=1),
                post(5, deleted_at="2026-01-01", user_deleted=True),
            ]
        },
    )
    table = table_of("?.json", context="parent")
    assert table.texts() == ["<p>post 1</p>", "", "", "<p>post 4</p>", ""]
    assert (table.contexts()[3], table.frame["labels"][3]) == ("<p>post 1</p>", ["flagged"])


def test_label_studio_json_and_json_min_agree():
    votes = [[["rude", "spam"]] * 2 + [["rude"]], [["fine"]] * 3, [["spam"], ["spam"], ["fine"]], []]
    tasks, rows = [], []
    for id, each in enumerate(votes):
        data = {"source": "blog", "body": f"the comment {id}"}
        annotations = [
            {
                "completed_by": {"id": n + 1},
                "result": [{"from_name": "verdict", "value": {"choices": choices}}],
            }
            for n, choices in enumerate(each)
        ]
        tasks.append(
            {
                "id": id,
                "data": data,
                "annotations": [*annotations, {"completed_by": 9, "was_cancelled": True, "result": []}],
            }
        )
        rows += [
            data | {"id": id, "annotator": n, "verdict": {"choices": choices} if choices[1:] else choices[0]}
            for n, choices in enumerate(each)
        ] or [data | {"id": id}]
    for table in (
        table_of(saved("full.json", tasks), negative=""),
        table_of(saved("min.json", rows), negative="", label="verdict"),
    ):
        assert table.texts() == [f"the comment {id}" for id in range(4)]
        assert table.frame["labels"].tolist() == [["rude", "spam"], [], ["spam"], None]


def test_label_studios_label_is_taken_only_if_one_column_can_be_it():
    frame = pd.read_csv(EXPORTS / "labelstudio.csv").assign(link=lambda rows: "/c/" + rows["id"].astype(str))
    assert table_of(frame).columns.label == ["verdict"]
    with pytest.raises(ModsiftError, match="Name one with --label"):
        table_of(frame.assign(board="news"))


def test_a_later_export_corrects_a_majority():
    header = ["id", "text", "verdict", "annotator"]
    write_rows(
        "export-1.csv",
        [
            header,
            *(
                [id, f"post {id}", label, who]
                for id, label in enumerate(["rude", "fine", "rude"])
                for who in "abc"
            ),
        ],
    )
    write_rows(
        "export-2.csv",
        [header, [0, "post 0", "fine", "d"], [3, "post 3", "rude", "a"], [3, "post 3", "fine", "b"]],
    )
    table = table_of("export-*", positive="rude")
    assert table.frame["labels"].tolist() == [["ok"], ["ok"], ["flagged"], None]
    assert "4 comments have several annotators" in table.about["warnings"]


def test_a_doccano_zip_has_a_file_for_each_annotator():
    with ZipFile("all.zip", "w") as archive:
        for who, labels in {"ann": "rude fine", "bo": "rude fine", "cy": "fine rude"}.items():
            rows = [
                {"id": id, "text": f"post {id}", "label": [label], "Comments": []}
                for id, label in enumerate(labels.split())
            ]
            archive.writestr(f"{who}.jsonl", "\n".join(map(json.dumps, rows)))
    assert table_of("all.zip").frame["labels"].tolist() == [["rude"], ["fine"]]


def test_a_value_with_no_verdict_does_not_become_ok():
    data = {"text": list("abcdefgh"), "label": ["rude", "fine", "pending", "-1"] * 2}
    assert counts(table_of(data, positive="rude")) == {"flagged": 2, "ok": 2, None: 4}
    data["label"] = ["rude", ""] * 4
    with pytest.raises(ModsiftError, match="add --negative=''"):
        table_of(data, positive="rude")
    assert counts(table_of(data, positive="rude", negative="")) == {"flagged": 4, "ok": 4}


def test_a_later_placeholder_gives_its_label_to_the_earlier_text():
    data = {"id": [1, 2, 1], "text": ["you fool", "thanks", "[removed]"], "label": [0, 0, 1]}
    rows = table_of(data, id="id", positive=1).frame
    assert rows[["text", "labels", "placeholder"]].to_numpy().tolist() == [
        ["you fool", ["flagged"], False],
        ["thanks", ["ok"], False],
    ]


THREAD = {
    "id": [1, 2, 3, 4],
    "title": ["News", "", "", ""],
    "body": ["first words", "second", "third", "fourth"],
    "parent": [None, 1, "News\n\nfirst words", 99],
    "age": [3, None, 5.5, 7],
    "label": [0, 1, 0, 1],
}
THREAD_OPTIONS = {"text": ["title", "body"], "id": "id", "context": "parent", "features": "age"}


def test_text_columns_context_and_features_survive_parquet():
    table_of(THREAD, **THREAD_OPTIONS).save(Path("out"))
    table = Table.load(Path("out"))
    assert table.texts()[:2] == ["News\n\nfirst words", "second"]
    assert table.contexts() == ["", table.texts()[0], table.texts()[0], ""]
    assert (table.features(), table.columns.text) == ({"age": ["3", "", "5.5", "7"]}, ["title", "body"])


def test_an_erased_row_is_no_other_rows_context():
    table = table_of(THREAD, [id_mark("1"), near_copy_mark("News\n\nfirst words")], **THREAD_OPTIONS)
    assert table.contexts() == ["", "", ""]


@pytest.mark.parametrize("other", [{"data": [1, 2]}, {"messages": ["hi"]}, {"posts": [], "type": "message"}])
def test_rows_that_share_a_key_with_an_export_are_a_plain_table(other):
    rows = [other | {"id": n, "text": f"post {n}", "label": n % 2} for n in range(4)]
    assert table_of(saved("a.jsonl", "\n".join(map(json.dumps, rows)))).columns.id is None


def test_a_marker_that_gives_a_class_away_is_warned_of_everywhere(cli):
    rows = [
        [text + " [approved]" * (label == "ok" and n % 3 > 0), label]
        for n, (text, label) in enumerate(OLD_EXPORT)
    ]
    warning = "The marker '[approved]' gives a class away"
    assert warning in cli("dataset", "add", "d", write_rows("d.csv", [["text", "label"], *rows]))
    cli("stage", "ingest", "d")
    assert warning in cli("stage", "validate", "d")
    assert warning in json.loads(Path("reports/d/validation/summary.json").read_text())["warnings"][0]
    assert warning in Table.load(Path("data/validated/d")).about["warnings"]


@pytest.mark.parametrize("header", [["id", "text", "label"], ["ID", " Text", "Label"]])
def test_a_plain_table_is_no_doccano_export_in_any_letter_case(cli, workspace, header):
    write_rows("plain.csv", [header, *([n, f"comment {n}", ["ok", "rude"][n % 2]] for n in range(60))])
    assert "doccano" not in cli("dataset", "add", "d", "plain.csv", "--positive", "rude")
