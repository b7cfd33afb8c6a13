"""A community whose slang grows, so that a model of today's rows beats one of yesterday's."""

from random import Random

ROWS = 300
_FILLER = ["the", "a", "post", "game", "bus", "soup", "photo", "today", "again", "really", "this", "that"]


class Community:
    def __init__(self, seed):
        self._random, self._slang, self.rows = Random(f"comments {seed}"), [], []

    def _word(self):
        return "".join(self._random.choice("bdfgklmnprstvz") + self._random.choice("aeiou") for _ in range(4))

    def _row(self, slang):
        label = self._random.choice(["ok", "rude"])
        words = [*self._random.choices(_FILLER, k=7), slang[label]]
        return [" ".join(self._random.sample(words, len(words))), label]

    def grow(self, score=lambda rows: 0):
        """Add rows whose label only a new made-up word tells, and that get a low `score`."""
        while True:
            slang = {"ok": self._word(), "rude": self._word()}
            rows = [self._row(slang) for _ in range(ROWS)]
            if score(rows) < 0.6:  # a live model that guesses both words from their letters cannot be beaten
                break
        self._slang.append(slang)
        self.rows += rows

    def clean_rows(self):
        """Return rows in all the slang so far, which are in no split of the source."""
        known = {text for text, _ in self.rows}
        return [row for slang in self._slang for _ in range(50) if (row := self._row(slang))[0] not in known]
