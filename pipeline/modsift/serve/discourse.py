"""Taking posts down through Discourse's API, and bringing them back.

Only a flag hides a post, and a user can flag a post once. So a second removal deletes it, which staff can
undo. Each step starts from what Discourse says of the post, and ends by checking that.
"""

import json
from collections.abc import Sequence
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import requests
from pydantic import BaseModel, ValidationError

from modsift.core.errors import ModsiftError
from modsift.queue.records import NoEffectError, RateLimitError
from modsift.serve.live import is_spam
from modsift.serve.settings import SECRETS

if TYPE_CHECKING:
    from modsift.queue.webhook import Message


REPLY_SECONDS = 10
_PREFIX, _INAPPROPRIATE, _SPAM, _REGULAR = "discourse:", 4, 8, 1
_SYSTEM, _SYSTEM_ID = "system", -1
_REFUSALS = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)
_Answer = TypeVar("_Answer", bound=BaseModel)


class _User(BaseModel):
    id: int
    username: str
    staff: bool = False


class _Session(BaseModel):
    current_user: _User


class _Action(BaseModel):
    id: int
    acted: bool = False
    """Whether the user who asks has taken it."""


class _Post(BaseModel):
    id: int
    topic_id: int
    post_number: int
    post_type: int
    hidden: bool
    deleted_at: str | None = None
    deleted_by: _User | None = None
    user_deleted: bool = False
    actions_summary: list[_Action] = []
    reviewable_score_pending_count: int = 0

    @property
    def is_shown(self) -> bool:
        """Of one that its author has deleted, only a line that says so is left."""
        return not (self.hidden or self.deleted_at or self.user_deleted)

    @property
    def has_our_flag(self) -> bool:
        return any(each.acted and each.id in (_INAPPROPRIATE, _SPAM) for each in self.actions_summary)

    @property
    def deletion_path(self) -> str:
        """A first post is deleted and recovered only with its topic."""
        return f"/t/{self.topic_id}" if self.post_number == 1 else f"/posts/{self.id}"


class _Stream(BaseModel):
    posts: list[_Post]
    """The first few."""
    stream: list[int] = []


class _Topic(BaseModel):
    post_stream: _Stream

    @property
    def has_replies(self) -> bool:
        posts, every = self.post_stream.posts, self.post_stream.stream
        replies = [each for each in posts if each.post_number > 1 and each.post_type == _REGULAR]
        return len(every) > len(posts) or any(each.is_shown for each in replies)


def _read(kind: type[_Answer], reply: requests.Response) -> _Answer:
    try:
        return kind.model_validate_json(reply.content)
    except ValidationError:
        raise ModsiftError(
            f"The reply (status {reply.status_code}) is not Discourse's. Check the URL of --discourse."
        ) from None


class _Api(NamedTuple):
    url: str
    key: str
    username: str | None

    def call(self, method: str, path: str, **fields: str | int) -> requests.Response:
        """Return a success, or a refusal. Any other reply is an error that may pass."""
        headers = {"Api-Key": self.key} | ({"Api-Username": self.username} if self.username else {})
        try:
            reply = requests.request(
                method,
                f"{self.url}{path}.json",
                data=fields,
                headers=headers,
                timeout=REPLY_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ModsiftError(f"Discourse gave no reply ({type(error).__name__}).") from None
        status = reply.status_code
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            raise RateLimitError(
                "Discourse takes no more requests for a while.", reply.headers.get("Retry-After")
            )
        if status // 100 != 2 and status not in _REFUSALS:
            advice = " Give --discourse the URL that it redirects to." if reply.is_redirect else ""
            raise ModsiftError(f"Discourse answered with the status {status}.{advice}")
        return reply


class _Staff(NamedTuple):
    """A staff user whose key Discourse has accepted."""

    api: _Api
    user: _User


class Discourse:
    def __init__(self, url: str, key: str, user: str | None) -> None:
        self.url = url.rstrip("/")
        # A single user's key needs no name, and takes no other's. A key for all users needs one.
        self._apis = [_Api(self.url, key, name) for name in ([user] if user else [None, _SYSTEM])]
        self._known: _Staff | None = None

    @staticmethod
    def caller_id(post: int) -> str:
        return f"{_PREFIX}{post}"

    def _sign_in(self) -> _Staff:
        for api in self._apis:
            reply = api.call("GET", "/session/current")
            if reply.status_code == HTTPStatus.FORBIDDEN:
                continue
            user = _read(_Session, reply).current_user
            if not user.staff:
                raise ModsiftError("The user of the API key is not staff in Discourse. Make it an admin.")
            return _Staff(api, user)
        raise ModsiftError(
            f"Discourse refuses the API key. {SECRETS['discourse_key']} needs the scope Global, "
            "and --discourse-user, if given, must be the key's user."
        )

    @property
    def _staff(self) -> _Staff:
        self._known = self._known or self._sign_in()
        return self._known

    def _post(self, id: int) -> _Post | None:
        """Return None if the post is gone for good."""
        reply = self._staff.api.call("GET", f"/posts/{id}")
        if reply.ok:
            return _read(_Post, reply)
        self._known = self._sign_in()  # a key that was revoked meanwhile is refused in the same way
        if reply.status_code == HTTPStatus.NOT_FOUND:
            return None
        raise NoEffectError("The user of the API key may not see this post in Discourse. Make it an admin.")

    def _topic(self, post: _Post) -> _Topic:
        return _read(_Topic, self._staff.api.call("GET", f"/t/{post.topic_id}"))

    def _change(self, post: _Post, method: str, path: str, **fields: str | int) -> _Post | None:
        """Return the post as it then is. A refusal may only mean that somebody else was faster."""
        self._staff.api.call(method, path, **fields)
        return self._post(post.id)

    def _flag(self, post: _Post, labels: Sequence[str], **fields: str) -> _Post | None:
        kind = _SPAM if labels and all(map(is_spam, labels)) else _INAPPROPRIATE
        return self._change(post, "POST", "/post_actions", id=post.id, post_action_type_id=kind, **fields)

    def flag(self, id: int, labels: Sequence[str]) -> None:
        """Bring a post before Discourse's own moderators."""
        post = self._post(id)
        if post and post.is_shown and not post.has_our_flag:
            post = self._flag(post, labels)
        if post and post.is_shown and not post.has_our_flag:
            raise NoEffectError("Discourse does not take a flag on this post.")

    def remove(self, id: int, labels: Sequence[str], insist: bool) -> None:
        """Hide a post, or else delete it. Only with `insist` does that overrule Discourse's moderators."""
        post = self._post(id)
        if post and post.is_shown and not post.has_our_flag:
            post = self._flag(post, labels, take_action="true")
        if not (post and post.is_shown):
            return
        if not (insist or post.reviewable_score_pending_count):
            raise NoEffectError("Discourse will not hide this post. Its moderators may have restored it.")
        if post.post_number == 1 and self._topic(post).has_replies:
            raise NoEffectError(
                "Discourse will not hide this first post, and deleting it would delete the replies too. "
                "Edit or delete it in Discourse."
            )
        post = self._change(post, "DELETE", post.deletion_path)
        if post and post.is_shown:
            raise NoEffectError("Discourse will neither hide nor delete this post. Edit it in Discourse.")

    def _is_our_deletion(self, post: _Post) -> bool:
        deleter = post.deleted_by and post.deleted_by.id
        # Discourse itself deletes a post that has been hidden for 30 days.
        has_expired = deleter == _SYSTEM_ID and post.hidden and post.has_our_flag
        return deleter == self._staff.user.id or has_expired

    def restore(self, id: int) -> None:
        """Undo a removal. What anybody else has hidden or deleted stays so."""
        post = self._post(id)
        if post and post.user_deleted:
            return
        if post and post.deleted_at:
            if not self._is_our_deletion(post):
                raise NoEffectError("Discourse's staff have deleted this post. They can restore it there.")
            post = self._change(post, "PUT", f"{post.deletion_path}/recover")
        if post and post.hidden:
            if not post.has_our_flag:
                raise NoEffectError("Other people's flags hide this post. Discourse's staff can unhide it.")
            post = self._change(post, "PUT", f"/posts/{id}/unhide")
        if not post:
            raise NoEffectError("Discourse no longer has this post.")
        if not post.is_shown:
            raise NoEffectError("Discourse refuses to show this post again. Restore it there.")

    def __call__(self, message: "Message") -> None:
        """Carry out a decision from the queue's outbox."""
        data = json.loads(message.body)["data"]
        prefix, _, number = (data["id"] or "").partition(":")
        if f"{prefix}:" != _PREFIX or not (number.isascii() and number.isdecimal()):
            return
        action, previous = data["action"], data["previous_action"]
        if action == "remove":
            self.remove(int(number), data["labels"] or [], insist=not data.get("repeat"))
        elif previous == "remove" or (previous, action) == ("review", "allow"):
            self.restore(int(number))
