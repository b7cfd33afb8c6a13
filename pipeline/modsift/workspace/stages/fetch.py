from modsift.core.files import atomic
from modsift.core.storage.fetch import fetch
from modsift.core.urls import scheme
from modsift.workspace.layout import Layout, is_output
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    source, folder = look_up(params.sources, name, "source"), Layout(name).data("sources")
    with atomic(folder) as draft:
        files, downloads, skipped = fetch(source, folder, draft, is_output)
    left = f", and left out {skipped:,} that modsift wrote" * (skipped > 0)
    print(
        f"{name}: {'downloaded' if scheme(str(source)) else 'copied'} {downloads:,} of {files:,} files{left}"
    )
