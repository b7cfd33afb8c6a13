"""Annotators' agreement, and shortcuts to a class."""

from collections import Counter

import pytest

from helpers import SAMPLE, read_csv
from modsift.data.assemble import krippendorff
from modsift.data.leaks import shortcuts

TEXTS = [f"comment number {n}" for n in range(200)]
LABELS = [["flagged" if n % 2 else "ok"] for n in range(200)]


def test_alpha_of_the_published_example():
    """Krippendorff's nominal example, with four observers and missing values, has an alpha of 0.743."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    assert krippendorff(list(map(Counter, units)))[1] == pytest.approx(0.743, abs=0.0005)


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        ("gone now", "text 'gone now'"),
        ("{} [removed]", "marker '[removed]'"),
        ("MOD: {}", "marker 'mod:'"),
        ("{}\n\nHidden by a moderator", "marker 'hidden by a moderator'"),
        ("🚫 {}", "marker '🚫'"),
    ],
)
def test_a_shortcut_is_named_only_if_it_follows_a_class(pattern, named):
    def marked(every):
        return shortcuts(
            [pattern.format(text) if n % every == 1 else text for n, text in enumerate(TEXTS)], LABELS
        )

    (warning,) = marked(4)
    assert f"{named} gives a class away: it is on 50 of the 100 rows that are flagged" in warning
    assert marked(3) == []


def test_ordinary_comments_and_telling_words_are_no_shortcut():
    rows = read_csv(SAMPLE)
    assert shortcuts([row["text"] for row in rows], [[row["label"]] for row in rows]) == []
    assert shortcuts([text + " you fool" * (n % 2) for n, text in enumerate(TEXTS)], LABELS) == []


def on_flagged(pattern, every):
    texts = [pattern.format(text) if n % every == 1 else text for n, text in enumerate(TEXTS)]
    return shortcuts(texts, LABELS)


@pytest.mark.parametrize(
    "pattern",
    [
        "{} 😂",
        "🖕 {}",
        "{} ❤️",
        "{}. 👍🏽",
        "{}\n:joy:",
        "{} <:wave:1234>",
        "{}. :D",
        "😡",
        "{}。",
        "“{}”",
        "{}…",
    ],
)
def test_emoji_and_punctuation_are_no_marker_even_on_a_whole_class(pattern):
    assert on_flagged(pattern, 2) == []


@pytest.mark.parametrize(
    "pattern",
    ["{} LOL", "{} #fail", "{} (sigh)", "*yawn* {}", "Edit: {}", "{}. Thanks!", "Thanks!", "[b]{}[/b]"],
)
def test_what_people_type_is_no_marker_on_a_quarter_of_a_class(pattern):
    assert on_flagged(pattern, 8) == []


@pytest.mark.parametrize(
    "pattern",
    ["{} [entfernt]", "{} ⚠️", "{} (hidden)", "SPAM {}", "{}\nDieser Beitrag verstößt gegen unsere Regeln"],
)
def test_a_tools_marker_is_named_on_an_eighth_of_a_class(pattern):
    (warning,) = on_flagged(pattern, 16)
    assert "gives a class away: it is on 13 of the 100 rows" in warning
