"""Statements of reasons, and the counts of a period."""

import csv
import json
import re
from datetime import UTC, datetime

import pytest

from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.store.communities import Claim, join
from modsift.queue.store.intake import Intake
from modsift.queue.store.moderating import Moderation, withdraw
from modsift.queue.store.reports import Report, add_report
from modsift.queue.store.rules import save_rules
from modsift.queue.store.statements import HOW_TO_APPEAL, statement
from modsift.queue.store.upkeep import expire
from modsift.queue.transparency import NO_RULE, Period, count
from modsift.rules.book import Rule, Rules
from queues import judged, put, version

SPAM = Rule(name="No spam", text="Do not post discount codes.", words=["coinblast"], action="remove")
CIVIL = Rule(name="Be civil", text="Do not insult people.")
JANUARY, FEBRUARY = Period.parse("2026-01-01", "2026-01-31"), Period.parse("2026-02-01", "2026-02-28")


@pytest.fixture
def at(monkeypatch):
    """Set the clock, which then moves on by a millisecond whenever it is read."""
    now = [0.0]

    def read():
        now[0] += 0.001
        return now[0]

    def set_to(moment):
        now[0] = datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()

    monkeypatch.setattr("time.time", read)
    set_to("2026-01-10")
    return set_to


def post(database, id, harm, text=None, community="", **fields):
    comment = Comment(text or f"the text of {id}", id, author=f"author-of-{id}")
    new = arrivals(community, version(), [comment], [judged(harm)._replace(**fields)])
    return Intake(database).add(new)[0].decision_id


def by_rule(database, id, rule=SPAM, **options):
    return post(database, id, 0.1, action="remove", reason="rule", rule=rule.name, **options)


def report(database, id, reporter="reporter-one"):
    add_report(database, "forum", Report("", id, reporter, "a reporter's words", text=f"the text of {id}"))


def cells(database, period=JANUARY, **options):
    found = count(database, period, **options).cells
    return {" ".join(key).removesuffix(" count"): each for key, each in found.items() if each}


def test_a_statement_cites_the_rule_as_it_was_and_todays_way_to_appeal(database, at):
    save_rules(database, "", Rules(rules=[SPAM]), "admin")
    by_rule(database, "1")
    assert statement(database, "", "1").how_to_appeal == HOW_TO_APPEAL
    at("2026-01-20")
    ads = SPAM.model_copy(update={"name": "No ads", "text": "No selling."})
    save_rules(
        database, "", Rules(rules=[ads], appeal="Use the form."), "admin", renamed={"No spam": "No ads"}
    )
    found = statement(database, "", "1")
    assert (found.decided_by, found.automated_detection, found.automated_decision) == ("rule", True, True)
    assert found.statement.split("\n\n") == [
        "Your comment was removed on 2026-01-10 (UTC).",
        'It was found to break the rule "No spam": Do not post discount codes.',
        "An automated filter for this rule found and removed it. No person has looked at it.",
        "Use the form.",
    ]
    by_rule(database, "2")
    assert (statement(database, "", "2").rule, statement(database, "", "2").rule_text) == (
        "No ads",
        "No selling.",
    )
    assert cells(database)["rule No ads removed"] == 2


def test_a_statement_follows_a_report_an_appeal_and_an_undo_and_names_nobody(database, at):
    save_rules(database, "", Rules(rules=[CIVIL]), "admin")
    id, moderation, said = post(database, "1", 0.125), Moderation(database), []

    def now(*fields):
        said.append(found := statement(database, "", "1"))
        return tuple(getattr(found, each) for each in fields)

    report(database, "1")
    assert now("action", "reported", "how_to_appeal") == ("allow", False, None)
    moderation.decide("moderator-one", [id], "remove", note="a private note", rule="Be civil")
    assert now("decided_by", "reported", "rule_text") == ("moderator", True, CIVIL.text)
    assert now("automated_detection", "automated_decision", "appeal") == (False, False, None)
    moderation.appeal("forum", id, "It was a joke.", None)
    assert now("action", "appeal", "how_to_appeal") == ("remove", "waiting", None)
    moderation.decide("moderator-one", [id], "remove", rule="Be civil")
    assert now("appeal", "reported", "puid") == ("refused", True, said[1].puid)
    moderation.undo("moderator-one", [id])
    assert now("appeal") == ("waiting",)
    moderation.decide("moderator-one", [id], "allow")
    assert now("action", "appeal", "rule", "puid") == ("allow", "granted", None, None)
    shown = "".join(each.model_dump_json(exclude={"decided_at"}) for each in said)
    assert not re.search(r"-one|private|words|the text|0\.125", shown)


def test_a_statement_is_about_the_latest_text_in_its_own_community(database, at):
    (
        post(database, "1", 0.95),
        post(database, "1", 0.5, "an edit"),
        post(database, "1", 0.1, community="other"),
    )
    held = statement(database, "", "1")
    assert (held.action, held.decided_by, statement(database, "other", "1").action) == (
        "review",
        "model",
        "allow",
    )
    with database.writing() as connection:
        withdraw(connection, [2])
    erased = statement(database, "", "1")
    assert (erased.action, erased.decided_by, erased.how_to_appeal) == ("remove", "erasure", None)


@pytest.fixture
def month(database, at):
    save_rules(database, "", Rules(rules=[SPAM, CIVIL]), "admin")
    moderation = Moderation(database)
    at("2025-12-31T23:59:59")
    ids = {"old": post(database, "old", 0.95)}
    at("2026-01-01")
    ids |= {
        name: post(database, name, harm)
        for name, harm in zip("abcde", [0.1, 0.1, 0.5, 0.5, 0.95], strict=True)
    }
    ids["f"] = by_rule(database, "f")
    report(database, "a"), report(database, "a", "reporter-two"), report(database, "b")
    moderation.decide("moderator-one", [ids["a"], ids["c"]], "remove", rule="Be civil")
    moderation.decide("moderator-one", [ids["b"]], "allow")
    moderation.decide("moderator-one", [ids["d"]], "remove")
    moderation.undo("moderator-one", [ids["d"]])
    for name in ("old", "e", "f"):
        (
            moderation.appeal("forum", ids[name], "first", None),
            moderation.appeal("forum", ids[name], "more", None),
        )
    moderation.decide("moderator-one", [ids["old"]], "allow")
    at("2026-01-31T23:59:59")
    moderation.decide("moderator-one", [ids["f"]], "remove", rule="No spam")
    at("2026-02-01")
    return ids


def test_a_period_is_counted_and_later_decisions_belong_to_the_next(database, month):
    expected = {
        **{"comments checked": 6, "comments held": 2, "comments removed": 4},
        **{"comments confirmed": 1, "comments restored": 1},
        **{"rule Be civil removed": 2, "rule No spam removed": 1, "rule No spam confirmed": 1},
        **{f"rule {NO_RULE} removed": 1, f"rule {NO_RULE} held": 2},
        **{
            "decided_by rule removed": 1,
            "decided_by moderator removed": 2,
            "decided_by moderator allowed": 2,
        },
        **{"decided_by model removed": 1, "decided_by model held": 2, "decided_by model allowed": 2},
        **{"appeals received": 3, "appeals granted": 1, "appeals refused": 1, "appeals waiting": 1},
        **{"reports received": 3, "reports led to a removal": 1, "reports dismissed": 1},
    }
    assert cells(database) == expected
    assert cells(database, FEBRUARY) == {"appeals waiting": 1}
    moderation = Moderation(database)
    moderation.undo("moderator-one", [month["c"]])
    moderation.decide("moderator-one", [month["e"]], "allow")
    post(database, "a", 0.1, "an edit")
    save_rules(database, "", Rules(rules=[CIVIL.model_copy(update={"name": "BE CIVIL"})]), "admin")
    assert cells(database) == expected
    assert cells(database, FEBRUARY) == {
        **{"comments checked": 1, "comments undone": 1, "comments restored": 1, "appeals granted": 1},
        **{"decided_by model allowed": 1, "decided_by moderator allowed": 1},
    }


def test_an_edit_makes_no_second_appeal_or_report(database, at):
    moderation = Moderation(database)
    for id, edited in [("carried", 0.95), ("fixed", 0.1)]:
        moderation.appeal("forum", post(database, id, 0.95), None, None)
        post(database, id, edited, f"an edit of {id}")
    post(database, "1", 0.1), report(database, "1"), post(database, "1", 0.1, "an edit")
    assert {key: each for key, each in cells(database).items() if key.startswith(("appeals", "reports"))} == {
        "appeals received": 2,
        "appeals waiting": 1,
        "appeals withdrawn": 1,
        "reports received": 1,
    }


def test_a_copy_that_follows_an_undo_leaves_the_past_alone(database, at):
    text, moderation = "get your cheap watches from our shop today, all of them must go", Moderation(database)
    moderation.decide("one", [first := post(database, "1", 0.5, text)], "remove", rule="No spam")
    put(database, [(Comment(text, "2"), 0.1)])
    found, before = statement(database, "", "2"), cells(database)
    assert (found.decided_by, found.automated_decision, found.rule) == ("precedent", True, "No spam")
    assert before["decided_by precedent removed"] == 1
    at("2026-02-01")
    moderation.decide("one", [first], "allow")
    assert (cells(database), statement(database, "", "2").action) == (before, "allow")
    assert cells(database, FEBRUARY)["comments restored"] == 2


def run(cli, database, *options, first="2026-01-01", last="2026-01-31", fails=False):
    return cli("transparency", "--queue", database.url, "--from", first, "--to", last, *options, fails=fails)


def test_the_statements_have_the_databases_form_and_no_personal_data(database, month, cli, tmp_path):
    run(cli, database, "--statements", path := tmp_path / "s.jsonl")
    written = path.read_text()
    found = [json.loads(line) for line in written.splitlines()]
    keys = "incompatible_content_ground", "source_type", "automated_detection", "automated_decision"
    assert [[each[key] for key in keys] for each in found] == [
        ["The community's rules", "SOURCE_VOLUNTARY", "Yes", "AUTOMATED_DECISION_FULLY"],
        ["No spam", "SOURCE_VOLUNTARY", "Yes", "AUTOMATED_DECISION_FULLY"],
        ["Be civil", "SOURCE_TYPE_OTHER_NOTIFICATION", "No", "AUTOMATED_DECISION_NOT_AUTOMATED"],
        ["Be civil", "SOURCE_VOLUNTARY", "Yes", "AUTOMATED_DECISION_NOT_AUTOMATED"],
    ]
    assert [each["puid"] for each in found] == [statement(database, "", id).puid for id in "efac"]
    assert len({each["puid"] for each in found}) == 4
    assert not re.search("|".join(["-one", "author-", "the text", "coinblast", *month.values()]), written)
    Moderation(database).decide("moderator-one", list(month.values()), "allow")
    run(cli, database, "--statements", path)
    assert path.read_text() == written


def test_a_rules_name_stays_text_on_the_page_and_in_a_spreadsheet(database, at, cli, tmp_path):
    post(database, "1", 0.95, rule="=SUM(1)<script>\x1b[2J")  # a policy's rule may have any name
    at("2026-02-01")
    printed = run(cli, database, "-o", page := tmp_path / "r.html", "-o", table := tmp_path / "r.csv")
    assert "=SUM(1)<script> [2J" in printed
    assert "&lt;script&gt;" in page.read_text() and "<script" not in page.read_text()
    rows = [row for row in csv.DictReader(table.read_text().splitlines()) if row["table"] == "rule"]
    assert [(row["name"][:5], row["measure"], row["count"], row["complete"]) for row in rows] == [
        ("'=SUM", "removed", "1", "yes"),
        ("'=SUM", "held", "0", "yes"),
        ("'=SUM", "confirmed", "0", "yes"),
    ]


def test_it_says_when_counts_are_incomplete(database, at, cli):
    join(database, Claim(""))
    post(database, "1", 0.95)
    assert "not over" in run(cli, database)
    at("2026-03-01")
    assert count(database, JANUARY).warnings == []
    expire(database, [""], datetime(2026, 1, 15, tzinfo=UTC).timestamp())
    assert "up to 2026-01-15 may be too low" in run(cli, database)
    assert count(database, FEBRUARY).warnings == []


@pytest.mark.parametrize(
    ("first", "options", "cause"),
    [
        ("01/02/2026", [], "--from: '01/02/2026' is no date of the form YYYY-MM-DD"),
        ("2026-02-30", [], "is no date"),
        ("2026-02-01", [], "is before --from"),
        ("2026-01-01", ["-o", "report.pdf"], "ends in .html or .csv"),
        ("2026-01-01", ["--statements", "queue.db"], "ends in .jsonl"),
        ("2026-01-01", ["--community", "typo"], "no community 'typo'"),
    ],
)
def test_bad_options_are_refused(database, cli, first, options, cause):
    assert cause in run(cli, database, *options, first=first, fails=True)
