"""Whose key a request to the queue has, and what its role may do."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from modsift.queue.store.accounts import Account, account_of
from modsift.serve.protocol import Refusal, refusing

_bearer = HTTPBearer(auto_error=False, scheme_name="account", description="A key from `modsift account add`.")
_Offered = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def _account(request: Request, offered: _Offered) -> Account:
    with refusing():
        account = offered and account_of(request.app.state.queue.database, offered.credentials)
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
        raise Refusal(403, "This is a site's key, which only reads decisions, appeals and reports.")
    return account.name


async def _admin(account: Anyone) -> str:
    if account.role != "admin":
        raise Refusal(403, "Only an admin may do this. To make one: modsift account add NAME --admin")
    return account.name


Moderator = Annotated[str, Depends(_moderator)]
Admin = Annotated[str, Depends(_admin)]
