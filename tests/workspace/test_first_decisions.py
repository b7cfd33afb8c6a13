"""A community's first decisions: their sample, their labels, the gate on them, and when they retrain."""

import random
from pathlib import Path

import pytest

import modsift
from forum import forum_posts
from helpers import ROOT, build, write_rows
from modsift.core.errors import ModsiftError
from modsift.data.table import Table
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.records import Version
from modsift.queue.store import communities
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.moderating import Moderation
from modsift.registry.models import ModelRegistry, locate
from modsift.workspace.learner import Learner, next_milestone
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit
from modsift.workspace.start import first_key, started

pytestmark = pytest.mark.usefixtures("by_default")


class Forum:
    def __init__(self, community, database, cli):
        self.community, self.database, self._cli, self._sent = community, database, cli, 0

    def moderate(self, posts, audit_rate=1, decides=lambda item: True):
        """Send posts, each with the rule that it breaks or None, and decide those that wait."""
        name, digest, load = locate("forum@live")
        model = load()
        comments = [
            Comment(text, str(self._sent + k), author="one, or they would be a wave")
            for k, text in enumerate(posts)
        ]
        self._sent += len(posts)
        verdicts, version = judge(model, list(posts)), Version.of(model, name, digest)
        Intake(self.database).add(arrivals("", version, comments, verdicts, audit_rate))
        for item in filter(decides, find_items(self.database, "waiting", Filter(), 1000)):
            rule = posts[item.text]
            outcome = "remove" if rule else "allow"
            Moderation(self.database).decide("one", [item.decision_id], outcome, rule=rule)

    def retrain(self):
        self._cli("stage", "collect", "forum")
        build(self._cli, "forum")
        decision = submit(load_params(), "forum", None)
        print(decision.reason)
        return decision


@pytest.fixture
def forum(cli, workspace):
    random.seed(0)
    with started(workspace, "forum", None, []) as community, Database(community.queue) as database:
        communities.join(database, communities.Claim("", "forum"))
        yield Forum(community, database, cli)


def test_decisions_replace_the_built_in_model_and_teach_each_rule_that_is_not_rare(forum, cli):
    forum.moderate(forum_posts(90, {"No selling": 12}))
    assert forum.retrain().action == "promoted"
    first = modsift.load("forum@live")
    assert first.labels == ["ok", "No selling"]
    assert first.rule.audited_share == pytest.approx(12 / 102, abs=0.001)

    forum.moderate(forum_posts(20, {"No spoilers": 12, "No doxxing": 1}, seed=1))
    assert forum.retrain().action == "promoted"
    second, new = modsift.load("forum@live"), forum_posts(3, {"No selling": 3, "No spoilers": 3}, seed=2)
    assert second.labels == ["ok", "No selling", "No spoilers", "flagged"]
    assert second.predict(list(new)) == [rule or "ok" for rule in new.values()]
    assert "remove" not in second.actions(list(new))

    old = forum_posts(40, {"No doxxing": 20}, seed=3)
    write_rows(
        "old.csv", [["text", "label"], *([text, "gone" if rule else "kept"] for text, rule in old.items())]
    )
    printed = cli(
        "dataset", "add", "forum", "old.csv", "--text", "text", "--label", "label", "--positive", "gone"
    )
    assert "forum now learns from the export too. modsift start is running here" in printed
    assert forum.retrain().action == "promoted"
    assert modsift.load("forum@live").labels_read == 135 + 60


def test_decisions_that_follow_no_rule_promote_nothing(forum):
    texts = list(forum_posts(80, {}))
    forum.moderate({text: "No selling" if k % 5 == 0 else None for k, text in enumerate(texts)})
    assert forum.retrain().action == "held"
    assert ModelRegistry("forum").index().live == 1


def test_decisions_that_are_no_sample_train_and_cannot_replace_the_live_model(forum):
    posts = forum_posts(60, {"No selling": 15})
    forum.moderate(posts, decides=lambda item: int(item.id) >= 20)
    decision = forum.retrain()
    assert (decision.action, decision.reason[:31]) == ("held", "too little of the audit sample ")
    assert "not of all traffic" in Table.load(Path("data/ingested/forum")).about["warnings"]


def test_a_dataset_of_a_queue_starts_from_an_imported_live_model(forum, cli):
    forum.moderate(forum_posts(50, {"No selling": 10}))
    cli("dataset", "remove", "forum")
    cli(
        "registry",
        "submit",
        "forum",
        "--model",
        ROOT / "tests/stored/format-4/more/imported",
        "--promote",
        "ours",
    )
    cli("dataset", "add", "forum", "--from-queue", forum.community.queue)
    assert load_params().dataset("forum").models == {"frozen": {"prior": "priors/forum-2"}}
    assert forum.retrain().action == "promoted"


def test_retrainings_come_at_each_hundred_decisions_and_later_at_a_fifth_more():
    asked = [0, 49, 50, 63, 100, 299, 300, 599, 600, 720]
    assert list(map(next_milestone, asked)) == [50, 50, 100, 100, 200, 300, 400, 600, 720, 864]


def test_the_page_is_told_what_it_waits_for_and_a_restart_goes_on_from_there(forum, monkeypatch):
    def checked(learner):
        learner.check()
        learner.check()  # no decision has come in between
        return communities.learning_of(forum.database, "")

    monkeypatch.setattr(Learner, "_run_flow", lambda _: bool(forum.retrain()))
    learner = Learner(forum.community)
    learning = checked(learner)
    assert "The built-in model is live" in learning["live"]
    assert learning["waiting_for"] == "It retrains after 50 more decisions."
    forum.moderate(forum_posts(50, {"No selling": 2}))
    assert (
        checked(learner)["waiting_for"] == "It retrains once you have removed 5 comments. You have removed 2."
    )

    forum.moderate(forum_posts(0, {"No selling": 10}, seed=1))
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "_run_flow", lambda _: False)
        learning = checked(learner)
    assert "A retraining failed" in learning["last_attempt"]
    assert (learning["version"], learning["decisions"], learning["training"]) == (1, 0, False)

    learning = checked(Learner(forum.community))
    assert "Your own model is live, as forum@2" in learning["live"]
    assert learning["learned_from"].startswith("It has learned from 62 decisions of yours.")
    assert checked(Learner(forum.community))["waiting_for"] == "It retrains after 38 more decisions."
    assert len(ModelRegistry("forum").index().versions) == 2


def test_a_second_start_changes_nothing_and_gives_no_second_key(tmp_path):
    folder, keys, stored = tmp_path / "Café Forum", [], set()
    for _ in range(2):
        with started(folder, None, None, []) as community:
            assert community.sources == {"": "caf-forum@live"}
            keys.append(first_key(community))
            stored.add((Path("params.yaml").read_text(), len(ModelRegistry("caf-forum").index().decisions)))
            with pytest.raises(ModsiftError, match="is running in"), started(folder, None, None, []):
                pass
    assert (keys[0][:4], keys[1], len(stored)) == ("msq_", None, 1)
    with (
        pytest.raises(ModsiftError, match="learns from the queue"),
        started(folder, None, "sqlite:///b.db", []),
    ):
        pass


def test_start_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds other files" in cli("start", tmp_path, fails=True)
    assert "not a valid name" in cli("start", tmp_path / "new", "--name", "My Forum", fails=True)
    assert "absent.yaml" in cli("start", tmp_path / "new", "--rules", "absent.yaml", fails=True)
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]
