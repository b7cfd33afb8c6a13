"""Precedents and waves: `precedents.py copies|waves|speed`. `speed` needs `wrk` on PATH.

`copies` and `waves` try thresholds on one half of each corpus, and report those in use on the other half.
"""

import hashlib
import json
import random
import re
import string
import sys
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from sqlalchemy import select

from load import load, server
from modsift.bundle.verdicts import Verdict
from modsift.data.catalog import corpora as catalog
from modsift.data.space import LabelSpace
from modsift.queue.arrivals import Arrival, Comment, arrivals
from modsift.queue.records import Version
from modsift.queue.store import precedents, schema, waves
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake, rehearse
from modsift.queue.store.items import chunks
from modsift.text.fingerprints import Fingerprint

CORPORA, SPAM = ("goemotions", "youtube-spam", "sms-spam", "github-incivility"), ("youtube-spam", "sms-spam")
OF_PRECEDENTS = "dynahate", "davidson", "edos", "olid", "toxic-spans"
TUNING, REPORTING = 0, 1
THRESHOLDS, SLIPS, WAVE, WAVES = (0.4, 0.5, 0.6, 0.7), 0.05, 50, 100
PRECEDENTS, RULES, WORDS, ROUNDS, SECONDS = 100_000, 50, 10_000, 3, 6
SPACE = LabelSpace(task="binary", labels=("ok", "flagged"))
VERSION = Version(name="allows-all", digest="", space=SPACE, harmless="ok", thresholds={}, band=None)
ALLOWED = Verdict([1, 0], [True, False], "ok", False, 0, "allow")
NAMES = ["Ada", "Bruno", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana"]
FILLERS = ["really", "today", "great", "friends", "simple", "honestly", "quick", "special"]
_LINK, _LEET = re.compile(r"(?:https?://|www\.)[^\s\"<]+"), str.maketrans("aeios", "4310$")


def _link(text: str) -> str:
    link = f"http://site{random.randrange(9999)}.example/{random.randrange(9999)}"
    return _LINK.sub(link, text) if _LINK.search(text) else f"{text} {link}"


def _number(text: str) -> str:
    changed = re.sub(r"\b\d+\b", lambda found: "".join(random.choices(string.digits, k=len(found[0]))), text)
    return changed if changed != text else f"{text} {random.randrange(9999)}"


def _changed(text: str, share: float, change: Callable[[str], str]) -> str:
    words = text.split()
    plain = [k for k, word in enumerate(words) if word.isalpha()]
    for k in random.sample(plain, min(len(plain), max(1, round(share * len(words))))):
        words[k] = change(words[k])
    return " ".join(words)


EDITS: dict[str, Callable[[str], str]] = {
    "Another link": _link,
    "Other numbers": _number,
    "A name in front": lambda text: f"{random.choice(NAMES)}, {text}",
    "One word in ten replaced": lambda text: _changed(text, 0.1, lambda _: random.choice(FILLERS)),
    "One word in five replaced": lambda text: _changed(text, 0.2, lambda _: random.choice(FILLERS)),
    "One word in three respelt": lambda text: _changed(text, 1 / 3, lambda word: word.translate(_LEET)),
}


def half(name: str, part: int) -> tuple[list[str], list[str]]:
    """Return the harmless and the harmful texts. Copies of a text fall in one half."""
    rows = [row for row in catalog.corpus(name).rows() if zlib.crc32(row.text.encode()) % 2 == part]
    return [r.text for r in rows if r.labels == ["ok"]], [r.text for r in rows if r.labels != ["ok"]]


def coming(texts: Sequence[str]) -> list[Arrival]:
    """Each has an author of its own, and the model allows it."""
    comments = [Comment(text, author=str(random.random())) for text in texts]
    return arrivals("", VERSION, comments, [ALLOWED] * len(texts))


@contextmanager
def queue(removed: Sequence[str] = ()) -> Iterator[Database]:
    """Yield a queue with these precedents. They are written in bulk, with no history."""
    with (
        TemporaryDirectory(dir=".") as scratch,  # /tmp may be in memory
        Database(f"sqlite:///{scratch}/queue.db", create=True) as database,
    ):
        Intake(database).add(coming(["ok"]))
        with database.writing(flush=False) as connection:
            connection.exec_driver_sql("PRAGMA cache_size = -500000")
            keys = []
            for some in chunks(enumerate(removed, 2)):
                rows, marked = [], []
                for (seq, text), new in zip(some, coming([text for _, text in some]), strict=True):
                    rows.append(new.row | {"seq": seq, "text": text, "outcome": "remove", "decided_by": "a"})
                    marks = Fingerprint.of("", text)
                    marked.append({"seq": seq, "item": seq, "exact": marks.exact, "sketch": marks.sketch})
                    keys += [(key, seq) for key in (marks.exact, *marks.bands)]
                database.insert_many(connection, schema.items, rows)
                database.insert_many(connection, schema.precedents, marked)
            if keys:
                connection.exec_driver_sql(
                    "INSERT OR IGNORE INTO modsift_precedents_keys VALUES (?, ?)", keys
                )
        database.scrub()
        yield database


class Rspamd:
    """Its fuzzy hashes: 32 MinHashes of the word trigrams, of which over half must match.

    By default rspamd does that only from 64 words on, which few comments have. Here it does from three.
    """

    def __init__(self, removed: Sequence[str]) -> None:
        self._holders = defaultdict[tuple[int, bytes], list[int]](list)
        for number, text in enumerate(removed):
            for shingle in self._shingles(text):
                self._holders[shingle].append(number)

    @staticmethod
    def _shingles(text: str) -> list[tuple[int, bytes]]:
        words = re.findall(r"\w+", _LINK.sub(" ", text).lower()) or [text]
        trigrams = [" ".join(words[at : at + 3]) for at in range(max(1, len(words) - 2))]
        hashes = [hashlib.shake_128(each.encode()).digest(32 * 8) for each in trigrams]
        return [(k, min(each[8 * k : 8 * k + 8] for each in hashes)) for k in range(32)]

    def matches(self, texts: Sequence[str]) -> list[bool]:
        shared = (
            Counter(n for s in self._shingles(text) for n in self._holders.get(s, ())) for text in texts
        )
        return [max(counts.values(), default=0) > 16 for counts in shared]


def _caught(database: Database, texts: Sequence[str], near: float) -> list[bool]:
    with patch.object(precedents, "NEAR", near):
        return [each.action != "allow" for some in chunks(texts) for each in rehearse(database, coming(some))]


def _table(heads: Sequence[object], rows: dict[str, list[str]]) -> None:
    print(f"\n| | {' | '.join(map(str, heads))} |\n|---|{'--:|' * len(heads)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _copies(part: int, thresholds: Sequence[float]) -> None:
    harmful, slips, innocent = list[str](), list[str](), dict[str, list[str]]()
    for name in CORPORA:
        harmless, bad = (list(dict.fromkeys(each)) for each in half(name, part))
        random.shuffle(harmless)
        cut = round(SLIPS * len(harmless))
        harmful, slips, innocent[name] = harmful + bad, slips + harmless[:cut], harmless[cut:]
    rspamd, rows = Rspamd(harmful + slips), {}
    with queue(harmful + slips) as database:

        def found(texts: list[str]) -> list[list[bool]]:
            return [*(_caught(database, texts, near) for near in thresholds), rspamd.matches(texts)]

        for name, edit in EDITS.items():
            rows[name] = [f"{fmean(each):.1%}" for each in found(list(map(edit, harmful)))]
        for name, texts in innocent.items():
            rows[f"Held of {len(texts):,} in {name}"] = [str(sum(each)) for each in found(texts)]
    print(f"\n{len(harmful):,} harmful texts were removed, and {len(slips):,} harmless ones.")
    _table([*thresholds, "rspamd"], rows)


def copies() -> None:
    _copies(TUNING, THRESHOLDS)
    _copies(REPORTING, [precedents.NEAR])


def _burst(texts: Sequence[str], near: float) -> list[str | None]:
    """Send the texts within the hour, and return the wave that each is part of in the end."""
    with queue() as database, patch.object(waves, "NEAR", near):
        for start in range(0, len(texts), 32):
            Intake(database).add(coming(texts[start : start + 32]))
        with database.reading() as connection:
            return list(connection.scalars(select(schema.items.c.wave).order_by(schema.items.c.seq)))[1:]


def _waves(part: int, thresholds: Sequence[float]) -> None:
    spam = random.sample(sorted({text for name in SPAM for text in half(name, part)[1]}), WAVES)
    edits, rows = list(EDITS.values()), defaultdict[str, list[str]](list)
    posts = [random.choice(edits)(random.choice(edits)(text)) for _ in range(WAVE) for text in spam]
    for near in thresholds:
        found = _burst(posts, near)
        cards = [len(own) for k in range(WAVES) if (own := set(found[k::WAVES]) - {None})]
        rows[f"Of {WAVES} waves, found"].append(str(len(cards)))
        rows["Of their posts, on a card"].append(f"{sum(map(bool, found)) / (WAVE * len(cards)):.1%}")
        rows["Cards for a wave"].append(f"{fmean(cards):.2f}")
        for name in CORPORA:
            members = list(filter(None, found := _burst(half(name, part)[0], near)))
            rows[f"In waves, of {len(found):,} in {name}"].append(f"{len(members)} in {len(set(members))}")
    _table(thresholds, rows)


def bursts() -> None:
    _waves(TUNING, THRESHOLDS[:-1])
    _waves(REPORTING, [precedents.NEAR])


def _write_rules(file: Path) -> None:
    words = ("".join(random.choices(string.ascii_lowercase, k=random.randint(6, 10))) for _ in range(WORDS))
    rules = [
        {"name": f"Rule {k}", "words": list(islice(words, WORDS // RULES)), "domains": [f"shop{k}.example"]}
        for k in range(RULES)
    ]
    rules[0] |= {"finds": ["email", "phone"], "patterns": [r"\bcode [a-z]{4}\d{4}\b"]}
    file.write_text(json.dumps({"rules": rules}))


def speed() -> None:
    """Each round has new texts, since a server would take the same ones again for waves."""
    distinct = dict.fromkeys(row.text for name in OF_PRECEDENTS for row in catalog.corpus(name).rows())
    traffic = [row.text for row in catalog.corpus("goemotions").rows()]
    with ExitStack() as stack:
        empty, full = (stack.enter_context(queue(each)) for each in ([], list(distinct)[:PRECEDENTS]))
        _write_rules(rules := Path(stack.enter_context(TemporaryDirectory()), "rules.yaml"))
        cases = {
            "No queue": "",
            "An empty queue": f"--queue {empty.url}",
            f"{PRECEDENTS:,} precedents and the rules": f"--queue {full.url} --rules {rules}",
        }
        rates, starts = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
        for turn in range(ROUNDS):
            for name, options in cases.items():
                began = time.perf_counter()
                # One at a time, or a queue's work between rounds would slow another server.
                with server(f"modsift serve {options}") as url:
                    starts[name].append(time.perf_counter() - began)
                    bodies = ({"texts": [text]} for text in traffic[turn::ROUNDS])
                    measured = load(f"{url}/v1/score", bodies, SECONDS)
                assert not measured.errors
                rates[name].append(measured.rate)
    rows = {}
    for name, own in rates.items():
        ratio = median(ours / theirs for ours, theirs in zip(own, rates["No queue"], strict=True))
        rows[name] = [f"{median(own):,.0f}", f"{ratio:.2f}", f"{median(starts[name]):.1f} s"]
    _table(["Requests/s", "× no queue", "Start"], rows)


if __name__ == "__main__":
    random.seed(0)
    {"copies": copies, "waves": bursts, "speed": speed}[sys.argv[1]]()
