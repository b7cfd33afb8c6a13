from modsift.api.preparing import tokenise
from modsift.data.table import Table
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout, dataset = Layout(name), params.dataset(name)
    table, tokeniser = tokenise(Table.load(layout.data("validated")), dataset.preprocess, dataset.language)
    table.save(layout.data("tokens"))
    if tokeniser.lexicon:
        tokeniser.lexicon.save(layout.data("tokens"))
    print(f"{name}: {sum(map(len, table.docs())):,} tokens in {len(table.frame):,} texts")
    if "borrowed" in table.about:
        print(table.about["borrowed"])
