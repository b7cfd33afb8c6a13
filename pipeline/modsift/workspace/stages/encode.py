import numpy as np

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.core.settings import PARAMS
from modsift.encoders.sentence_encoder import Encoder
from modsift.models.policy.task_files import TaskInfo
from modsift.text.settings import primary_codes
from modsift.workspace.layout import POLICIES, VECTOR_CACHE, Layout, task_file
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    from modsift.models.policy.encoded import BACKGROUND_FILE, EncodedTask
    from modsift.models.policy.start import background_vectors

    start = look_up(params.starts, name, "start")
    tasks = [TaskInfo.read(task_file(key, task.dataset)) for key, task in params.tasks.items()]
    if start.languages:
        tasks = [
            (about, posts) for about, posts in tasks if primary_codes(about.language) <= set(start.languages)
        ]
    if not tasks:
        raise ModsiftError(f"{PARAMS}: no task is in starts.{name}.languages.")
    encoder = Encoder.named(start.encoder)
    with atomic(Layout(POLICIES).data("encoded") / name) as draft:
        draft.mkdir()
        np.save(draft / BACKGROUND_FILE, background_vectors(encoder))
        for about, posts in tasks:
            EncodedTask.of(about, posts, encoder, VECTOR_CACHE).save(draft)
    print(f"{name}: {sum(len(posts) for _, posts in tasks):,} posts of {len(tasks)} tasks")
