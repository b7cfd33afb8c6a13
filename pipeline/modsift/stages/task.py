from itertools import compress
from pathlib import Path

from modsift.config.errors import ModsiftError
from modsift.config.labels import OK
from modsift.config.layout import PARAMS
from modsift.config.params import Params
from modsift.datasets.catalog import corpus
from modsift.datasets.rows import Row
from modsift.datasets.tasks import choose_posts, entry
from modsift.meta.tasks import About, task_file
from modsift.text.policy import read_policy


def _own(params: Params, name: str) -> tuple[About, list[Row], str]:
    from modsift.datasets.table import Table  # a catalog task need not wait for pandas

    task = params.task(name)
    table, dataset = Table.load(Path(task.rows)), params.dataset(task.dataset)
    if task.label not in (labels := table.space.labels):
        raise ModsiftError(f"{PARAMS}: set tasks.{name}.label to one of {', '.join(labels)}.")
    about = About(
        name=name,
        family=task.family or name,
        language=dataset.language,
        source=corpus(dataset.ingest.catalog).folder if dataset.ingest.catalog else f"dataset {task.dataset}",
        terms=f"{table.about.get('credit', task.dataset)}: {table.about.get('licence', 'no licence stated')}",
        policies=[read_policy(Path(task.policy))],
    )
    marked, known = table.targets(), table.known()[:, labels.index(task.label)]
    frame = table.frame.assign(labels=[list(compress(labels, row)) for row in marked])
    frame = frame[known & table.frame["labels"].notna()]
    rows = [
        Row(each.line, each.text, each.labels, key=each.key, split=each.split) for each in frame.itertuples()
    ]
    return about, rows, dataset.decisions.harmless or OK


def run(params: Params, name: str) -> None:
    task = params.task(name)
    if task.catalog:
        listed = entry(task.catalog)
        source, label, rows, harmless = listed.source, listed.label, listed.rows(), OK
        about = About(
            name=name,
            family=task.family or listed.family,
            language=source.language,
            source=source.folder,
            terms=f"{source.credit}: {source.licence}",
            policies=listed.policies,
        )
    else:
        (about, rows, harmless), label = _own(params, name), task.label
    about.write(task_file(name, task), posts := choose_posts(name, rows, label, task.posts, harmless))
    print(f"{name}: {len(posts):,} posts, half of which break its policy")
