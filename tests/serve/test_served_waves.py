"""Precedents and waves through two servers that share a queue."""

from contextlib import ExitStack

from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import serving

SPAM = "Solid oak garden furniture is for sale in my webshop, offer {}"


def test_posts_that_name_no_author_make_one_wave_whose_removal_counts_on_every_server(tmp_path, new_queue):
    def score(server, text):
        (result,) = server.post("/v1/score", {"texts": [text]}).json()["results"]
        return result["action"], result.get("reason")

    with ExitStack() as stack:
        database = stack.enter_context(Database(url := new_queue(), create=True))
        key = bearer(add_account(database, "one"))
        servers = [
            stack.enter_context(serving("builtin", tmp_path, f"--queue {url} --audit-rate 0")) for _ in "ab"
        ]
        answers = [score(servers[k % 2], SPAM.format(k)) for k in range(8)]
        assert answers[4:] == [("review", "wave")] * 4
        card = servers[0].post("/v1/review/next", {}, headers=key).json()["item"]
        assert card["wave"]["size"] == 8
        decision = {"ids": [card["decision_id"]], "action": "remove"}
        assert servers[0].post("/v1/review/decide", decision, headers=key).json()["along"] == 7
        assert score(servers[1], card["text"]) == ("remove", "precedent")
        assert score(servers[1], SPAM.format(99)) == ("remove", "wave")
