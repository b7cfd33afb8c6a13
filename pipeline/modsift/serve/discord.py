"""A Discord bot that has a modsift server judge each message, and does what it says.

It stores nothing. A message's id holds its channel, the queue knows its author, and the direct messages
that an author has had show what they were told.
"""

import asyncio
import logging
import os
import re
import signal
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple, Self

import aiohttp
import discord
from aiohttp import web
from discord.utils import utcnow
from standardwebhooks import Webhook
from standardwebhooks.exceptions import WebhookVerificationError

from modsift.core.errors import ModsiftError, NetworkError
from modsift.serve import discord_text as words
from modsift.serve.discord_text import Key
from modsift.serve.settings import SECRETS, WEB_URL
from modsift.serve.site_client import SITE_KEY, URL, Fields, RefusedError, SiteClient, WrongKeyError

TOKEN, SECRET = "MODSIFT_DISCORD_TOKEN", SECRETS["webhook_secret"]
PATIENCE = timedelta(hours=1)
"""How long a message is retried, and how far back the bot reads at its start."""
UNNOTICED = timedelta(minutes=3)
"""How long a connection may have been dead before the library gives it up."""
AT_ONCE, RETRY_SECONDS, GRACE_SECONDS = 8, 2.0, 5
REFUSAL_SECONDS, MAX_REFUSALS = 600, 500
"""Discord bans an address that gets 10,000 refusals in ten minutes."""
TO_DELETE = discord.Permissions(read_messages=True, manage_messages=True)
TO_READ = discord.Permissions(read_messages=True, read_message_history=True)
_WITH_MESSAGES = (discord.TextChannel, discord.VoiceChannel, discord.StageChannel, discord.Thread)
_UNREACHABLE = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
"""For a user who takes no direct messages, has left, or has no account any more."""
_TOO_FAST = 40003
"""Discord's code for opening too many conversations."""
_BAD_TOKEN = f"Discord refuses {TOKEN}. Get a new token on the Bot page of Discord's developer portal."
log = logging.getLogger("modsift")


class DiscordError(ModsiftError):
    """Discord has not done something, and may later. The message is ASCII, and fit for moderators."""


class Secrets(NamedTuple):
    token: str
    url: str
    site_key: str
    webhook: Webhook

    @classmethod
    def from_environment(cls) -> Self:
        def read(name: str, pattern: str, what: str, default: str = "") -> str:
            value = os.environ.get(name, "").strip() or default
            if not re.fullmatch(pattern, value):
                raise ModsiftError(f"Set {name} to {what}.")
            return value

        printed = "that `modsift start --webhook URL` prints"
        token = read(TOKEN, r"[A-Za-z0-9_.=-]+", "the token from the Bot page of Discord's developer portal")
        url = read(URL, rf"(?!.*@){WEB_URL}", f"the address {printed}", "http://127.0.0.1:8000")
        key = read(SITE_KEY, r"[!-~]+", f"the site key {printed}")
        in_base64 = r"(whsec_)?([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2,3}=*)?"
        return cls(token, url, key, Webhook(read(SECRET, in_base64, f"the webhook secret {printed}")))


class _Recent:
    """What has been added in the last ten minutes."""

    def __init__(self) -> None:
        self._times = dict[object, float]()

    def add(self, what: object) -> None:
        self._times[what] = time.monotonic()

    def all(self) -> dict[object, float]:
        oldest = time.monotonic() - REFUSAL_SECONDS
        self._times = {what: added for what, added in self._times.items() if added > oldest}
        return self._times


class Bot(discord.Client):
    def __init__(self, site: SiteClient, verifier: Webhook, delete_held: bool) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self._site, self._verifier = site, verifier
        self._deleted = ("remove", "review") if delete_held else ("remove",)
        self._turns, self._telling = asyncio.Semaphore(AT_ONCE), asyncio.Lock()
        self._deleting = defaultdict[int, asyncio.Lock](asyncio.Lock)
        self._latest = dict[Key, discord.Message]()
        """The newest text of each message that is not dealt with yet."""
        self._missed_since = dict[int, datetime]()
        """By guild, from when its messages may not have reached the bot."""
        self._tasks = set[asyncio.Task[None]]()
        self._closed, self._forbidden, self._warned = _Recent(), _Recent(), _Recent()
        self.ended = asyncio.get_running_loop().create_future()
        """It is done when the bot should stop, with the error if there is one."""

    def end(self, error: ModsiftError | None = None) -> None:
        if not self.ended.done():
            self.ended.set_result(error)

    def _complain(self, problem: ModsiftError | str) -> None:
        if isinstance(problem, WrongKeyError):
            self.end(problem)
        elif str(problem) not in self._warned.all():
            self._warned.add(str(problem))
            log.warning("%s", problem)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def finish(self) -> None:
        """Let what is under way end, so that no message is deleted without its notice."""
        self.end()
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                while self._tasks:
                    await asyncio.wait(self._tasks)
        for task in self._tasks:
            task.cancel()

    @asynccontextmanager
    async def _asking(self, channel: int | None = None) -> AsyncIterator[None]:
        """Give Discord's errors words of our own. NotFound stays, for what is in a channel."""
        forbidden = DiscordError(
            f"Discord forbids the bot to moderate the channel {channel}. Check its permissions there, and "
            "that its owner has two-factor authentication if the server asks that of moderators."
        )
        if channel in self._forbidden.all():
            raise forbidden
        try:
            yield
        except discord.HTTPException as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                raise WrongKeyError(_BAD_TOKEN) from None
            if isinstance(error, discord.Forbidden) and channel:
                self._forbidden.add(channel)
                raise forbidden from None
            if isinstance(error, discord.NotFound) and channel:
                raise
            raise DiscordError(f"Discord gave the status {error.status}, code {error.code}.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise DiscordError(f"Discord does not answer ({type(error).__name__}).") from None

    def _lacks(self, channel_id: int, needed: discord.Permissions) -> bool:
        """Of a channel that it has not been told of, such as an old thread, the bot can only try."""
        channel = self.get_channel(channel_id)
        channel = channel.parent if isinstance(channel, discord.Thread) else channel
        if not (isinstance(channel, discord.abc.GuildChannel) and channel.guild.me):
            return False
        return not channel.permissions_for(channel.guild.me) >= needed

    def _require(self, channel: int, needed: discord.Permissions) -> None:
        if self._lacks(channel, needed):
            names = "View Channel, Read Message History and Manage Messages"
            raise DiscordError(f"The bot needs {names} in the channel {channel}.")

    async def on_message(self, message: discord.Message) -> None:
        self._receive(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        # A pin or a link's preview comes as an update too, and leaves the time of the last edit as it was.
        if event.message.edited_at and event.message.edited_at > utcnow() - PATIENCE:
            self._receive(event.message)

    def _receive(self, message: discord.Message) -> None:
        if not words.is_moderated(message) or self.ended.done():
            return
        key = Key.of(message)
        if key not in self._latest:
            self._latest[key] = message
            self._spawn(self._moderate(key))
        elif words.revision(message) > words.revision(self._latest[key]):
            self._latest[key] = message

    async def _persist(self, attempt: Callable[[], Awaitable[bool]], failure: str) -> None:
        """Repeat an attempt until it returns True, and log the failure if it never does."""
        deadline = utcnow() + PATIENCE
        with suppress(asyncio.CancelledError):  # `finish` has waited long enough
            while True:
                try:
                    if await attempt():
                        return
                except (DiscordError, NetworkError) as error:
                    self._complain(error)
                    await asyncio.wait([self.ended], timeout=10 * RETRY_SECONDS)
                except WrongKeyError as error:
                    self.end(error)
                if self.ended.done() or utcnow() > deadline:
                    break
        why = "since the bot is stopping" if self.ended.done() else "though the bot has tried for an hour"
        log.error("%s, %s.", failure, why)

    async def _moderate(self, key: Key) -> None:
        """Judge a message's newest text and act, however often it is edited or a server fails meanwhile."""
        try:
            await self._persist(partial(self._try, key), f"The message {key} is not dealt with")
        except RefusedError as error:
            log.error("The message %s was not judged: the server gave the status %s.", key, error.status)
        finally:
            del self._latest[key]

    async def _try(self, key: Key) -> bool:
        async with self._turns:
            if self.ended.done():
                return False
            message = self._latest[key]
            try:
                statement = await self._site.judge(str(key), words.as_comment(message))
            except NetworkError as error:
                self._complain(f"{error} Messages wait for up to an hour.")
                # Keeping the turn spares a struggling server the rest of the backlog.
                await asyncio.wait([self.ended], timeout=RETRY_SECONDS)
                return False
        if statement["action"] in self._deleted:
            try:
                await self._delete(message)
            except DiscordError as error:
                self._complain(error)
                await self._site.resend(str(key))  # or the queue would show as removed what is still up
                raise
        return self._latest[key] is message

    async def _delete(self, message: discord.Message) -> None:
        """Delete a message and tell its author, if that is still its action when its turn has come.

        Under a rate limit that may take minutes, in which an edit or an undo can save it.
        """
        key = Key.of(message)
        async with self._deleting[key.channel]:
            if self.ended.done():
                raise DiscordError("The bot is stopping.")
            message = max(message, self._latest.get(key, message), key=words.revision)
            statement = await self._site.judge(str(key), words.as_comment(message))
            if statement["action"] not in self._deleted:
                return
            verb = "Removed" if statement["action"] == "remove" else "Held"
            reason = f"{verb} by modsift ({statement['decided_by']}): {statement['rule'] or 'no rule named'}"
            self._require(key.channel, TO_DELETE)
            try:
                async with self._asking(key.channel):
                    await self.http.delete_message(*key, reason=reason)  # Message.delete takes no reason
            except discord.NotFound:  # its author has deleted it, or has had the notice
                return
        log.info("Deleted the message %s. %s", key, reason)
        tell = partial(self._tell, message.author.id, key, statement, words.as_written(message))
        self._spawn(self._persist(tell, f"The author of the message {key} was not told"))

    async def _tell(self, author: int, key: Key, statement: Fields, text: str | None = None) -> bool:
        """Send the first notice, with the author's text, or else one that follows it with news."""
        # One at a time, so that a refusal is known before the next notice is tried.
        async with self._telling, self._asking():
            closed = self._closed.all()
            if _TOO_FAST in closed or len(closed) >= MAX_REFUSALS:
                raise DiscordError("Discord has lately refused direct messages, so notices to authors wait.")
            if author not in closed:
                try:
                    await self._write(author, key, statement, text)
                    return True
                except discord.HTTPException as error:
                    if error.code == _TOO_FAST:
                        self._closed.add(_TOO_FAST)
                        raise DiscordError("Discord finds that the bot writes to too many people.") from None
                    if error.status not in _UNREACHABLE:
                        raise
                    self._closed.add(author)
        log.info("The author of the message %s takes no direct messages from the bot.", key)
        return True

    async def _write(self, author: int, key: Key, statement: Fields, text: str | None) -> None:
        direct = await self.create_dm(discord.Object(author))
        since = direct.history(limit=1000, after=discord.Object(key.message))
        told = words.last_heading(key, [each async for each in since])
        if told != words.heading(key, statement) and (told or text is not None):
            await direct.send(**words.notice(key, statement, text or ""))

    async def on_disconnect(self) -> None:
        for guild in self.guilds:
            await self.on_guild_unavailable(guild)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._missed_since.setdefault(guild.id, utcnow() - UNNOTICED)

    async def on_resumed(self) -> None:
        """Discord has replayed what was missed."""
        for guild in self.guilds:
            if not guild.unavailable:
                self._missed_since.pop(guild.id, None)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.on_guild_available(guild)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """Judge what was posted or edited unseen, but nothing from before the bot was added."""
        since = self._missed_since.pop(guild.id, utcnow() - PATIENCE)
        since = max(since, guild.me.joined_at or since)
        channels = [each for each in (*guild.channels, *guild.threads) if isinstance(each, _WITH_MESSAGES)]
        seen = [each for each in channels if not self._lacks(each.id, discord.Permissions(view_channel=True))]
        log.info("Moderating %s channels and threads of the server %s.", len(seen), guild.id)
        # History is ordered by the time of posting, so an edit is found only among recent messages.
        first = discord.Object(discord.utils.time_snowflake(since - PATIENCE))
        for channel in seen:
            if self._lacks(channel.id, TO_READ | TO_DELETE):
                log.warning("Give the bot Read Message History and Manage Messages in #%s.", channel.name)
            if self._lacks(channel.id, TO_READ) or (channel.last_message_id or 0) < first.id:
                continue
            try:
                async with self._asking():
                    async for message in channel.history(limit=None, after=first):
                        if (message.edited_at or message.created_at) >= since:
                            self._receive(message)
            except WrongKeyError as error:
                return self.end(error)
            except DiscordError:
                log.warning("Could not read what was missed in #%s. A restart tries again.", channel.name)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: Fields = dict(interaction.data or {})
        key = Key.parse(data.get("custom_id", "").removeprefix(words.APPEAL))
        if not key:
            return
        if interaction.type is discord.InteractionType.component:
            await interaction.response.send_modal(words.appeal_form(key))
            return
        await interaction.response.defer(thinking=True)  # Discord waits only three seconds
        await interaction.followup.send(**await self._appeal(key, words.reason_given(data)))

    async def _appeal(self, key: Key, reason: str | None) -> dict[str, Any]:
        try:
            with suppress(RefusedError):  # it is allowed by now, or erased, and its statement says so
                return words.notice(key, await self._site.appeal(str(key), reason))
            statement = await self._site.statement(str(key))
        except RefusedError:
            statement = None
        except ModsiftError as error:
            self._complain(error)
            return {"content": "Your appeal did not reach the moderators. Please press Appeal again later."}
        if statement and statement["action"] == "allow":
            return words.notice(key, statement)
        return {"content": "This message is no longer on record, so please write to a moderator yourself."}

    async def hear(self, request: web.Request) -> web.Response:
        """Take a message of the webhook. The server repeats one that gets no 2xx, and shows any problem."""
        try:
            message = self._verifier.verify(await request.read(), dict(request.headers))
        except WebhookVerificationError:
            problem = f"The bot cannot verify the webhook. Check its {SECRET}, and its clock."
            self._complain(problem)
            return web.Response(status=HTTPStatus.UNAUTHORIZED, headers={"Modsift-Problem": problem})
        status, trouble = HTTPStatus.OK, None
        try:
            if message["type"].startswith("decision."):
                trouble = await self._follow(message["data"])
        except RefusedError as error:
            trouble = f"The bot could not look this comment up (status {error.status})."
        except ModsiftError as error:
            self._complain(error)
            status = HTTPStatus.SERVICE_UNAVAILABLE
            trouble = str(error) if isinstance(error, DiscordError) else "The bot cannot go on. See its log."
        return web.Response(status=status, headers={"Modsift-Problem": trouble} if trouble else None)

    async def _follow(self, decision: Fields) -> str | None:
        """Apply a decision, and return why it cannot take effect, if it cannot."""
        key = Key.parse(decision["id"])
        if not key:
            return "This comment is not from Discord, so the bot has done nothing."
        item = await self._site.item(decision["decision_id"])
        actions = [decision["previous_action"], item["action"], *(each["action"] for each in item["history"])]
        if not any(each in self._deleted for each in [decision["action"], *actions]):
            return None
        if message := await self._fetch(key):
            await self._delete(message)
            return None
        statement = await self._site.statement(str(key))
        if statement["action"] != "review" and (item["author"] or "").isdecimal():
            await self._tell(int(item["author"]), key, statement)
        if statement["action"] in self._deleted:
            return None
        return "Discord cannot restore a deleted message. Once it is allowed, its author can post it again."

    async def _fetch(self, key: Key) -> discord.Message | None:
        if not self.is_ready() or self.ended.done():
            raise DiscordError("The bot is not connected to Discord.")
        self._require(key.channel, TO_READ)
        with suppress(discord.NotFound):
            async with self._asking(key.channel):
                channel = self.get_channel(key.channel) or await self.fetch_channel(key.channel)
                if isinstance(channel, discord.abc.Messageable):
                    return await channel.fetch_message(key.message)
        return None

    async def setup_hook(self) -> None:
        assert self.application
        link = discord.utils.oauth_url(self.application.id, permissions=TO_READ | TO_DELETE, scopes=["bot"])
        log.info("This link adds the bot to your Discord server: %s", link)
        if self.application.bot_public:
            log.warning("Anyone can add this bot to a server, and so fill your queue. Turn Public Bot off.")

    async def stay_connected(self, token: str) -> None:
        try:
            await self.start(token)
        except discord.LoginFailure:
            raise ModsiftError(_BAD_TOKEN) from None
        except discord.PrivilegedIntentsRequired:
            raise ModsiftError(
                "The bot may not read messages. Turn on Message Content Intent, on the Bot page of "
                "Discord's developer portal."
            ) from None
        except discord.ConnectionClosed as error:
            closed = f"Discord has closed the connection for good, with the code {error.code}."
            raise ModsiftError(_BAD_TOKEN if error.code == 4004 else closed) from None
        except (aiohttp.ClientError, OSError, discord.HTTPException, AttributeError) as error:
            # If its very first connection fails, the library tries to resume a session that it has not got.
            if isinstance(error, AttributeError) and self.ws:
                raise
            raise NetworkError("Cannot connect to Discord. Check the network, and try again.") from None


def _without_traceback(record: logging.LogRecord) -> bool:
    """The library logs one for each lost connection, and an error's own words may quote a message."""
    if record.exc_info and record.exc_info[0]:
        record.msg, record.exc_info = f"{record.msg} ({record.exc_info[0].__name__})", None
    return True


async def _run(secrets: Secrets, host: str, port: int, delete_held: bool) -> None:
    async with AsyncExitStack() as stack:
        site = SiteClient(secrets.url, secrets.site_key)
        stack.push_async_callback(site.close)
        await site.check()
        bot = await stack.enter_async_context(Bot(site, secrets.webhook, delete_held))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: bot.ended.get_loop().call_soon_threadsafe(bot.end))
        app = web.Application()
        app.router.add_post("/{path:.*}", bot.hear)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=GRACE_SECONDS)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise ModsiftError(
                f"Cannot listen on {host}, port {port}: {cause}. Give another --port, and the same one in "
                "the server's --webhook."
            ) from None
        log.info("Waiting for moderators' decisions at http://%s:%s, the server's --webhook.", host, port)
        connection = asyncio.create_task(bot.stay_connected(secrets.token))
        stack.callback(connection.cancel)
        stack.push_async_callback(bot.finish)
        await asyncio.wait([connection, bot.ended], return_when=asyncio.FIRST_COMPLETED)
        if error_that_ended := connection.exception() if connection.done() else bot.ended.result():
            raise error_that_ended


def run(host: str, port: int, delete_held: bool) -> None:
    secrets = Secrets.from_environment()
    handler = logging.StreamHandler()
    handler.addFilter(_without_traceback)
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[handler])
    log.setLevel(logging.INFO)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # the bot has no use for voice
    asyncio.run(_run(secrets, host, port, delete_held))
