import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from helpers import SAMPLE, read_csv
from modsift.serve.perspective.language import Detector

OTHERS = [
    *("", " ", "\0", "12345", "😀" * 400, "ha" * 400, "https://forum.example/t/12"),
    "Спасибо за фотографию",
    "谢谢你的照片",
    "DAS IST EIN SEHR SCHÖNES FOTO VON DEINEM GARTEN",
    "Voce\u0302 na\u0303o sabe o que e\u0301 isso",
    "Ово је веома лепа фотографија вашег врта, а ovo je veoma lepa fotografija vašeg vrta",
    "Bu juda chiroyli rasm, sizga katta rahmat",
]


@pytest.mark.parametrize("compiled", [True, False])
def test_either_loop_finds_the_languages_that_py3langid_does(compiled):
    texts, detector = [row["text"] for row in read_csv(SAMPLE)] + OTHERS, Detector(compiled)
    library = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    guesses = [library.classify(text[:300]) for text in texts]
    expected = [language if chance >= 0.5 and language != "zxx" else None for language, chance in guesses]
    assert [detector.detect(text).code for text in texts] == expected
    assert {None, "en", "pt", "de", "sr"} <= set(expected)
