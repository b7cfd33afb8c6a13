"""Unpacking zip archives and compressed files, within the limits."""

import bz2
import gzip
import lzma
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from natsort import natsorted

from modsift.core.errors import ModsiftError, writing
from modsift.core.files import is_table
from modsift.core.limits import MAX_MEMBERS, check_unpacked

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BLOCK = 1 << 20
_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
"""Reddit's dumps are packed with a window of 2 GiB, which a reader must allow."""
COMPRESSIONS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": lambda path: zstd.ZstdFile(path, options=_WINDOW),
}


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, where gzip's and bz2's have no number
            raise
        raise ModsiftError(f"{name} is not a whole archive. Download or export it again.") from error
    except (RuntimeError, NotImplementedError) as error:
        raise ModsiftError(f"{name} has a password, or an unusual compression. Unpack it first.") from error


def check_zip(archive: ZipFile, name: str, packed: int) -> None:
    """The declared sizes are enough: zipfile reads no further than them."""
    if len(archive.infolist()) > MAX_MEMBERS:
        raise ModsiftError(
            f"{name} is over the limit of {MAX_MEMBERS:,} files in an archive. Unpack it first."
        )
    check_unpacked(name, packed, sum(member.file_size for member in archive.infolist()))


def decompress(path: Path, name: str, suffix: str, target: Path, packed: int) -> None:
    with writing(target), _unpacking(name), COMPRESSIONS[suffix](path) as source, target.open("wb") as file:
        while block := source.read(_BLOCK):
            check_unpacked(name, packed, file.tell() + len(block))
            file.write(block)


def unzip(path: Path, name: str, folder: Path) -> list[tuple[str, Path]]:
    """Return each table's name in the archive, and its copy. No name from the archive becomes a path."""
    folder.mkdir()
    with writing(folder), _unpacking(name), ZipFile(path) as archive:
        check_zip(archive, name, path.stat().st_size)
        members = natsorted(
            (each for each in archive.infolist() if is_table(each.filename)), lambda each: each.filename
        )
        for number, member in enumerate(members):
            with archive.open(member) as source, (folder / str(number)).open("wb") as file:
                shutil.copyfileobj(source, file, _BLOCK)
    return [(member.filename, folder / str(number)) for number, member in enumerate(members)]
