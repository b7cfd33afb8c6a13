"""Public corpora, with their licences and credits. pins.txt has their URLs and checksums."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.web import PinnedFile
from modsift.data.catalog import general, parsers
from modsift.data.catalog.phrases import WORD_LISTS
from modsift.data.space import FLAGGED, OK, LabelSpace

_BINARY = LabelSpace(task="binary", labels=[OK, FLAGGED])
_KEYWORDS = (
    "It was collected by keyword, so abuse without those words, and harmless uses of them, are scarce."
)
_ONE_CLASS = "It has one class, so a model may learn its style in place of the label."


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
    one_class: bool = False
    prevalence: dict[str, float] | None = None
    parts: tuple[str, ...] = ()
    """The corpora that it is made of."""
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The families that suit it, with their settings, if not the usual ones."""
    preprocess: dict[str, bool] = field(default_factory=dict)
    taught: general.Recipe | None = None
    """For a corpus in which a model gives some of the labels."""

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
    "dynahate": Corpus(
        "dynahate",
        parsers.dynahate,
        "36,812 English texts, written to fool a model, in their official split; hate is flagged",
        "Vidgen et al. (2021), in the samples of Röttger et al. (2022)",
        "MIT, as its first author states (a third party's copy)",
        "The texts are written for the purpose, and resemble HateCheck's. Rudeness is labelled ok.",
    ),
    "hatemoji-build": Corpus(
        "hatemoji-build",
        parsers.hatemoji_build,
        "5,912 English texts with emoji, in contrast pairs and their official split; hate is flagged",
        "Kirk et al. (2022)",
        "CC BY 4.0",
        "The texts are written for the purpose, and are no sample of real traffic.",
    ),
    "toxic-spans": Corpus(
        "toxic-spans",
        parsers.toxic_spans,
        "11,304 toxic English news comments; all are flagged, so it is for mixing",
        "Pavlopoulos et al. (2021), from Civil Comments",
        "CC0",
        _ONE_CLASS,
        one_class=True,
    ),
    "paradetox": Corpus(
        "paradetox",
        parsers.paradetox,
        "11,927 toxic English sentences, which are flagged, and people's civil rewrites of them",
        "Logacheva et al. (2022)",
        "CC0",
        "A rewrite mostly drops a swear word, and may still be unkind.",
    ),
    "wiki-identity": Corpus(
        "wiki-identity",
        parsers.wiki_identity,
        "1,492 English talk-page comments, most with an identity term; toxic ones are flagged",
        "Wulczyn et al. (2017), selected by Dixon et al. (2018)",
        "CC BY 4.0; the text is CC BY-SA",
        "Models that were trained on Jigsaw's Wikipedia comments, such as toxic-bert, have seen them.",
    ),
    "identity-templates": Corpus(
        "identity-templates",
        parsers.identity_templates,
        "About 5,000 English phrases that name a group; toxic ones are flagged",
        "Jigsaw, Sentence Templates (Dixon et al. 2018)",
        "CC BY 4.0",
        "The phrases are made from templates, are not rated by people, and resemble HateCheck's.",
    ),
    "goemotions": Corpus(
        "goemotions",
        parsers.goemotions,
        "37,193 everyday English Reddit comments; none is flagged, so it is for mixing",
        "Demszky et al. (2020)",
        "CC BY 4.0 (a third party's copy)",
        f"Nobody judged them for toxicity, and about one in fifty swears or insults. {_ONE_CLASS}",
        one_class=True,
    ),
    "gahd": Corpus(
        "gahd",
        parsers.gahd,
        "10,996 German texts, many written to fool a model, in their official split; hate is flagged",
        "Goldzycher et al. (2024)",
        "CC BY 4.0",
        "Some are translated from dynahate. Abuse that is not hate speech is labelled ok.",
        language="de",
    ),
    "cold": Corpus(
        "cold",
        parsers.cold,
        "31,049 Chinese comments on race, gender and region, in their official split; offence is flagged",
        "Deng et al. (2022)",
        "Apache 2.0",
        "A model assigned part of the training labels.",
        language="zh",
    ),
    **{
        f"mlma-{code}": Corpus(
            "mlma",
            parsers.mlma(code),
            f"About 3,000 {language} tweets; hostile ones are flagged",
            "Ousidhoum et al. (2019)",
            "MIT",
            _KEYWORDS,
            language=code,
        )
        for code, language in {"fr": "French", "ar": "Arabic"}.items()
    },
    "spanish-gold": Corpus(
        "spanish-gold",
        parsers.spanish_gold,
        "1,807 Spanish tweets on which two coders agree; toxic ones are flagged",
        "González-Bustamante and Rivera (2024)",
        "CC BY 4.0",
        "The tweets are on politics in Argentina and Chile, and the doubtful ones are left out.",
        language="es",
    ),
    "korean-hate": Corpus(
        "korean-hate",
        parsers.korean_hate,
        "8,367 Korean news comments; hateful or offensive ones are flagged",
        "Moon et al. (2020)",
        "CC BY-SA 4.0",
        "The comments are on entertainment news, and most targets are celebrities.",
        language="ko",
    ),
    "hatexplain": Corpus(
        "hatexplain",
        parsers.binary(parsers.hatexplain),
        "18,705 English posts from Twitter and Gab; hateful or offensive ones are flagged",
        "Mathew, Saha, Yimam, Biemann, Goyal and Mukherjee (2021)",
        "MIT (a third party's copy)",
        f"{_KEYWORDS} The texts are in lower case, with no punctuation, and many that are ok hold a slur.",
    ),
    "gab-hate": Corpus(
        "gab-hate",
        parsers.binary(parsers.gab_hate),
        "5,163 English posts from Gab; dehumanising, violent or vulgar ones are flagged",
        "Kennedy et al. (2022), the Gab Hate Corpus",
        "MIT",
        "Most of the posts are on American politics, and on its far right.",
    ),
    "fox-news": Corpus(
        "fox-news",
        parsers.fox_news,
        "1,528 English news comments; hateful ones are flagged",
        "Gao and Huang (2017)",
        "MIT",
        "The comments are on only ten articles, and were judged with context that the model does not see.",
    ),
    "github-incivility": Corpus(
        "github-incivility",
        parsers.binary(parsers.github_incivility),
        "5,969 English comments on locked GitHub issues; uncivil ones are flagged",
        "Ehsani, Imran, Zita, Damevski and Chatterjee (2024)",
        "MIT",
        "Most of the incivility is frustration or impatience, and not abuse.",
    ),
    "offenseval-tr": Corpus(
        "offenseval-tr",
        parsers.offenseval_tr,
        "35,284 Turkish tweets in their official split; offensive ones are flagged",
        "Çöltekin (2020)",
        "CC BY 2.0 (a third party's copy)",
        "Swearing that is aimed at nobody counts as offensive.",
        language="tr",
    ),
    "ro-offense": Corpus(
        "ro-offense",
        parsers.binary(parsers.ro_offense),
        "12,445 Romanian sports comments in their official split; profanity, insults and abuse are flagged",
        "ReaderBench, RO-Offense",
        "Apache 2.0",
        "The comments are from one site, and most are flagged.",
        language="ro",
    ),
    "news-ro-offense": Corpus(
        "news-ro-offense",
        parsers.binary(parsers.news_ro_offense),
        "4,053 Romanian news comments; insults and hate are flagged",
        "Cojocaru, Paraschiv and Dascalu (2022)",
        "Apache 2.0",
        "The comments are from one local site.",
        language="ro",
    ),
    "roman-urdu": Corpus(
        "roman-urdu",
        parsers.binary(parsers.roman_urdu),
        "9,212 Urdu tweets in Latin letters, in their official split; abuse, hate and swearing are flagged",
        "Rizwan, Shakeel and Karim (2020)",
        "MIT",
        _KEYWORDS,
        language="ur",
    ),
    "korean-curse": Corpus(
        "korean-curse",
        parsers.korean_curse,
        "5,825 Korean forum comments; abusive ones are flagged",
        "2runo (2020)",
        "MIT",
        "Swearing for emphasis is labelled ok.",
        language="ko",
    ),
    "mpold": Corpus(
        "mpold",
        parsers.binary(parsers.mpold),
        "4,000 Arabic news comments from three platforms; offensive ones are flagged",
        "Chowdhury, Mubarak, Abdelali, Jung, Jansen and Salminen (2020)",
        "Apache 2.0",
        "Most of the comments are on politics.",
        language="ar",
    ),
    "toxifrench": Corpus(
        "toxifrench",
        parsers.toxifrench,
        "1,388 French forum posts, half of them toxic and flagged",
        "Delaval, Yang, Wang, Qiu and Lu (2025)",
        "MIT",
        "It is a benchmark's split of a corpus that is mostly model-labelled, and from one forum.",
        language="fr",
    ),
}


def terms(names: Collection[str]) -> dict[str, str]:
    """Return the credit and the licence of each of these corpora."""
    return {
        term: "; ".join(f"{name}: {getattr(CORPORA[name], term)}" for name in names)
        for term in ("credit", "licence")
    }


def _pinned_reader(name: str) -> parsers.Read:
    files = pinned(CORPORA[name].folder if name in CORPORA else name)
    return lambda file: files[file].read()


def _general(parts: list[general.Part], summary: str) -> Corpus:
    recipe = general.Recipe(parts, _pinned_reader)
    names = tuple(dict.fromkeys(part.corpus for part in parts))
    return Corpus(
        "general",
        lambda _: recipe.rows(),
        summary,
        f"{terms(names)['credit']}; the word lists {WORD_LISTS}: Shutterstock; "
        f"the teacher {recipe.teacher}: Hanu and Unitary (2020)",
        f"{terms(names)['licence']}; {WORD_LISTS}: CC BY 4.0; {recipe.teacher}: Apache 2.0",
        "Its corpora define their labels differently, and none is your community's. In English, most labels "
        "for insults, threats, profanity and severe toxicity are model-labelled, by the teacher. Some rows "
        "are model-written and model-labelled. In other languages, few rows have those four labels.",
        language=",".join(dict.fromkeys(part.language for part in parts)),
        space=LabelSpace(task="multilabel", labels=general.LABELS),
        # At the corpora's own shares, a tenth of everyday comments are flagged. At these, a twentieth are.
        prevalence={"toxicity": 0.2, "identity_attack": 0.12},
        parts=names,
        models={
            "transformer": {"family": "compact", "within": general.WITHIN},
            "fast": {"family": "static", "encoder": general.ENCODER},
        },
        # The lexicon knows few of the languages that the encoder reads, and would take their words for typos.
        preprocess={"correct_typos": False},
        taught=recipe,
    )


CORPORA["general"] = _general(
    general.OPEN_PARTS,
    "Comments in ten languages, with Perspective's six attributes, from corpora that allow commercial use",
)
CORPORA["general-all"] = _general(
    general.OPEN_PARTS + general.OTHER_PARTS,
    "The general corpus with six more, some of which are share-alike or have no open licence",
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
