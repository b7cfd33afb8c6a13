import numpy as np

from modsift.config.errors import ModsiftError
from modsift.config.files import atomic
from modsift.config.layout import PARAMS, POLICIES, Layout
from modsift.config.params import Params
from modsift.config.text import primary_codes
from modsift.embeddings.encoder import Encoder
from modsift.meta.tasks import About, task_file


def run(params: Params, name: str) -> None:
    from modsift.meta.encoded import EVERYDAY, Encoded
    from modsift.models.policy.start import everyday_vectors

    start, tasks = params.start(name), [About.read(task_file(*each)) for each in params.tasks.items()]
    if start.languages:
        tasks = [
            (about, posts) for about, posts in tasks if primary_codes(about.language) <= set(start.languages)
        ]
    if not tasks:
        raise ModsiftError(f"{PARAMS}: no task is in starts.{name}.languages.")
    encoder = Encoder.named(start.encoder)
    with atomic(Layout(POLICIES).data("encoded") / name) as draft:
        draft.mkdir()
        np.save(draft / EVERYDAY, everyday_vectors(encoder))
        for about, posts in tasks:
            Encoded.of(about, posts, encoder).save(draft)
    print(f"{name}: {sum(len(posts) for _, posts in tasks):,} posts of {len(tasks)} tasks")
