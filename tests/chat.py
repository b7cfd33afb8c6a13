"""A stand-in for Discord's REST API and gateway, on loopback. It has one server."""

import asyncio
import json
import shlex
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace
from urllib.parse import unquote

from aiohttp import web
from discord.utils import time_snowflake

from services import background, environment, free_ports, until

TOKEN, CONTENT_INTENT = "dummy.bot-token", 1 << 15
GUILD, BOT, GENERAL, LOCKED, THREAD, OLD_THREAD = (str(10**17 + each) for each in range(6))
VIEW, MANAGE, HISTORY = 1 << 10, 1 << 13, 1 << 16
LAUNCHER = """
import sys, discord, yarl, modsift.cli, modsift.serve.discord
url = sys.argv.pop(1)
discord.http.Route.BASE = url
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url.replace("http", "ws") + "/gateway")
discord.Client.before_identify_hook = lambda *_, **__: __import__("asyncio").sleep(0)
modsift.serve.discord.RETRY_SECONDS = 0.05
modsift.cli.main()
"""
"""It points the library at the stand-in, and shortens two pauses."""
_numbers = count(1)


def snowflake(ago=timedelta()):
    return str(time_snowflake(datetime.now(UTC) - ago) + next(_numbers))


def user(id, **fields):
    return {"id": id, "username": f"name{id[-4:]}", "discriminator": "0", "avatar": None, **fields}


def _json(content, status=200, **headers):
    """The library takes no charset after the content type."""
    headers |= {"Content-Type": "application/json"}
    return web.Response(body=json.dumps(content).encode(), status=status, headers=headers)


def _error(status, code):
    return _json({"message": "Refused", "code": code}, status)


def _thread(id):
    metadata = {"archived": id == OLD_THREAD, "auto_archive_duration": 60, "archive_timestamp": "2026-01-01"}
    own = {"type": 11, "parent_id": GENERAL, "owner_id": BOT, "message_count": 0, "member_count": 0}
    return {"id": id, "guild_id": GUILD, "name": "thread", "thread_metadata": metadata, **own}


class Chat:
    """A user's direct conversation has that user's id."""

    def __init__(self):
        self.channels = defaultdict(dict)
        self.deleted, self.calls, self.forms, self.sessions, self.resumes = {}, [], [], 0, 0
        self.closed, self.forbidden = set(), set()
        """Users who take no direct messages, and channels that refuse a deletion for no visible reason."""
        self.token, self.has_intent, self.has_gateway, self.is_locked = TOKEN, True, True, True
        self.joined = datetime.now(UTC) - timedelta(days=1)
        self.deletions_a_window, self.window, self.surprise = 1000, 1.0, False
        self.is_failing = self.is_too_fast = self.is_deleting = False
        self._buckets, self._interactions = {}, {}
        self._socket, self._events, self._open = None, None, asyncio.Event()
        self._prompt = asyncio.Event()
        self._open.set()
        self._prompt.set()
        self._loop, (self._port,) = asyncio.new_event_loop(), free_ports(1)
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._do(self._start())
        return self

    def __exit__(self, *_):
        self._do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _start(self):
        app = web.Application(middlewares=[self._guard])
        owner = {"name": "bot", "description": "", "icon": None, "verify_key": "", "owner": user(GUILD)}
        application = {"id": BOT, "bot_public": False, "bot_require_code_grant": False, **owner}

        def fixed(content):
            async def answer(_):
                return _json(content)

            return answer

        app.add_routes(
            [
                web.get("/gateway", self._gateway),
                web.get("/users/@me", fixed(user(BOT, bot=True))),
                web.get("/oauth2/applications/@me", fixed(application)),
                web.get(f"/channels/{OLD_THREAD}", fixed(_thread(OLD_THREAD))),
                web.post("/users/@me/channels", self._open_direct),
                web.get("/channels/{channel}/messages", self._history),
                web.post("/channels/{channel}/messages", self._create),
                web.get("/channels/{channel}/messages/{id}", self._fetch),
                web.delete("/channels/{channel}/messages/{id}", self._delete),
                web.post("/interactions/{id}/{token}/callback", self._callback),
                web.post("/webhooks/{application}/{token}", self._create),
            ]
        )
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()

    @web.middleware
    async def _guard(self, request, handler):
        if request.path == "/gateway":
            return await handler(request)
        is_known = "token" in request.match_info or request.headers["Authorization"] == f"Bot {self.token}"
        reply = await handler(request) if is_known else _error(401, 0)
        self.calls.append(SimpleNamespace(method=request.method, path=request.path, status=reply.status))
        return reply

    def refusals(self):
        """Return the statuses that count towards Discord's ban."""
        return [each.status for each in self.calls if each.status in (401, 403, 429)]

    async def _open_direct(self, request):
        if self.is_failing or self.is_too_fast:
            return _error(503, 0) if self.is_failing else _error(403, 40003)
        id = str((await request.json())["recipient_id"])
        return _json({"id": id, "type": 1, "recipients": [user(id)]})

    async def _history(self, request):
        messages = self.channels[request.match_info["channel"]]
        later = sorted(id for id in messages if int(id) > int(request.query["after"]))
        return _json([messages[id] for id in reversed(later[: int(request.query["limit"])])])

    async def _fetch(self, request):
        message = self.channels[request.match_info["channel"]].get(request.match_info["id"])
        return _json(message) if message else _error(404, 10008)

    async def _delete(self, request):
        channel, id = request.match_info["channel"], request.match_info["id"]
        if channel in self.forbidden or (channel == LOCKED and self.is_locked):
            return _error(403, 50013)
        self.is_deleting = True
        await self._prompt.wait()
        self.is_deleting, now = False, time.monotonic()
        reset, used = self._buckets.get(channel, (0, 0))
        reset, used = (reset, used) if now < reset else (now + self.window, 0)
        if used >= self.deletions_a_window or self.surprise:
            self.surprise = False
            return _json({"retry_after": reset - now, "global": False}, 429, Via="1.1 stand-in")
        self._buckets[channel] = reset, used + 1
        if not self.channels[channel].pop(id, None):
            return _error(404, 10008)
        self.deleted[id] = unquote(request.headers["X-Audit-Log-Reason"])
        limits = {"Limit": self.deletions_a_window, "Remaining": self.deletions_a_window - used - 1}
        limits |= {"Reset-After": f"{reset - now + 0.001:.3f}", "Bucket": "deletions"}
        return web.Response(status=204, headers={f"X-RateLimit-{k}": str(v) for k, v in limits.items()})

    async def _create(self, request):
        channel = request.match_info.get("channel") or self._interactions[request.match_info["token"]]
        if channel in self.closed:
            return _error(403, 50007)
        if request.content_type == "application/json":
            sent, files = await request.json(), {}
        else:
            form = dict(await request.post())
            sent = json.loads(form.pop("payload_json"))
            files = {each.filename: each.file.read().decode() for each in form.values()}
        if len(sent["content"]) > 2000:
            return _error(400, 50035)
        fields = {"components": sent.get("components", []), "sent": sent, "files": files}
        return _json(self._store(sent["content"], user(BOT, bot=True), channel, **fields))

    async def _callback(self, request):
        sent = await request.json()
        if sent["type"] == 9:
            self.forms.append(sent["data"])
        return _json({"interaction": {"id": request.match_info["id"], "type": 3}})

    def _channel(self, id):
        denied = [{"id": GUILD, "type": 0, "allow": "0", "deny": str(MANAGE)}]
        return {
            "id": id,
            "guild_id": GUILD,
            "type": 0,
            "name": "locked" if id == LOCKED else "general",
            "position": 0,
            "permission_overwrites": denied * (id == LOCKED and self.is_locked),
            "last_message_id": max(self.channels[id], default=None),
        }

    async def _identify(self):
        self.sessions, self._events = self.sessions + 1, []
        me, gateway = user(BOT, bot=True), f"ws://127.0.0.1:{self._port}/gateway"
        session = {"session_id": str(self.sessions), "resume_gateway_url": gateway}
        await self._dispatch("READY", {"user": me, "guilds": [{"id": GUILD, "unavailable": True}], **session})
        guild = {
            "id": GUILD,
            "name": "club",
            "unavailable": False,
            "roles": [{"id": GUILD, "name": "@everyone", "permissions": str(VIEW | MANAGE | HISTORY)}],
            "members": [{"user": me, "roles": [], "flags": 0, "joined_at": self.joined.isoformat()}],
            "channels": [self._channel(GENERAL), self._channel(LOCKED)],
            "threads": [_thread(THREAD) | {"last_message_id": max(self.channels[THREAD], default=None)}],
        }
        await self._dispatch("GUILD_CREATE", guild)

    async def _gateway(self, request):
        if not self.has_gateway:
            return web.Response(status=502)
        await self._open.wait()
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await socket.send_json({"op": 11})
            elif op == 2 and data["token"] != self.token:
                await socket.close(code=4004)
            elif op == 2 and data["intents"] & CONTENT_INTENT and not self.has_intent:
                await socket.close(code=4014)
            elif op == 2:
                self._socket = socket
                await self._identify()
            elif op == 6 and self._events is None:
                await socket.send_json({"op": 9, "d": False})
            elif op == 6:
                for event in self._events[data["seq"] :]:
                    await socket.send_json(event)
                self._socket, self.resumes = socket, self.resumes + 1
                await self._dispatch("RESUMED", {})
        return socket

    async def _dispatch(self, name, data):
        if self._events is not None:
            event = {"op": 0, "t": name, "s": len(self._events) + 1, "d": data}
            self._events.append(event)
            if self._socket is not None and not self._socket.closed:
                await self._socket.send_json(event)

    def dispatch(self, name, data):
        self._do(self._dispatch(name, data))

    @contextmanager
    def disconnected(self, resumable):
        self._loop.call_soon_threadsafe(self._open.clear)
        self._do(self._socket.close(code=4000))
        if not resumable:
            self._events = None
        yield
        self._loop.call_soon_threadsafe(self._open.set)

    @contextmanager
    def slow_to_delete(self):
        self._loop.call_soon_threadsafe(self._prompt.clear)
        yield
        self._loop.call_soon_threadsafe(self._prompt.set)

    def _store(self, content, author, channel, id=None, **fields):
        message = {"id": id or snowflake(), "channel_id": channel, "type": 0, "content": content}
        self.channels[channel][message["id"]] = message = message | {"author": author} | fields
        return message

    def post(self, content, author=None, channel=GENERAL, unseen=False, **fields):
        """Return the message. By default its author is new here, with an account that is a year old."""
        message = self._store(content, author or user(snowflake(timedelta(days=365))), channel, **fields)
        if not unseen:
            self.dispatch("MESSAGE_CREATE", message | {"guild_id": GUILD})
        return message

    def update(self, message, **fields):
        message |= fields
        self.dispatch("MESSAGE_UPDATE", message | {"guild_id": GUILD})

    def edit(self, message, content):
        time.sleep(0.002)  # two edits never share a millisecond
        self.update(message, content=content, edited_timestamp=datetime.now(UTC).isoformat())

    def unlock(self):
        self.is_locked = False
        self.dispatch("CHANNEL_UPDATE", self._channel(LOCKED))

    def notices(self, message):
        """Return the direct messages to a message's author."""
        return list(self.channels[message["author"]["id"]].values())

    def _interact(self, notice, type, data):
        id, author = snowflake(), notice["channel_id"]
        self._interactions[id] = author
        place = {"channel": {"id": author, "type": 1}, "user": user(author), "message": notice}
        fixed = {"version": 1, "application_id": BOT, "attachment_size_limit": 10**7}
        self.dispatch(
            "INTERACTION_CREATE", {"id": id, "token": id, "type": type, "data": data} | place | fixed
        )

    def press(self, notice):
        """Press a notice's button, and return the form that opens."""
        before, button = len(self.forms), notice["components"][0]["components"][0]
        self._interact(notice, 3, {"custom_id": button["custom_id"], "component_type": 2})
        return until(lambda: self.forms[before:], 60)[0]

    def submit(self, notice, form, text):
        """Return the bot's answer."""
        (label,), told = form["components"], self.channels[notice["channel_id"]]
        field = {"type": 4, "custom_id": label["component"]["custom_id"], "value": text}
        before, filled = len(told), [{"type": label["type"], "component": field}]
        self._interact(notice, 5, {"custom_id": form["custom_id"], "components": filled})
        return until(lambda: list(told.values())[before:], 60)[0]

    @contextmanager
    def bot(self, folder, options="", **variables):
        """Run `modsift discord`."""
        log = folder / f"bot-{next(_numbers)}.log"
        command = f"{shlex.join([sys.executable, '-c', LAUNCHER, self.url])} discord {options}"
        variables = environment(folder, **{"MODSIFT_DISCORD_TOKEN": TOKEN} | variables)
        with background(command, folder, variables, log) as process:
            yield SimpleNamespace(process=process, log=log.read_text)
