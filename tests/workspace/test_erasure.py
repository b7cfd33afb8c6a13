"""Which rows an erasure reaches, and what it keeps out later. tests/system has the cache and the remotes."""

import json
from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, write_rows
from modsift.data.table import Table
from modsift.queue.arrivals import Comment
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.moderating import Moderation
from modsift.workspace.editing import editing
from modsift.workspace.params import load_params
from queues import put

TEXT = "My neighbour keeps a zebra in the garden shed"
HEADER = ["id", "by", "text", "parent", "label"]
ALL_COLUMNS = ["--id", "id", "--group", "by", "--context", "parent"]


@pytest.fixture(autouse=True)
def _in_a_workspace(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc-site"))


def export(name, rows):
    """Write these rows, each an id, an author, a text and a parent, among others."""
    others = [[f"x{n}", f"user{n}", text, "", label] for n, (text, label) in enumerate(OLD_EXPORT)]
    return write_rows(f"{name}.csv", [HEADER, *others, *([*row, "ok"] for row in rows)])


@pytest.fixture
def ingest(cli):
    def run(name):
        """Return the rows that are not among those others."""
        if load_params().datasets[name].ingest.queue:
            cli("stage", "collect", name)
        cli("stage", "ingest", name)
        frame = Table.load(Path("data/ingested", name)).frame
        return frame[~frame["text"].isin([text for text, _ in OLD_EXPORT])].fillna({"context": ""})

    return run


@pytest.fixture
def add(cli, ingest):
    def run(name, rows, *options):
        cli("dataset", "add", name, export(name, rows), *ADD_OPTIONS, *(options or ALL_COLUMNS))
        return ingest(name)

    return run


def decide(database, community, *comments):
    ids = put(database, dict.fromkeys(comments, 0.5), community=community)
    Moderation(database).decide("one", dict.fromkeys(ids), "allow")


def queued(database):
    return [each.text for each in reversed(find_items(database, "all", Filter(), 50)) if each.text]


@pytest.mark.parametrize("named", [["--id", "77"], ["--group", "ann"]])
@pytest.mark.parametrize("text", [TEXT, "thanks"])
def test_another_communitys_comment_and_outputs_stay(cli, add, ingest, database, named, text):
    for name in ("forum", "shop"):
        decide(database, name, Comment(text, "77", author="ann"))
        add(
            name,
            [["77", "ann", f"The first words in the {name}", ""]],
            *ALL_COLUMNS,
            "--from-queue",
            database.url,
        )
    assert "outputs of forum." in cli("erase", "forum", *named, "--yes")
    assert queued(database) == [text]
    assert Path("data/ingested/shop").is_dir()
    assert not load_params().datasets["shop"].ingest.erased
    assert (len(ingest("forum")), len(ingest("shop"))) == (0, 2)


@pytest.mark.parametrize("columns", [ALL_COLUMNS, ["--id", "", "--group", "by"]])
def test_other_peoples_copies_go_on_training(cli, add, ingest, columns):
    texts = [TEXT, f"@cy {TEXT}", "thanks"]
    add("forum", [[by + text[:2], by, text, ""] for by in ("ann", "bob") for text in texts], *columns)
    add("shop", [["1", "cy", "thanks", ""], ["2", "cy", f"@di {TEXT}", "thanks"]])
    printed = cli("erase", "forum", "--group", "ann", "--yes")
    assert "forum has 3 such comments" in printed and "outputs of forum." in printed
    assert ingest("forum")[["group", "text"]].to_numpy().tolist() == [["bob", text] for text in texts]


@pytest.mark.parametrize(
    ("text", "id", "columns"),
    [
        ("An earlier zebra", "77", ["--id", "id"]),
        (TEXT, "row-5", ["--id", "id"]),
        (TEXT, "77", ["--id", ""]),
        ("The zebra", "77", ["--id", ""]),
    ],
)
@pytest.mark.parametrize("is_ingested", [True, False])
def test_an_author_that_only_the_queue_knows_leaves_the_export(
    cli, ingest, database, text, id, columns, is_ingested
):
    put(database, {Comment(text.replace("earlier", "edited"), "77", author="ann"): 0.5})
    rows = export("forum", [[id, "", text, ""], ["78", "", "stays", ""]])
    cli("dataset", "add", "forum", rows, *ADD_OPTIONS, *columns, "--from-queue", database.url)
    if is_ingested:
        ingest("forum")
    assert "is read without its authors" in cli("erase", "forum", "--group", "ann", "--yes")
    assert (ingest("forum")["text"].tolist(), queued(database)) == (["stays"], [])


def test_an_export_tells_the_queue_of_an_authors_allowed_comments(cli, add, database):
    put(database, {Comment(TEXT, "77"): 0.1, Comment("> keeps a zebra in the garden\n\nNo."): 0.5})
    add("forum", [["77", "ann", TEXT, ""]], *ALL_COLUMNS, "--from-queue", database.url)
    cli("erase", "forum", "--group", "ann", "--yes")
    assert queued(database) == ["> [erased]\n\nNo."]


def test_the_id_of_an_allowed_comment_finds_its_row_in_an_export_without_ids(cli, add, ingest, database):
    put(database, {Comment(TEXT, "77"): 0.1}, community="site")
    add("forum", [["", "", TEXT, ""]], "--id", "")
    cli("erase", "forum", "--id", "77", "--queue", database.url, "--community", "site", "--yes")
    assert ingest("forum").empty


def test_a_platforms_export_is_searched_by_author_though_its_groups_are_threads(cli, ingest, database):
    posts = [
        {"id": n, "topic_id": n // 3, "post_number": n % 3 + 1, "username": f"user{n}", "raw": text}
        | {"hidden": label == "rude"}
        for n, (text, label) in enumerate([(TEXT, "ok"), *OLD_EXPORT])
    ]
    Path("posts.json").write_text(json.dumps({"posts": posts}))
    put(database, {Comment("An edited zebra", "discourse:0"): 0.5})
    cli("dataset", "add", "forum", "posts.json", "--models", "linear", "--from-queue", database.url)
    assert load_params().datasets["forum"].ingest.columns.group == "topic_id"
    cli("erase", "forum", "--group", "user0", "--yes")
    assert (len(ingest("forum")), queued(database)) == (0, [])


@pytest.mark.parametrize("leaves_the_source", [False, True])
def test_quotes_and_parents_stay_out_and_a_reply_keeps_its_split(cli, add, ingest, leaves_the_source):
    earlier = "At first I wrote about the zebra next door"
    erased = [["77", "ann", earlier, ""], ["77", "ann", TEXT, ""]]
    replies = [
        ["1", "bob", "> a zebra\n\nNo.", "77"],
        ["2", "cy", f'You said "{earlier}", though.', earlier],
        ["3", "di", "Quite.", "1"],
    ]
    before = add("forum", erased + replies)
    cli("erase", "forum", "--id", "77", "--yes")
    later = ["4", "ed", f"> {TEXT}\n\nLate to this.", TEXT]
    export("forum", [*([] if leaves_the_source else erased), *replies, later])
    after = ingest("forum")
    assert after[["text", "context"]].to_numpy().tolist() == [
        ["> [erased]\n\nNo.", ""],
        ['You said "[erased]", though.', ""],
        ["Quite.", "> [erased]\n\nNo."],
        ["> [erased]\n\nLate to this.", ""],
    ]
    assert after[["key", "split"]][:3].to_numpy().tolist() == before[["key", "split"]][1:].to_numpy().tolist()
    assert "zebra" not in Path("params.yaml").read_text()


def test_other_datasets_lose_the_text_and_one_erasure_may_follow_another(cli, add, ingest):
    second = "The zebra has eaten all of my runner beans"
    add("forum", [["77", "ann", TEXT, ""], ["78", "ann", second, ""]])
    add(
        "copy",
        [["5", "ann", TEXT, ""], ["6", "bob", f"> {second}\n\nOh no.", second], ["77", "cy", "stays", ""]],
    )
    for id in ("77", "78", "78"):
        assert "outputs of forum, copy." in cli("erase", "forum", "--id", id, "--yes")
    assert ingest("copy")[["text", "context"]].to_numpy().tolist() == [
        ["> [erased]\n\nOh no.", ""],
        ["stays", ""],
    ]


def test_a_text_is_found_where_it_is_only_a_context(cli, add, ingest):
    add("forum", [["1", "bob", "No.", "older words"]])
    assert "No row of forum has the text" in cli("erase", "forum", "--text", "older", "--yes", fails=True)
    cli("erase", "forum", "--text", "older  words", "--yes")
    assert ingest("forum")["context"].tolist() == [""]


def test_a_source_that_cannot_be_searched_is_named_and_still_loses_the_text(cli, add, ingest):
    add("forum", [["77", "ann", TEXT, ""]])
    cli("dataset", "add", "copy", export("copy", [["5", "ann", TEXT, ""]]), *ADD_OPTIONS)
    Path("copy.csv").rename("away")
    assert "The source of copy could not be searched" in cli("erase", "forum", "--id", "77", "--yes")
    Path("away").rename("copy.csv")
    assert ingest("copy").empty


@pytest.mark.parametrize(("name", "is_removed"), [("forum", True), ("other", True), ("other", False)])
def test_a_dataset_that_is_added_later_lacks_what_was_erased(cli, add, name, is_removed):
    rows = [["77", "ann", TEXT, ""], ["78", "ann", "thanks", ""], ["79", "bob", "thanks", ""]]
    add("forum", rows)
    cli("erase", "forum", "--group", "ann", "--yes")
    if is_removed:
        cli("dataset", "remove", "forum")
    assert add(name, rows)["id"].tolist() == ["79"]
    assert list(load_params().erased) == (["forum"] if is_removed and name == "other" else [])


def test_what_a_removed_dataset_left_behind_goes_and_is_remembered(cli, add):
    add("forum", [["77", "ann", TEXT, ""]])
    add("old", [["5", "ann", TEXT, ""]])
    cli("dataset", "remove", "old")
    cli("erase", "forum", "--id", "77", "--yes")
    assert not Path("data/ingested/old").exists()
    assert add("old", [["5", "ann", "An edited zebra", ""]]).empty


def test_the_marks_of_earlier_releases_keep_out_what_they_did(add, ingest):
    add("forum", [["77", "ann", "edited", ""], ["1", "bob", f"@cy {TEXT}!", ""], ["2", "bob", "No.", TEXT]])
    with editing() as document:
        document["datasets"]["forum"]["ingest"]["erased"] = ["id-c7da4ec39fdbb134", "text-34e9711172677bcd"]
    assert ingest("forum")[["text", "context"]].to_numpy().tolist() == [["No.", ""]]
