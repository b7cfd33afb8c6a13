"""Settings of the text path, and the named recipes."""

from typing import Any, Literal

from pydantic import model_validator

from modsift.core.settings import Settings

Entity = Literal["keep", "tag", "drop"]

PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "default": {
        "markup": True,
        "unescape_html": True,
        "undo_respelling": True,
        "correct_typos": True,
        "drop_names": True,
        "drop_leading_names": True,
        "normalise_unicode": True,
        "drop_retweet": True,
        "urls": "tag",
        "mentions": "tag",
        "repeats": "collapse",
        "lowercase": True,
        "strip_accents": True,
        "drop_punctuation": True,
    },
    # Spithas 2020
    "thesis": {
        "unescape_html": True,
        "drop_retweet": True,
        "drop_dates": True,
        "urls": "tag",
        "mentions": "tag",
        "hashtags": "tag",
        "expand_contractions": True,
        "tag_all_caps": True,
        "tag_censored": True,
        "repeats": "tag",
        "lowercase": True,
        "drop_stop_words": True,
    },
    # Saraiva et al. 2021, with a short list of abbreviations in place of the optional `enelvo` step
    "graph-paper": {
        "urls": "drop",
        "mentions": "drop",
        "drop_emoji": True,
        "expand_abbreviations": True,
        "repeats": "collapse",
        "lowercase": True,
    },
}


def primary_code(language: str) -> str:
    return language.strip().lower().replace("_", "-").partition("-")[0]


def primary_codes(language: str) -> set[str]:
    """Return en and pt for 'en,pt-BR'."""
    return set(map(primary_code, language.split(",")))


class TextSettings(Settings):
    """A preset, and any steps that differ from it."""

    preset: Literal["default", "thesis", "graph-paper", "none"] = "default"
    markup: bool = False
    """Whether HTML, Markdown and BBCode are read first. A model does that, and its tokeniser does not."""
    unescape_html: bool = False
    undo_respelling: bool = False
    correct_typos: bool = False
    """With `undo_respelling`. The lexicon is fitted for it, and then does it wherever it is used."""
    drop_names: bool = False
    drop_leading_names: bool = False
    """With `drop_names`."""
    normalise_unicode: bool = False
    drop_retweet: bool = False
    urls: Entity = "keep"
    mentions: Entity = "keep"
    hashtags: Entity = "keep"
    drop_dates: bool = False
    drop_emoji: bool = False
    expand_contractions: bool = False
    expand_abbreviations: bool = False
    enelvo: bool = False
    tag_all_caps: bool = False
    tag_censored: bool = False
    repeats: Literal["keep", "collapse", "tag"] = "keep"
    lowercase: bool = False
    drop_stop_words: bool = False
    strip_accents: bool = False
    drop_punctuation: bool = False

    @property
    def needs_lexicon(self) -> bool:
        return self.undo_respelling or self.drop_names

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return PRESETS.get(str(values.get("preset", "default")), {}) | values
