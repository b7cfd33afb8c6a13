"""Coral and Discourse sign a request alike: `sha256=` and the HMAC of its body."""

import hmac
from collections.abc import Callable

from modsift.serve.errors import Refusal
from modsift.serve.routes import Call


def signed(header: str, secret: str | None, variable: str, switch: str) -> Callable[[Call], None]:
    """While a secret is being changed, a request has several signatures, and one must match."""

    def check(call: Call) -> None:
        if not secret:
            raise Refusal(
                404, f"This route is off. Put its secret in {variable}, and start the server with {switch}."
            )
        expected = b"sha256=" + hmac.new(secret.encode(), call.body, "sha256").hexdigest().encode()
        offered = call.headers.get(header.lower().encode(), b"").split(b",")
        if not any(hmac.compare_digest(each.strip(), expected) for each in offered):
            raise Refusal(401, f"The header {header} is missing, or was not made with {variable}.")

    return check
