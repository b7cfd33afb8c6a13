from dataclasses import replace

from tqdm import tqdm

from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.text.scan import batches
from modsift.text.tokeniser import Tokeniser


def run(params: Params, name: str) -> None:
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(layout.data("validated"))
    # The gate and test rows stop here, so no later stage can be fitted on them.
    rows = table.frame[table.frame["split"].isin([TRAIN, VALIDATION]) | table.frame["labels"].isna()]
    # The lexicon is fitted on the same rows as the vectors and the graph.
    fitting = rows["text"][(rows["split"] == TRAIN) | rows["labels"].isna()].tolist()
    tokeniser, texts = Tokeniser.fit(dataset.preprocess, dataset.language, fitting), rows["text"].tolist()
    parts = tqdm(list(batches(texts)), desc="preprocess", unit=" batches", disable=None)
    tokens = [doc for part in parts for doc in tokeniser.docs(texts[part])]
    replace(table, frame=rows.assign(tokens=tokens)).save(layout.data("tokens"))
    if tokeniser.lexicon:
        tokeniser.lexicon.save(layout.data("tokens"))
    print(f"{name}: {sum(map(len, tokens)):,} tokens in {len(tokens):,} texts")
