"""`modsift discord`."""

from typing import Annotated

import typer

from modsift.cli.options import option
from modsift.core.errors import needs_extra


def discord(
    port: Annotated[int, option("N", "The one in the server's --webhook.", min=1, max=65535)] = 8001,
    host: Annotated[str, option("ADDRESS", "Where to listen for that webhook.")] = "127.0.0.1",
    delete_held: Annotated[
        bool, typer.Option("--delete-held", help="Delete held messages too. They cannot come back.")
    ] = False,
) -> None:
    """Moderate a Discord server, as a bot that asks a running `modsift start`.

    It reads MODSIFT_DISCORD_TOKEN, MODSIFT_SITE_KEY, MODSIFT_WEBHOOK_SECRET and MODSIFT_URL.
    """
    with needs_extra("discord", "The Discord bot"):
        from modsift.serve.discord import run

    run(host, port, delete_held)
