"""Limits on input. The manual states them."""

from zipfile import ZipFile

from modsift.core.errors import ModsiftError

MAX_TEXT = 1_000_000
"""Characters in one cell. A quote that is never closed runs into this limit too."""
MAX_LINE = 20 * MAX_TEXT
MAX_FILE = 10 * 10**9
"""Bytes in one file, and in all that one archive unpacks to."""
MAX_JSON = 10**9
"""Bytes in a JSON object of columns, which is read whole."""
MAX_VALUES = 1_000_000
"""Values in one JSON row, and empty objects in one file."""
MAX_EMPTY_CELLS, EMPTY_PER_FILLED = 10_000_000, 100
"""A sheet may have this many empty cells, and this many more for each that is filled."""
MAX_MEMBERS = 20_000
MAX_EXPANSION, ANY_EXPANSION = 200, 20 * 10**6
"""Comments shrink about 3 to 20 times. An archive may grow this many times, or else to this many bytes."""


def check_size(
    name: str, size: int, limit: int = MAX_FILE, advice: str = "Split it into several files."
) -> None:
    if size > limit:
        raise ModsiftError(f"{name} is over the limit of {limit / 10**9:g} GB. {advice}")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    check_size(f"Unpacked, {name}", unpacked)
    if unpacked > max(MAX_EXPANSION * packed, ANY_EXPANSION):
        raise ModsiftError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )


def check_zip(archive: ZipFile, name: str, packed: int) -> None:
    """The declared sizes are enough: zipfile reads no further than them."""
    if len(archive.infolist()) > MAX_MEMBERS:
        raise ModsiftError(
            f"{name} is over the limit of {MAX_MEMBERS:,} files in an archive. Unpack it first."
        )
    check_unpacked(name, packed, sum(member.file_size for member in archive.infolist()))
