"""A site's side of the routes in review/sites.py. It imports nothing that a server needs."""

from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import aiohttp

from modsift.core.errors import ModsiftError, NetworkError

URL, SITE_KEY = "MODSIFT_URL", "MODSIFT_SITE_KEY"
Fields = dict[str, Any]
_TIMEOUT = aiohttp.ClientTimeout(total=30)


class WrongKeyError(ModsiftError):
    """No request with this key or token will ever work."""


class RefusedError(ModsiftError):
    """The server has understood a request, and would refuse it again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class SiteClient:
    """Each call raises a NetworkError if it may work later."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url.rstrip("/")
        self._session = aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"}, timeout=_TIMEOUT)

    async def close(self) -> None:
        await self._session.close()

    async def _call(self, method: str, path: str, body: Fields | None = None) -> Fields:
        try:
            async with self._session.request(
                method, f"{self.url}/v1/{path}", json=body, allow_redirects=False
            ) as reply:
                status = reply.status
                content = await reply.json() if reply.content_type == "application/json" else None
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise NetworkError(
                f"No modsift server answers at {self.url} ({type(error).__name__}). Start it, or set {URL}."
            ) from None
        match status, content:
            case HTTPStatus.OK, dict(fields):
                return fields
            case HTTPStatus.UNAUTHORIZED, _:
                raise WrongKeyError(
                    f"{self.url} refuses {SITE_KEY}. Set it to the site key that `modsift start` printed, "
                    "or make one: modsift account add NAME --site"
                )
            case _, {"error": {"message": str(message)}} if status < 500 and status != 429:
                raise RefusedError(status, message)
        raise NetworkError(f"{self.url} gave the status {status}. It is busy, or {URL} is no modsift server.")

    async def check(self) -> None:
        """Ask for a comment that cannot exist. Only a server with a queue looks at the key, and names it."""
        try:
            await self.statement("no-such-comment")
        except RefusedError as error:
            if "no-such-comment" not in str(error):
                raise ModsiftError(
                    f"{self.url} has no queue for this site. Run `modsift start`, and set {URL} to the "
                    "address that it prints."
                ) from None

    async def judge(self, id: str, comment: Fields) -> Fields:
        return await self._call("PUT", f"comments/{quote(id, '')}", comment)

    async def statement(self, id: str) -> Fields:
        return await self._call("GET", f"comments/{quote(id, '')}")

    async def resend(self, id: str) -> Fields:
        return await self._call("POST", f"comments/{quote(id, '')}/resend")

    async def appeal(self, id: str, reason: str | None) -> Fields:
        return await self._call("POST", f"comments/{quote(id, '')}/appeal", {"reason": reason})

    async def item(self, decision_id: str) -> Fields:
        return await self._call("GET", f"decisions/{decision_id}")
