"""English words that come with the package, since a small dataset has too few to correct typos by.

`python -m modsift.models.frozen.english` makes their file, from the built-in model's English corpora.
"""

import gzip
import json
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from modsift.text.characters import plain_form, unescape
from modsift.text.lexicon import Lexicon
from modsift.text.settings import primary_codes
from modsift.text.tokeniser import Tokeniser

FILE = Path(__file__).with_name("english.json.gz")
_MIN_ENGLISH = 0.8
"""The share of a dataset's words that must be known. English is the default language, so that says little."""
_MIN_CORPORA = 3
"""A user's name, or one community's slang, is in fewer."""
_NO_WORDS = re.compile(r"https?://\S+|www\.\S+|[@#]\w+|\b[ur]/\w+|\[[A-Z]+\]|<\w+>")
_WORD = re.compile(r"[a-z']+")


@cache
def _stored() -> dict[str, Any]:
    return json.loads(gzip.decompress(FILE.read_bytes()))


def english_lexicon(tokeniser: Tokeniser) -> Lexicon | None:
    """Return the English words with the dataset's own, if that is in English alone and corrects typos."""
    settings, own = tokeniser.settings, tokeniser.lexicon.counts if tokeniser.lexicon else {}
    if not (settings.undo_respelling and settings.correct_typos) or primary_codes(tokeniser.language) != {
        "en"
    }:
        return None
    english, words = _stored(), Counter({word: count for word, count in own.items() if word.isalpha()})
    known = sum(count for word, count in words.items() if word in english["counts"])
    if known < _MIN_ENGLISH * words.total():
        return None
    counts = Counter(english["counts"]) + Counter(own)
    return Lexicon(dict(counts.most_common()), english["pairs"])


def fit_english(corpora: list[list[str]]) -> dict[str, Any]:
    """Return the counts of the words that several of the corpora have, and of those words' pairs."""
    corpora = [[_NO_WORDS.sub(" ", text) for text in unescape(texts)] for texts in corpora]
    spread = Counter(word for texts in corpora for word in set(_WORD.findall(plain_form(" ".join(texts)))))
    lexicon = Lexicon.fit([text for texts in corpora for text in texts], correct_typos=True)
    counts = {word: count for word, count in lexicon.counts.items() if spread[word] >= _MIN_CORPORA}
    pairs = {
        first: {second: count for second, count in after.items() if second in counts}
        for first, after in (lexicon.following or {}).items()
        if first in counts
    }
    return {"counts": counts, "pairs": pairs}


def main() -> None:
    from modsift.data.catalog.corpora import CORPORA  # training loads no catalog
    from modsift.data.catalog.general import OPEN_PARTS
    from modsift.data.split import TRAIN, SplitShares, assign_splits

    names = dict.fromkeys(part.corpus for part in OPEN_PARTS if part.language == "en")
    placed = (assign_splits(CORPORA[name].rows(), SplitShares()) for name in names)
    found = fit_english([[row.text for row in rows if row.split == TRAIN] for rows in placed])
    FILE.write_bytes(gzip.compress(json.dumps(found).encode(), mtime=0))
    print(f"{FILE}: {len(found['counts']):,} words")


if __name__ == "__main__":
    main()
