"""The known exports by name."""

from modsift.core.errors import ModsiftError
from modsift.data.formats.discord import DISCORD
from modsift.data.formats.discourse import DISCOURSE
from modsift.data.formats.disqus import DISQUS
from modsift.data.formats.doccano import DOCCANO
from modsift.data.formats.export import Export
from modsift.data.formats.fasttext import FASTTEXT
from modsift.data.formats.label_studio import LABEL_STUDIO
from modsift.data.formats.reddit import REDDIT
from modsift.data.formats.telegram import TELEGRAM
from modsift.data.formats.wordpress import WORDPRESS
from modsift.data.readers.sheet import Roles

LINES = Export("lines", "one comment a line", signatures=[], roles=lambda _: Roles("text"))
EXPORTS = {
    each.name: each
    for each in (
        WORDPRESS,
        DISQUS,
        REDDIT,
        DISCORD,
        TELEGRAM,
        DISCOURSE,
        LABEL_STUDIO,
        DOCCANO,
        FASTTEXT,
        LINES,
    )
}
TABLE = "table"
"""The format of a file that is read as it stands, even if it looks like an export."""


def export_named(name: str | None) -> Export | None:
    if name is None or name == TABLE:
        return None
    if name not in EXPORTS:
        raise ModsiftError(f"There is no format '{name}'. The formats are {', '.join(EXPORTS)} and {TABLE}.")
    return EXPORTS[name]
