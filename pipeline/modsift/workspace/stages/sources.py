"""The stages that copy what DVC cannot watch: sources and decisions."""

from pathlib import Path

from modsift.core.fetch import fetch as copy_source
from modsift.core.files import atomic
from modsift.core.urls import scheme
from modsift.workspace.layout import Layout
from modsift.workspace.outputs import check_free, is_output
from modsift.workspace.params import Params, look_up


def fetch(params: Params, name: str) -> None:
    source, folder = look_up(params.sources, name, "source"), Layout(name).data("sources")
    check_free([folder])
    readers = [each.ingest for each in params.datasets.values()] + [
        each.ingest for each in params.checks.values()
    ]
    query = next((each.query for each in readers if each.source and Path(each.source) == folder), None)
    with atomic(folder) as draft:
        files, downloads, skipped = copy_source(source, folder, draft, is_output, query)
    left = f", and left out {skipped:,} that modsift wrote" if skipped else ""
    print(
        f"{name}: {'downloaded' if scheme(str(source)) else 'copied'} {downloads:,} of {files:,} files{left}"
    )


def collect(params: Params, name: str) -> None:
    from modsift.workspace import queues  # it needs the queue extra, which `fetch` does not

    settings = params.dataset(name).ingest
    assert settings.queue
    print(f"{name}: {queues.collect(settings.queue, name, settings.community):,} decisions in the queue")
