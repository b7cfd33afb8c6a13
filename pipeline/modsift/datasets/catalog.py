"""Public corpora and word lists, with their pins, licences and credits."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from zipfile import ZipFile

from modsift.config.errors import ModsiftError
from modsift.config.labels import FLAGGED, OK, LabelSpace
from modsift.datasets.download import PinnedFile
from modsift.datasets.rows import Row
from modsift.datasets.split import TEST, TRAIN, VALIDATION

_GITHUB = "https://raw.githubusercontent.com"
_BINARY = LabelSpace(task="binary", labels=[OK, FLAGGED])


@dataclass(frozen=True)
class Corpus:
    summary: str
    language: str
    credit: str
    licence: str
    file: PinnedFile
    parse: Callable[[bytes], Iterator[Row]]
    space: LabelSpace = _BINARY


def _records(content: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.DictReader(io.StringIO(content.decode(), newline=""))
    return ((reader.line_num, record) for record in reader)


def _davidson(content: bytes) -> Iterator[Row]:
    for line, record in _records(content):
        yield Row(line, record["tweet"], [OK if record["class"] == "2" else FLAGGED], id=record[""])


def _told_br(content: bytes) -> Iterator[Row]:
    archive = ZipFile(io.BytesIO(content))
    for split in (TRAIN, VALIDATION, TEST):
        for line, record in _records(archive.read(f"1annotator/ptbr_{split}_1annotator.csv")):
            labels = [FLAGGED if record["toxic"] == "1" else OK]
            yield Row(line, record["text"], labels, id=f"{split}:{line}", split=split)


CORPORA = {
    "davidson": Corpus(
        summary="24,783 English tweets; hate speech and offensive language are flagged",
        language="en",
        credit="Davidson, Warmsley, Macy and Weber (2017)",
        licence="MIT",
        file=PinnedFile(
            "davidson",
            f"{_GITHUB}/t-davidson/hate-speech-and-offensive-language/"
            "cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data/labeled_data.csv",
            "fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281",
        ),
        parse=_davidson,
    ),
    "told-br": Corpus(
        summary="21,000 Brazilian Portuguese tweets in their official split; toxic ones are flagged",
        language="pt",
        credit="Leite, Silva, Bontcheva and Scarton (2020)",
        licence="CC BY-SA 4.0",
        file=PinnedFile(
            "told-br",
            f"{_GITHUB}/JAugusto97/ToLD-Br/7804082d06a42b791c456b37a8a80ed9b731198c/experiments/data/1annotator.zip",
            "dd470ff58f7bfb05ad80e1c97cdaf00147b6da4684c8518b8120186bee91aa4d",
        ),
        parse=_told_br,
    ),
}

PT_LEXICON = "pt-lexicon"
PT_LEXICON_NOTE = (
    "Uses the word list of Saraiva, Anchiêta, Neto and Moura (2021), which states no licence. "
    "It overlaps the keywords with which ToLD-Br was collected, which flatters results on that corpus."
)
_PT_LEXICON_URL = f"{_GITHUB}/rafaelanchieta/toxic/8add43f237d559fd031cdcd65aa3a4c2b6c43d9c/data"
_PT_BAD_WORDS = PinnedFile(
    PT_LEXICON,
    f"{_PT_LEXICON_URL}/badword_list.json",
    "3e55c46e534f9982471839ceff12dad5865562e0254c59e08560895869e39cb5",
)
_PT_VOCABULARY = PinnedFile(
    PT_LEXICON,
    f"{_PT_LEXICON_URL}/vocabulary.txt",
    "350e744ae6712816c603480d8000b5414631730792ef790ac61ba3f7b167cedd",
)


def pt_lexicon() -> list[str]:
    return json.loads(_PT_BAD_WORDS.read()) + re.split(r"[,\n]", _PT_VOCABULARY.read().decode())


def corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise ModsiftError(
            f"The catalog has no corpus '{name}'; it has {', '.join(CORPORA)}. "
            f"For a file of your own: modsift dataset add NAME FILE --text COLUMN --label COLUMN"
        )
    return CORPORA[name]
