"""Whose key a request to the queue has, and what its role may do."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from modsift.queue.store.accounts import Account, account_of
from modsift.serve.access import is_admitted
from modsift.serve.protocol import Call, Refusal, refusing

SCORER = "(api key)"
"""In a history: whoever has the server's API key. No account can have such a name."""
_bearer = HTTPBearer(auto_error=False, scheme_name="account", description="A key from `modsift account add`.")
_Offered = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def _offered_account(request: Request, offered: _Offered) -> Account | None:
    with refusing():
        return account_of(request.app.state.queue.database, offered.credentials) if offered else None


def account_or_scorer(api_key: str | None) -> Callable[..., str]:
    """Return a dependency that takes the server's API key too, since its holder can fill the queue anyway."""

    def sender(request: Request, account: Annotated[Account | None, Depends(_offered_account)]) -> str:
        if account:
            return account.name
        query = dict(parse_qsl(request.scope["query_string"].decode("latin-1")))
        if api_key and is_admitted(Call("", None, query, dict(request.scope["headers"]), b""), api_key):
            return SCORER
        either = "the API key, or " if api_key else ""
        raise Refusal(401, f"Send {either}a key from `modsift account add NAME --site`, as a bearer token.")

    return sender


def _account(account: Annotated[Account | None, Depends(_offered_account)]) -> Account:
    if not account:
        raise Refusal(401, "The queue needs your own key, as a bearer token. The scoring key will not do.")
    return account


async def _signed_in(
    request: Request, account: Annotated[Account, Depends(_account)]
) -> AsyncIterator[Account]:
    """The route runs inside this, so its errors get their statuses too."""
    queue = request.app.state.queue
    queue.asking += 1
    try:
        with refusing():
            yield account
    finally:
        queue.asking -= 1


Anyone = Annotated[Account, Depends(_signed_in)]


async def _moderator(account: Anyone) -> str:
    if account.role == "site":
        raise Refusal(403, "This is a site's key, which only names comments by the site's own ids.")
    return account.name


async def _admin(account: Anyone) -> str:
    if account.role != "admin":
        raise Refusal(403, "Only an admin may do this. To make one: modsift account add NAME --admin")
    return account.name


Moderator = Annotated[str, Depends(_moderator)]
Admin = Annotated[str, Depends(_admin)]
