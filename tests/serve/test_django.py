"""The example in integrations/django, in a new Django project beside a real server."""

import shlex
import shutil
from types import SimpleNamespace

import pytest
import requests

from helpers import ROOT, removing
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import Server, background, environment, free_ports, run, until

EXAMPLE = ROOT / "integrations/django/comments.py"
SECRET, TOKEN = "whsec_" + "c2VjcmV0" * 4, "t" * 32
RULES = "rules: [{name: No spoilers, text: Do not give away plots., words: [ending], action: review}]"
SIGN_IN = """
from django.contrib.auth.models import User
from django.test import Client
for name in ("writer", "reader"):
    client = Client()
    client.force_login(User.objects.create(username=name))
    print(client.cookies["sessionid"].value)
"""


@pytest.fixture
def site(tmp_path):
    (own, theirs), url = free_ports(2), f"sqlite:///{tmp_path}/queue.db"
    with Database(url, create=True) as database:
        database.migrate()
        keys = {role: add_account(database, role, role) for role in ("site", "moderator")}
    variables = environment(
        tmp_path,
        MODSIFT_URL=f"http://127.0.0.1:{theirs}",
        MODSIFT_SITE_KEY=keys["site"],
        MODSIFT_WEBHOOK_SECRET=SECRET,
    )
    removing("fast").save(tmp_path / "m")
    (tmp_path / "rules.yaml").write_text(RULES)
    run("django-admin startproject forum . && python manage.py startapp comments", tmp_path, variables)
    shutil.copy(EXAMPLE, tmp_path / "comments/models.py")
    with (tmp_path / "forum/settings.py").open("a") as file:
        file.write("INSTALLED_APPS += ['comments']\n")
    with (tmp_path / "forum/urls.py").open("a") as file:
        file.write("from django.urls import include\n")
        file.write("urlpatterns += [path('comments/', include('comments.models'))]\n")
    run("python manage.py makemigrations comments && python manage.py migrate", tmp_path, variables)

    base, users = f"http://127.0.0.1:{own}/comments/", []
    for session in run(f"python manage.py shell -v 0 -c {shlex.quote(SIGN_IN)}", tmp_path, variables).split():
        users.append(user := requests.Session())
        user.cookies.update({"sessionid": session, "csrftoken": TOKEN})
        user.headers["X-CSRFToken"] = TOKEN
    serve = f"modsift serve m --port {theirs} --queue {url} --rules rules.yaml --webhook {base}webhook"
    django = f"python manage.py runserver --noreload 127.0.0.1:{own}"
    with background(django, tmp_path, variables, tmp_path / "django.log"):
        until(lambda: requests.get(base, timeout=60).status_code == 400)
        yield SimpleNamespace(
            url=base,
            users=users,
            moderator=bearer(keys["moderator"]),
            log=(log := tmp_path / "server.log"),
            modsift=lambda: background(serve, tmp_path, variables, log),
        )


def test_the_example_is_under_60_lines():
    assert len(EXAMPLE.read_text().splitlines()) < 60


def test_the_example_holds_a_comment_follows_the_webhook_and_tells_only_its_author(site):
    writer, reader = site.users

    def notice(reply):
        return writer.get(reply.url).json()

    early = writer.post(site.url, {"text": "thanks for the photo"})
    assert early.json()["action"] == "unjudged"
    with site.modsift():
        server = Server(site.log)
        held = writer.post(site.url, {"text": "thanks for the photo of the ending"})
        assert (held.json()["action"], notice(early)["action"]) == ("review", "allow")
        assert "Do not give away plots." in held.json()["notice"]
        assert [each.get(held.url).status_code for each in (reader, requests)] == [404, 404]

        id = server.get("/v1/comments/2", headers=site.moderator).json()["decision_id"]
        for route, fields, action, said in [
            (
                "decide",
                {"action": "remove", "rule": "No spoilers"},
                "remove",
                "A moderator made this decision.",
            ),
            ("undo", {}, "review", "is held"),
            ("decide", {"action": "allow"}, "allow", "allowed by a moderator"),
        ]:
            server.post(f"/v1/review/{route}", {"ids": [id], **fields}, headers=site.moderator)
            until(lambda action=action: notice(held)["action"] == action, 60)
            assert said in notice(held)["notice"]

    unsigned = {"data": {"id": "2", "action": "remove"}}
    signed = {"Webhook-Id": "a", "Webhook-Timestamp": "1", "Webhook-Signature": "v1,AAAA"}
    for headers in ({}, signed):
        assert requests.post(f"{site.url}webhook", json=unsigned, headers=headers).status_code == 401
