"""Copy a workspace's general model into the package, and add its quality by language to its card."""

import re
import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

import modsift
from builtin import header, line
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.data.catalog import general
from modsift.data.split import TEST
from modsift.workspace.layout import Layout
from workspace import labelled

FEWEST = 10
QUALITY = f"""## Quality for each label and language

Each cell is the AUROC on test rows of the corpora that taught the model, with the number of rows that have
the label. Expect less on your own comments. A cell is empty where under {FEWEST} rows have the label, or lack
it. In English, the labels are partly the teacher's, so those figures are partly agreement with it. Of the
other languages that it reads, only Spanish has been measured. `benchmarks/builtin.md` has that figure, and
those for communities that it has not seen.
"""
LICENCE = """## Licence of the weights

The weights may be used commercially, and have no share-alike terms. They are a changed copy of the encoder
that is named above, so they are under the [Apache License 2.0](https://www.apache.org/licenses/LICENSE-2.0),
as it is. Keep this card with any copy, since it gives the credits that the corpora's licences ask for.
"""


def by_language(model: modsift.Model) -> Iterator[str]:
    rows = labelled("general", TEST)
    languages = rows.frame["file"].map({part.corpus: part.language for part in general.OPEN_PARTS})
    scores, targets, known = model.predict_proba(rows.texts()), rows.targets(), rows.known()

    def cell(present: np.ndarray, scores: np.ndarray) -> str:
        enough = FEWEST <= present.sum() <= len(present) - FEWEST
        return f"{roc_auc_score(present, scores):.2f} ({present.sum():,})" if enough else ""

    yield header("Language", *model.labels)
    for language in languages.unique():
        judged = known & (languages == language).to_numpy()[:, None]
        yield line(language, *(cell(targets[at, k], scores[at, k]) for k, at in enumerate(judged.T)))


def main() -> None:
    with chdir(sys.argv[1]):
        model = modsift.load(Layout("general").models / "transformer")
        table = "\n".join(by_language(model))
    # Its advice on the workload is for a workspace's own traffic.
    body = re.sub(r"\*\*The model sends .*\n\n", "", model.card.partition("\n")[2])
    card = f"# Model card: {BUILTIN}\n{body}\n{QUALITY}\n{table}\n\n{LICENCE}"
    replace(model, card=card).save(bundle_path(BUILTIN))
    print(f"{table}\n\nWrote {bundle_path(BUILTIN)}")


if __name__ == "__main__":
    main()
