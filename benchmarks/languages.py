"""How often a model finds text unreadable: in its own language, and in others of the same script."""

import argparse
from pathlib import Path

import numpy as np

import modsift
from modsift.bundle.model import Model
from modsift.data.space import FLAGGED
from modsift.data.split import TEST, TRAIN, VALIDATION
from samples import Sample, held_out, rows_of

TRAINED_ON, SIZES, ROWS = ("olid", "davidson", "told-br"), (200, 3000), 2000
TEXTS_OF = ("olid", "davidson", "edos", "told-br", "tupy", "gahd", "spanish-gold", "mlma-fr")


def report(name: str, model: Model) -> None:
    shares = [model.unread(held_out(corpus, TEST, ROWS).texts).mean() for corpus in TEXTS_OF]
    print(f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("bundles", nargs="*", type=Path, help="Other models to measure.")
    options = parser.parse_args()
    print(f"| Model | {' | '.join(TEXTS_OF)} |\n|---|" + "--:|" * len(TEXTS_OF))
    for corpus in TRAINED_ON:
        for size in SIZES:
            rows = Sample.of(rows_of(corpus, TRAIN)[:size]).frame()
            rows["split"] = np.resize([TRAIN] * 3 + [VALIDATION, TEST], size)
            model = modsift.train(rows, model="linear", positive=[FLAGGED], split="split")
            report(f"{corpus}, {size:,} rows", model)
    for folder in options.bundles:
        report(folder.name, modsift.load(folder))


if __name__ == "__main__":
    main()
