"""Several URLs and local files as one source."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from modsift.core.storage.function import function_of
from modsift.core.urls import scheme
from modsift.data.source import Files, Source, open_files, paths_of


def local_sources(source: Source) -> list[str]:
    """Return the source's files, folders and globs."""
    return [path for path in paths_of(source) if not (scheme(path) or function_of(path))]


@contextmanager
def open_sources(source: Source, query: str | None) -> Iterator[Files]:
    """Yield the tables in the order of the URLs. All local files come where the first of them is named."""
    groups: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths_of(source)):
        groups.setdefault(path if scheme(path) else "", []).append(path)
    with ExitStack() as stack:
        opened = [stack.enter_context(open_files(each, query)) for each in groups.values() or [source]]
        yield {
            f"{number}/{name}": file for number, files in enumerate(opened) for name, file in files.items()
        }
