"""Reading one text with string methods, which for a few short ones is quicker than starting array operations.

It finds what `Scan`, `Lexicon.changes` and `are_names` find. A change to one of those is a change here too.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import repeat
from operator import or_

from modsift.text.characters import DIGIT, HIDDEN, LATIN, PLAIN, PUNCTUATION, SPACE, SYMBOL, TABLE, Memo
from modsift.text.keys import code_points
from modsift.text.lexicon import MAX_GAP, Lexicon, Suspect
from modsift.text.speller import plain_form, skeleton
from modsift.text.typos import SHORTEST, many_unknown

_SYMBOL, _MARKS, _APART = "\0", ",./", "\0 ,./'!|¡"
_LETTER = f"[^{_APART}]"
_LOOSE = re.compile(rf"['!|¡](?:(?!{_LETTER})|(?<=[{_APART}]'))")
"""An apostrophe or a bar that is no part of a word."""
_STARTS = rf"(?<![^\0 ,./'].)(?<!{_LETTER}'.)"
"""That the last character began a token. A pattern is found sooner if it has a character first."""
_LINK = re.compile(rf"(h{_STARTS}ttps?(?=[\0,./'!|¡]/)|w{_STARTS}ww(?=\.))[^ ]*")
_TOKEN = re.compile(r"\0|[^\0 ]+")
_SINGLES = re.compile(rf" ([^ ])(?= {{1,{MAX_GAP}}}([^ ]) )")
_MARKED = re.compile(rf"[,./](?<={_LETTER}.)[^\0 ,./']")


def _outline(char: str) -> str:
    kind, plain = int(TABLE.kinds(code_points(char))[0]), PLAIN[ord(char)]
    mark = plain if plain in _MARKS else ","
    return {HIDDEN: "", SPACE: " ", SYMBOL: _SYMBOL, PUNCTUATION: mark}.get(kind, plain)


_OUTLINE = Memo(_outline)
"""A word's characters in their plain form, and for each other kind one that a pattern can name."""


class Words:
    """A text's tokens in their plain form, and their positions in the lexicon, which are 0 if unknown."""

    __slots__ = ("cut", "ids", "outline", "spaced", "tokens", "unknown", "visible", "words")

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        text = f" {text} "
        outline = _OUTLINE.apply(text)
        if len(outline) < len(text):
            text = "".join([char for char in text if _OUTLINE[ord(char)]])
        self.visible, self.outline = text, outline
        """The text between two spaces, without hidden characters. The other strings line up with it."""
        if "http" in outline or "www." in outline:
            outline = _LINK.sub(lambda link: link[1].ljust(len(link[0])), outline)
        self.cut = outline
        """The outline, with each link cut down to its first word."""
        if "'" in outline or "!" in outline or "|" in outline or "¡" in outline:
            outline = _LOOSE.sub(" ", outline)
        self.spaced = self.words = spaced = outline.replace(",", " ").replace(".", " ").replace("/", " ")
        """The tokens in their places, with spaces between them. `words` has no symbols."""
        if _SYMBOL in spaced:
            at, parts = -1, spaced.split(_SYMBOL)
            for k, part in enumerate(parts[:-1]):
                at += len(part) + 1
                parts[k] = f"{part} {PLAIN[ord(text[at])]} "
            self.words, spaced = spaced.replace(_SYMBOL, " "), "".join(parts)
        self.tokens = tokens = spaced.split()
        self.ids = ids = list(map(lexicon.positions.get, tokens, repeat(0)))
        self.unknown: dict[int, int] = {}
        """Where each unknown token starts in `visible`."""
        k, at = -1, 0
        for _ in range(ids.count(0)):
            k = ids.index(0, k + 1)
            self.unknown[k] = at = self.words.find(f" {tokens[k]} ", at) + 1
            if not at:  # a symbol
                starts = self.starts()
                self.unknown = {k: starts[k] for k, found in enumerate(ids) if not found}
                break

    def starts(self) -> list[int]:
        return [token.start() for token in _TOKEN.finditer(self.spaced)]

    def is_name(self, k: int, lexicon: Lexicon, leading: bool) -> bool:
        start, text, token = self.unknown[k], self.visible, self.tokens[k]
        if not text[start].isupper() or text[start + 1].isupper() or text[start + len(token) - 1].isupper():
            return False
        before = text[start - 1]
        if before == " " and k and self.outline[start - 2] not in _APART and self.tokens[k - 1][0] != "@":
            return True
        return leading and before != "#" and not lexicon.forms.explains(token)

    def may_be_misspelt(self) -> bool:
        text, tokens, odd, named = self.visible, self.tokens, 0, 0
        for k, start in self.unknown.items():
            if len(tokens[k]) >= SHORTEST and tokens[k] >= "A":
                if text[start].isupper() > text[start + 1].isupper() or text[start - 1] == "#":
                    named += 1
                else:
                    odd += 1
        if not odd:
            return False
        return many_unknown(odd, len([1 for each in tokens if len(each) >= SHORTEST and each >= "A"]) - named)


class Reader:
    """Undoes respellings and corrects typos, as `Lexicon.changes` does with `mend`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._common = lexicon, lexicon.common.tolist()
        self._disguised = lru_cache(1 << 14)(self._is_disguised)

    def _is_disguised(self, written: str) -> bool:
        speller, plain = self.lexicon.speller, plain_form(written)
        if plain in speller.slips:
            return True
        if written.isascii() and written.isalpha():
            return len(shapes := skeleton(written)) < len(written) and shapes in speller.skeletons
        if plain[0] != "@":
            each = list(map(TABLE.marks.item, map(ord, written)))
            marks = reduce(or_, each)
            if marks & LATIN and (marks > LATIN | DIGIT or marks > LATIN == each[0] & each[-1]):
                return True
        if (shapes := skeleton(written)) not in speller.skeletons:
            return False
        marks = reduce(or_, map(TABLE.marks.item, map(ord, written)))
        return marks != DIGIT and (marks > LATIN or len(shapes) < len(written))

    def _broken(self, words: Words) -> list[list[int]]:
        """Return each run of single letters, or of scraps with one mark between them."""
        outline, tokens, ids, known = words.outline, words.tokens, words.ids, self.lexicon.positions
        if not _MARKED.search(words.cut):  # two patterns spare most texts the loop
            singles = _SINGLES.findall(words.words)
            if not singles or (len(singles) == 1 and "".join(singles[0]) not in known):
                return []
        starts, runs = words.starts(), list[list[int]]()
        last, end, length = -1, -MAX_GAP - 1, 0
        for k, start in enumerate(starts):
            if outline[start] == _SYMBOL:
                continue
            gap, before, length = start - end, length, len(tokens[k])
            marked = gap == 1 and outline[end] in _MARKS
            if (length == 1 == before and gap <= MAX_GAP) or (
                marked and (length <= 2 or before <= 2 or not (ids[k] and ids[last]))
            ):
                if runs and runs[-1][-1] == last:
                    runs[-1].append(k)
                else:
                    runs.append([last, k])
            last, end = k, start + length

        def spells_a_word(one: int, two: int) -> bool:
            marked = starts[two] - starts[one] == len(tokens[one]) + 1 and outline[starts[two] - 1] in _MARKS
            plain = not marked and self._common[ids[one]] and self._common[ids[two]]
            return two - one == 1 and not plain and tokens[one] + tokens[two] in known

        return [
            run
            for run in runs
            if (len(run) > 2 or spells_a_word(*run)) and max(tokens[k][0] for k in run) > "9"
        ]

    def __call__(self, text: str) -> Words:
        lexicon, words = self.lexicon, Words(text, self.lexicon)
        visible, tokens, runs = words.visible, words.tokens, self._broken(words)
        if not (runs or words.unknown):
            return words
        lone = [k for k, at in words.unknown.items() if self._disguised(visible[at : at + len(tokens[k])])]
        typos = lexicon.corrector.corrections(tokens) if lexicon.corrector and words.may_be_misspelt() else {}
        if not (runs or lone or typos):
            return words
        starts = words.starts() if runs or typos else words.unknown
        places: Sequence[int] = range(-1, len(text) + 1)  # from `visible` to `text`
        if len(visible) < len(places):
            places = [-1, *(k for k, char in enumerate(text) if _OUTLINE[ord(char)]), len(text)]
        runs += [[k] for k in sorted({*lone, *typos}.difference(*runs))]
        suspects = [
            Suspect(
                run[0], [places[starts[k]] for k in run], [places[starts[k] + len(tokens[k])] for k in run]
            )
            for run in runs
        ]
        mended, changed = lexicon.reread(text, suspects, typos, mend=True)
        if changed is not None:
            return Words(changed, lexicon)
        for k, position in mended.items():
            words.ids[k] = position
            words.unknown.pop(k, None)
        return words
