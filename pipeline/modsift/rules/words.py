"""Finding listed words and phrases in a text."""

import regex


def check_word(word: str) -> str:
    if not any(char.isalnum() for char in word):
        raise ValueError(f"{word!r} has no letter or digit")
    return word


class Words:
    def __init__(self, lists: dict[int, list[str]]) -> None:
        self._patterns = {
            rule: regex.compile(r"\b\L<words>\b", regex.I, words=words) for rule, words in lists.items()
        }

    def find(self, text: str) -> set[int]:
        return {rule for rule, pattern in self._patterns.items() if pattern.search(text)}
