from modsift.workspace.params import Params
from modsift.workspace.queues import collect


def run(params: Params, name: str) -> None:
    settings = params.dataset(name).ingest
    assert settings.queue
    print(f"{name}: {collect(settings.queue, name, settings.community):,} decisions in the queue")
