"""Word lists that ship with the package, so that nothing is downloaded at run time."""

from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.text.settings import primary_code

# Tried in order: the irregular forms come before the endings.
CONTRACTIONS = {
    r"\bcan't\b": "can not",
    r"\bwon't\b": "will not",
    r"\bshan't\b": "shall not",
    r"\bain't\b": "is not",
    r"\blet's\b": "let us",
    r"\by'all\b": "you all",
    r"\b(he|she|it|that|there|here|what|who|where|how)'s\b": r"\1 is",
    r"\Bn't\b": " not",
    r"\b're\b": " are",
    r"\b've\b": " have",
    r"\b'll\b": " will",
    r"\b'd\b": " would",
    r"\b'm\b": " am",
}

ABBREVIATIONS = {
    "en": {
        "bc": "because", "btw": "by the way", "idk": "i do not know", "imo": "in my opinion",
        "pls": "please", "plz": "please", "ppl": "people", "r": "are", "rn": "right now",
        "tbh": "to be honest", "tho": "though", "thx": "thanks", "u": "you", "ur": "your",
    },
    "pt": {
        "agr": "agora", "blz": "beleza", "cmg": "comigo", "ctg": "contigo", "dms": "demais",
        "dps": "depois", "eh": "é", "gnt": "gente", "hj": "hoje", "mds": "meu deus", "mlk": "moleque",
        "msm": "mesmo", "mt": "muito", "mto": "muito", "n": "não", "nd": "nada", "ngm": "ninguém",
        "obg": "obrigado", "oq": "o que", "pfv": "por favor", "pq": "porque", "pra": "para", "q": "que",
        "qdo": "quando", "qnd": "quando", "sdds": "saudades", "ta": "está", "tá": "está", "tb": "também",
        "tbm": "também", "td": "tudo", "to": "estou", "tô": "estou", "vc": "você", "vcs": "vocês",
        "vdd": "verdade",
    },
}  # fmt: skip


def _codes(language: str, step: str) -> list[str]:
    """Return the primary subtags of a setting such as 'pt-BR' or 'en,pt'."""
    codes = list(map(primary_code, language.split(",")))
    for code in codes:
        if code not in ABBREVIATIONS:
            raise ModsiftError(
                f"The step {step} has word lists for {' and '.join(ABBREVIATIONS)}, not for '{code}'. "
                f"Set {step}: false in the dataset's preprocess settings."
            )
    return codes


def stop_words(language: str) -> frozenset[str]:
    """Return NLTK's stop words, which come from the Snowball project's lists."""
    files = [
        Path(__file__).parent / "stopwords" / f"{code}.txt" for code in _codes(language, "drop_stop_words")
    ]
    return frozenset(word for file in files for word in file.read_text(encoding="utf-8").split())


def abbreviations(language: str) -> dict[str, str]:
    codes = _codes(language, "expand_abbreviations")
    return {short: full for code in codes for short, full in ABBREVIATIONS[code].items()}
