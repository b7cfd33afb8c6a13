from dataclasses import replace

from tqdm import tqdm

from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.text.tokeniser import Tokeniser


def run(params: Params, name: str) -> None:
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(layout.data("validated"))
    # The gate and test rows stop here, so no later stage can be fitted on them.
    rows = table.frame[table.frame["split"].isin([TRAIN, VALIDATION]) | table.frame["labels"].isna()]
    tokeniser = Tokeniser(dataset.preprocess, dataset.language)
    tokens = [tokeniser(text) for text in tqdm(rows["text"], desc="preprocess", unit=" texts", disable=None)]
    replace(table, frame=rows.assign(tokens=tokens)).save(layout.data("tokens"))
    print(f"{name}: {sum(map(len, tokens)):,} tokens in {len(tokens):,} texts")
