"""What multilingual MiniLM reads, and with it the built-in model and the models that start from that."""

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TRAINED = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb "
    "nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
_VARIETIES = "an ary arz bs ext grc hbo in iw lij ltg nn no oc pcm sdh vec wuu yue"
"""Other codes for those, and the close relatives for which a detector takes their everyday writing."""
LANGUAGES = frozenset(f"{_TRAINED} {_VARIETIES}".split())
SCRIPTS = (
    *("LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN", "ARABIC", "HEBREW", "DEVANAGARI", "GUJARATI"),
    *("THAI", "MYANMAR", "CJK", "HIRAGANA", "KATAKANA", "HANGUL"),
)
