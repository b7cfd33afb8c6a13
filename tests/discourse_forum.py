"""A stand-in for the part of Discourse's API that modsift uses. Its rules are those of Discourse's source.

See there `default_current_user_provider.rb`, `post_guardian.rb`, `post_action_creator.rb`, `post.rb`,
`post_revisor.rb`, `post_destroyer.rb`, and the controllers of posts and topics.
"""

import hmac
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

from services import Receiver

SECRET = "discourse"
FOR_BOT, FOR_MEMBER, FOR_ALL = "key-of-bot", "key-of-member", "key-for-all"
USERS, STAFF = {"system": -1, "bot": 2, "admin": 3, "member": 5}, ("system", "bot", "admin")


@dataclass(eq=False)
class Topic:
    id: int
    posts: list = field(default_factory=list)
    is_listed: bool = True
    is_deleted: bool = False
    is_protected: bool = False
    """Such as the one that describes a category, which nobody can delete."""


@dataclass(eq=False)
class Post:
    id: int
    raw: str
    topic: Topic
    number: int
    version: int = 1
    hidden: bool = False
    times_hidden: int = 0
    deleted_by: str | None = None
    user_deleted: bool = False
    is_private: bool = False
    flags: dict = field(default_factory=dict)
    pending: int = 0
    """How many flags wait for a moderator."""

    @property
    def is_shown(self):
        return not (self.hidden or self.deleted_by or self.topic.is_deleted)


class RefusedError(Exception):
    pass


def _ensure(condition, status=403):
    if not condition:
        raise RefusedError(status)


class Forum(Receiver):
    """With a `status`, every request gets that."""

    def __init__(self):
        self.posts, self.topics, self.requests, self.status = {}, {}, [], None
        self.keys, self.allows_flags = {FOR_BOT: "bot", FOR_MEMBER: "member", FOR_ALL: None}, True
        forum = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
                try:
                    _ensure(not forum.status, forum.status)
                    status, body = 200, forum.answer(self.command, self.path, self.headers, fields)
                except RefusedError as refusal:
                    status, body = refusal.args[0], {"errors": ["Refused."]}
                forum.requests.append((self.command, self.path, status))
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "40")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode() if body else b"")

            do_GET = do_POST = do_PUT = do_DELETE = answer

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    # What people do on the forum

    def write(self, raw, topic=None, is_first=False):
        if not (topic or is_first):
            topic = self.write("A question.", is_first=True).topic
        topic = topic or Topic(1000 + len(self.topics))
        post = Post(len(self.posts) + 1, raw, topic, len(topic.posts) + 1)
        self.posts[post.id], self.topics[topic.id] = post, topic
        topic.posts.append(post)
        return post

    def edit(self, post, raw):
        """An author's edit brings back a post that was hidden for the first time, and clears its flags."""
        post.raw, post.version = raw, post.version + 1
        if post.hidden and post.times_hidden == 1:
            post.flags.clear()
            self.unhide(post)

    def flag(self, user, post, kind=4, take_action=False):
        _ensure(self.allows_flags and not post.hidden and user not in post.flags)
        post.flags[user] = kind
        post.pending += 1
        if take_action and user in STAFF:
            post.hidden, post.times_hidden, post.pending = True, post.times_hidden + 1, 0
            if not any(each.is_shown for each in post.topic.posts):
                post.topic.is_listed = False

    def unhide(self, post):
        """The flags stay."""
        _ensure(post.hidden)
        post.hidden = False
        post.topic.is_listed |= post.number == 1

    def delete(self, user, post):
        post.deleted_by, post.pending = user, 0
        post.topic.is_deleted |= post.number == 1

    def tell(self, server, post, prefix="", event="post_created", secret=SECRET, **fields):
        """Send the webhook."""
        data = post and self._json("system", post) | {"username": "member", "user_id": 5} | fields
        body = json.dumps({"post": data} if post else {"ping": "OK"}).encode()
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {"X-Discourse-Event": event, "X-Discourse-Event-Signature": signature}
        return server.post(f"{prefix}/v1/discourse", data=body, headers=headers)

    # The API

    def _user(self, headers):
        _ensure(headers["Api-Key"] in self.keys)
        owner, named = self.keys[headers["Api-Key"]], (headers["Api-Username"] or "").lower()
        _ensure(named in (owner, "") if owner else named in USERS)
        return owner or named

    def _json(self, user, post):
        kinds = sorted(set(post.flags.values()))
        deleter = post.deleted_by and {"id": USERS[post.deleted_by], "username": post.deleted_by}
        return {
            "id": post.id,
            "raw": post.raw,
            "version": post.version,
            "topic_id": post.topic.id,
            "post_number": post.number,
            "post_type": 1,
            "hidden": post.hidden,
            "deleted_at": post.deleted_by and "2026-03-01T12:00:00.000Z",
            "user_deleted": post.user_deleted,
            "actions_summary": [
                {"id": kind, "count": 1} | ({"acted": True} if post.flags.get(user) == kind else {})
                for kind in kinds
            ],
            "reviewable_score_pending_count": post.pending,
        } | ({"deleted_by": deleter} if deleter else {})

    def _find(self, user, kind, id):
        """Return a post, or the first of a topic."""
        found = (self.posts if kind == "posts" else self.topics).get(int(id))
        _ensure(found, 404)
        post = found if kind == "posts" else found.posts[0]
        _ensure(user in STAFF or not post.deleted_by, 404)
        _ensure(not post.is_private)
        return post

    def answer(self, method, path, headers, fields):
        user = self._user(headers)
        if (method, path) == ("GET", "/session/current.json"):
            return {"current_user": {"id": USERS[user], "username": user, "staff": user in STAFF}}
        if (method, path) == ("POST", "/post_actions.json"):
            post = self._find(user, "posts", fields["id"])
            self.flag(user, post, int(fields["post_action_type_id"]), fields.get("take_action") == "true")
            return self._json(user, post)
        route = re.fullmatch(r"/(posts|t)/(\d+)(?:/(unhide|recover))?\.json", path)
        _ensure(route, 404)
        kind, id, verb = route.groups()
        post = self._find(user, kind, id)
        _ensure(method == "GET" or user in STAFF)
        match method, kind, verb:
            case "GET", "posts", None:
                return self._json(user, post)
            case "GET", "t", None:
                posts = [self._json(user, each) for each in post.topic.posts if not each.deleted_by]
                return {"post_stream": {"posts": posts[:20], "stream": [each["id"] for each in posts]}}
            case "PUT", "posts", "unhide":
                self.unhide(post)
            case "DELETE", "posts", None:
                _ensure(post.number > 1)
                self.delete(user, post)
            case "DELETE", "t", None:
                _ensure(not (post.topic.is_deleted or post.topic.is_protected), 422)
                self.delete(user, post)
            case "PUT", _, "recover":
                _ensure(post.deleted_by)
                post.deleted_by = None
                post.topic.is_deleted &= post.number > 1
            case _:
                raise RefusedError(404)
        return None
