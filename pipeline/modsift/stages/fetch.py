from modsift.config.files import atomic
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.config.urls import scheme
from modsift.storage.fetch import fetch


def run(params: Params, name: str) -> None:
    folder = Layout(name).data("sources")
    with atomic(folder) as draft:
        files, downloads = fetch(params.source(name), folder, draft)
    print(
        f"{name}: {'downloaded' if scheme(str(params.source(name))) else 'copied'} {downloads:,} of "
        f"{files:,} files"
    )
