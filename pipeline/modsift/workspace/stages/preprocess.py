import shutil

from modsift.api.preparing import tokenise
from modsift.core.files import atomic
from modsift.data.sampling import TRAINING
from modsift.data.table import Table
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout, dataset = Layout(name), params.dataset(name)
    table, tokeniser = tokenise(Table.load(layout.data("validated")), dataset.preprocess, dataset.language)
    with atomic(layout.data("tokens")) as draft:
        table.save(draft)
        if tokeniser.lexicon:
            tokeniser.lexicon.save(draft)
        if (unsampled := layout.data("validated") / TRAINING).is_file():
            shutil.copyfile(unsampled, draft / TRAINING)  # the same bytes, which DVC stores once
    print(f"{name}: {sum(map(len, table.docs())):,} tokens in {len(table.frame):,} texts")
    if "borrowed" in table.about:
        print(table.about["borrowed"])
