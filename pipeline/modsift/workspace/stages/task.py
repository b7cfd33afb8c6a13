from itertools import compress
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS
from modsift.data.catalog.corpora import corpus
from modsift.data.rows import Row
from modsift.data.space import OK
from modsift.models.policy.sentences import read_policy
from modsift.models.policy.task_files import TaskInfo
from modsift.models.policy.tasks import choose_posts, entry
from modsift.workspace.layout import Layout, task_file
from modsift.workspace.params import Params, look_up


def _own(params: Params, name: str, source: str, policy: str) -> tuple[TaskInfo, list[Row], str]:
    from modsift.data.table import Table

    task = params.tasks[name]
    table, dataset = Table.load(Layout(source).data("validated")), params.dataset(source)
    if task.label not in (labels := table.space.labels):
        raise ModsiftError(f"{PARAMS}: set tasks.{name}.label to one of {', '.join(labels)}.")
    about = TaskInfo(
        name=name,
        group=task.group or name,
        language=dataset.language,
        source=corpus(dataset.ingest.catalog).folder if dataset.ingest.catalog else f"dataset {source}",
        terms=f"{table.about.get('credit', source)}: {table.about.get('licence', 'no licence stated')}",
        policies=[read_policy(Path(policy))],
    )
    marked, known = table.targets(), table.known()[:, labels.index(task.label)]
    frame = table.frame.assign(labels=[list(compress(labels, row)) for row in marked])
    frame = frame[known & table.frame["labels"].notna()]
    rows = [
        Row(each.line, each.text, each.labels, key=each.key, split=each.split) for each in frame.itertuples()
    ]
    return about, rows, dataset.decisions.harmless or OK


def run(params: Params, name: str) -> None:
    task = look_up(params.tasks, name, "task")
    if task.catalog:
        listed = entry(task.catalog)
        source, label, rows, harmless = listed.source, listed.label, listed.rows(), OK
        about = TaskInfo(
            name=name,
            group=task.group or listed.group,
            language=source.language,
            source=source.folder,
            terms=f"{source.credit}: {source.licence}",
            policies=listed.policies,
        )
    else:
        (about, rows, harmless), label = _own(params, name, str(task.dataset), str(task.policy)), task.label
    about.write(task_file(name, task.dataset), posts := choose_posts(name, rows, label, task.posts, harmless))
    print(f"{name}: {len(posts):,} posts, half of which break its policy")
