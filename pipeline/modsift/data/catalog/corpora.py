"""Public corpora, with their licences and credits. pins.txt has their URLs and checksums."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.storage.pinned import PinnedFile
from modsift.data.catalog import general, parsers
from modsift.data.space import FLAGGED, OK, LabelSpace

_BINARY = LabelSpace(task="binary", labels=[OK, FLAGGED])
_KEYWORDS = (
    "It was collected by keyword, so abuse without those words, and harmless uses of them, are scarce."
)


def pinned(folder: str) -> dict[str, PinnedFile]:
    lines = Path(__file__).with_name("pins.txt").read_text(encoding="utf-8").splitlines()
    files = (PinnedFile(corpus, url, sha256) for corpus, sha256, url in map(str.split, lines))
    return {file.name: file for file in files if file.corpus == folder}


@dataclass(frozen=True)
class Corpus:
    folder: str
    """Of its files, in pins.txt and in a mirror."""
    parse: Callable[[parsers.Read], parsers.Rows]
    summary: str
    credit: str
    licence: str
    bias: str
    language: str = "en"
    space: LabelSpace = _BINARY
    harmless: str | None = None
    evaluation_only: bool = False
    prevalence: dict[str, float] | None = None
    parts: tuple[str, ...] = ()
    """The corpora that it is made of."""
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The families that suit it, with their settings, if not the usual ones."""

    @property
    def files(self) -> dict[str, PinnedFile]:
        return pinned(self.folder)

    def read(self, name: str) -> bytes:
        return self.files[name].read()

    def rows(self) -> parsers.Rows:
        return self.parse(self.read)


_DAVIDSON = Corpus(
    "davidson",
    parsers.davidson,
    "24,783 English tweets; hate speech and offensive language are flagged",
    "Davidson, Warmsley, Macy and Weber (2017)",
    "MIT",
    f"{_KEYWORDS} Dialect and reclaimed words are often labelled offensive, African-American English above "
    "all.",
)
_TOLD_BR = Corpus(
    "told-br",
    parsers.told_br,
    "21,000 Brazilian Portuguese tweets in their official split; toxic ones are flagged",
    "Leite, Silva, Bontcheva and Scarton (2020)",
    "CC BY-SA 4.0",
    f"One vote of three is enough, so friendly swearing often counts as toxic. {_KEYWORDS}",
    language="pt",
)

CORPORA = {
    "davidson": _DAVIDSON,
    "told-br": _TOLD_BR,
    "davidson-classes": replace(
        _DAVIDSON,
        parse=parsers.davidson_classes,
        summary="Davidson's tweets in three classes: hate, offensive and neither",
        space=LabelSpace(task="multiclass", labels=parsers.DAVIDSON_CLASSES),
        harmless="neither",
    ),
    "told-br-categories": replace(
        _TOLD_BR,
        parse=parsers.told_br_categories,
        summary="ToLD-Br's tweets with six labels, each given by at least one vote of three",
        space=LabelSpace(task="multilabel", labels=parsers.TOLD_BR_CATEGORIES),
    ),
    "clickbait": Corpus(
        "clickbait",
        parsers.clickbait,
        "32,000 English headlines; clickbait is flagged",
        "Chakraborty et al. (2016)",
        "MIT",
        "The two classes come from different publishers, so a model also learns their house styles.",
    ),
    "convabuse": Corpus(
        "convabuse",
        parsers.convabuse,
        "4,185 English messages to chatbots; flagged if at least half the votes say abusive",
        "Cercas Curry et al. (2021)",
        "CC BY 4.0",
        "The messages address a machine, and were judged with context that the model does not see.",
    ),
    "covid-constraint": Corpus(
        "covid-constraint",
        parsers.covid_constraint,
        "10,700 English posts on COVID-19 in their official split; fake news is flagged",
        "Patwa et al. (2020)",
        "unconfirmed (a third party's copy)",
        "A model learns the style and topics of 2020's claims. It checks no fact.",
    ),
    "edos": Corpus(
        "edos",
        parsers.edos,
        "20,000 English posts in their official split; sexist ones are flagged",
        "Kirk et al. (2023)",
        "CC0",
        "Only sexism is flagged; other abuse is labelled ok.",
    ),
    "ethos": Corpus(
        "ethos",
        parsers.ethos,
        "998 English comments; flagged if at least half the votes say hate speech",
        "Mollas et al. (2022)",
        "GPL-3.0",
        "It is small, so metrics on it are rough. Abuse that is not hate speech is labelled ok.",
    ),
    "hatecheck": Corpus(
        "hatecheck",
        parsers.hatecheck,
        "3,728 English test cases for hate speech models; for evaluation only",
        "Röttger et al. (2021)",
        "CC BY 4.0",
        "The cases are written to test one behaviour each, and are no sample of real traffic.",
        evaluation_only=True,
    ),
    "jigsaw-rules": Corpus(
        "jigsaw-rules",
        parsers.jigsaw_rules,
        "2,029 English comments, each judged against one of two rules: advertising and legal advice",
        "Jigsaw (2025)",
        "unconfirmed (a third party's copy)",
        "Each rule was judged on its own comments, so a label's score on other topics is untested.",
        space=LabelSpace(task="multilabel", labels=list(parsers.JIGSAW_RULES.values())),
    ),
    "olid": Corpus(
        "olid",
        parsers.olid,
        "14,100 English tweets in TweetEval's split; offensive ones are flagged",
        "Zampieri et al. (2019), via TweetEval",
        "the source's terms",
        "Many of the tweets are on American politics, so political words may raise a score.",
    ),
    "sms-spam": Corpus(
        "sms-spam",
        parsers.sms_spam,
        "5,574 English text messages; spam is flagged",
        "Almeida and Gómez Hidalgo",
        "free use, with notice (a third party's copy)",
        "These are old text messages, unlike today's comment spam.",
    ),
    "tupy": Corpus(
        "tupy",
        parsers.tupy,
        "10,000 Brazilian Portuguese tweets; aggressive or hateful ones are flagged",
        "Oliveira, TuPy",
        "MIT",
        "Several kinds of hate have only a few dozen examples.",
        language="pt",
    ),
    "ucc": Corpus(
        "ucc",
        parsers.ucc,
        "8,852 English comments, half of them the official test split; unhealthy ones are flagged",
        "Conversation AI, Unhealthy Comments Corpus",
        "CC BY-NC-SA 4.0",
        "The labels are on tone, such as condescension and sarcasm, which words alone show poorly.",
    ),
    "youtube-spam": Corpus(
        "youtube-spam",
        parsers.youtube_spam,
        "1,956 English comments on five music videos; spam is flagged",
        "UCI YouTube Spam Collection",
        "none stated (a third party's copy)",
        "Most of the spam promotes a channel, so other kinds will be missed.",
    ),
}


def terms(names: Collection[str]) -> dict[str, str]:
    """Return the credit and the licence of each of these corpora."""
    return {
        term: "; ".join(f"{name}: {getattr(CORPORA[name], term)}" for name in names)
        for term in ("credit", "licence")
    }


CORPORA["general"] = Corpus(
    "general",
    lambda _: general.general(lambda name: CORPORA[name].read),
    "English and Portuguese comments from seven corpora, for toxicity, identity attacks, insults and threats",
    terms(general.PARTS)["credit"],
    terms(general.PARTS)["licence"],
    "Its corpora define their labels differently, and none is your community's. Threats were labelled only "
    "in English hate speech, and insults mostly in Portuguese. In EDOS, attacks other than sexism count as "
    "none. Scarce labels are oversampled, so scores run high on everyday traffic.",
    language="en,pt",
    space=LabelSpace(task="multilabel", labels=general.LABELS),
    # At the sample's own share, nearly half of EDOS's harmless validation posts are flagged.
    prevalence={"identity_attack": 0.15},
    parts=tuple(general.PARTS),
    models={"transformer": {"epochs": 1}},
)


def corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise ModsiftError(
            f"The catalog has no corpus '{name}'; it has {', '.join(CORPORA)}. "
            f"For a file of your own: modsift dataset add NAME FILE --text COLUMN --label COLUMN"
        )
    return CORPORA[name]


def training_corpus(name: str) -> Corpus:
    if corpus(name).evaluation_only:
        raise ModsiftError(
            f"{name} is for evaluation only: a model that trained on it could no longer be tested with it. "
            f"To score your models on it: modsift check add {name}"
        )
    return corpus(name)
