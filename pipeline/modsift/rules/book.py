"""A community's rules, and what they make of a model's verdicts."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from weakref import WeakValueDictionary

import re2
import regex
from pydantic import Field, NonNegativeFloat, field_validator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from modsift.bundle.model import Model
from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError, message_of, quoted
from modsift.core.files import StrPath
from modsift.core.settings import Settings
from modsift.data.space import FLAGGED, OK
from modsift.registry.models import locate
from modsift.rules.addresses import Domains, check_domain, has_email, has_phone
from modsift.rules.words import Words, check_word
from modsift.text.characters import INVISIBLE, unescape
from modsift.text.markup.reading import read_markup

VERSION = 1
MAX_BYTES = 2_000_000
MAX_RULES, MAX_NAME, MAX_TEXT, MAX_PATTERN = 200, 100, 2000, 1000
MAX_IN_ALL = {"words": 50_000, "domains": 50_000, "patterns": 500}
MAX_AUTHORS = 10_000
_MAX_PROGRAM = 50_000
"""RE2's instructions for all the patterns. Its worst time for a character grows with them."""
_FINDERS = {"email": has_email, "phone": has_phone}
_PRECEDENCE = ("remove", "allow", "review")
_INVISIBLE = regex.compile(f"[{INVISIBLE}]")
_PILE = regex.compile(r"(\p{M}{10})\p{M}++")
"""The time to normalise a letter grows with the square of its accents."""
_OPEN: "WeakValueDictionary[str, Model]" = WeakValueDictionary()
"""The policies in use, by digest, so that an edit of the rules does not load them again."""

_Short = Annotated[str, Field(min_length=1, max_length=1000)]


class Author(NamedTuple):
    """What a site says of a comment's author."""

    name: str | None = None
    trust: int | None = None
    age_days: float | None = None


def _within(value: float | None, least: float | None, below: float | None) -> bool:
    if value is None:
        return least is None and below is None
    return (least is None or value >= least) and (below is None or value < below)


class AuthorConditions(Settings):
    """All that are given must hold. A condition on something unknown does not."""

    names: list[_Short] = Field([], max_length=MAX_AUTHORS)
    trust_below: int | None = None
    trust_at_least: int | None = None
    age_days_below: NonNegativeFloat | None = None
    age_days_at_least: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        for key in ("trust", "age_days"):
            least, below = getattr(self, f"{key}_at_least"), getattr(self, f"{key}_below")
            if None not in (least, below) and least >= below:
                raise ValueError(f"no author is at least {least:g} and below {below:g}; change {key}_below")
        return self

    @property
    def needs(self) -> list[str]:
        """The fields of `Author` that the conditions read."""
        given: dict[str, list[object]] = {
            "name": [self.names or None],
            "trust": [self.trust_below, self.trust_at_least],
            "age_days": [self.age_days_below, self.age_days_at_least],
        }
        return [key for key, values in given.items() if any(each is not None for each in values)]

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset(self.names)

    def hold(self, author: Author) -> bool:
        if self.names and author.name not in self._named:
            return False
        is_trusted = _within(author.trust, self.trust_at_least, self.trust_below)
        return is_trusted and _within(author.age_days, self.age_days_at_least, self.age_days_below)


def _options() -> Any:
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_capture = False, False, True
    return options


def _pattern_set(patterns: Iterable[str]) -> Any:
    """Return one automaton for all the patterns, which reads a text once."""
    joined, size = re2.Set.SearchSet(_options()), 0
    for pattern in patterns:
        size += re2.compile(pattern, _options()).programsize
        if size > _MAX_PROGRAM:
            break
        joined.Add(pattern)
    else:
        with suppress(re2.error):
            joined.Compile()
            return joined
    raise ValueError(r"the patterns are too large together; use fewer, or less of \p{…} and {100}")


def _check_pattern(pattern: str) -> str:
    try:
        compiled = re2.compile(pattern, _options())
    except re2.error as error:
        cause = error.args[0].decode("utf-8", "replace")[:100]
        raise ValueError(
            f"{quoted(pattern)} is not valid ({cause}); RE2 has no look-arounds or back-references"
        ) from None
    if compiled.search("") and compiled.search("Thanks, I agree."):
        raise ValueError(f"{quoted(pattern)} matches every comment; make it need at least one character")
    return pattern


class Rule(Settings):
    """One rule. With only a name and a text, it is there for moderators to pick."""

    name: _Short
    text: str = Field("", max_length=MAX_TEXT)
    """What the author is told."""
    words: list[_Short] = []
    domains: list[_Short] = []
    patterns: list[Annotated[str, Field(max_length=MAX_PATTERN)]] = []
    finds: list[Literal["email", "phone"]] = Field([], max_length=10)
    author: AuthorConditions | None = None
    labels: list[_Short] = Field([], max_length=100)
    """The model's labels that stand for this rule."""
    policy: _Short | None = None
    """A policy's folder, or its place in the registry."""
    action: Literal["remove", "review", "allow"] = "review"
    """What becomes of a comment that the matchers catch."""

    @field_validator("name")
    @classmethod
    def _can_be_a_label(cls, name: str) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or regex.search(r"[|\p{Cc}]", name):
            raise ValueError(f"use 1 to {MAX_NAME} characters, and no '|'")
        if name.casefold() in (OK, FLAGGED):
            raise ValueError(f"'{OK}' and '{FLAGGED}' are a model's own labels; choose another name")
        return name

    @field_validator("words", "domains", "patterns")
    @classmethod
    def _are_valid(cls, listed: list[str], about: Any) -> list[str]:
        check = {"words": check_word, "domains": check_domain, "patterns": _check_pattern}[about.field_name]
        return list(map(check, listed))

    @field_validator("author")
    @classmethod
    def _says_something(cls, author: AuthorConditions | None) -> AuthorConditions | None:
        return author if author and author.needs else None

    @model_validator(mode="after")
    def _allows_by_matchers(self) -> Self:
        if self.action == "allow" and (self.labels or self.policy):
            raise ValueError("labels and a policy find harm, so they cannot allow; change the action")
        return self

    @property
    def reads_text(self) -> bool:
        return bool(self.words or self.domains or self.patterns or self.finds)

    @property
    def has_matchers(self) -> bool:
        """Author conditions stand alone, unless they only narrow the rule's labels or its policy."""
        return self.reads_text or bool(self.author and not (self.labels or self.policy))

    def covers(self, author: Author) -> bool:
        return not self.author or self.author.hold(author)


def _check_counts(rules: list[Any]) -> None:
    """This comes before all else, so that huge input is refused quickly."""
    if len(rules) > MAX_RULES:
        raise ValueError(f"there are {len(rules):,} rules, and the limit is {MAX_RULES}; join some")
    for key, most in MAX_IN_ALL.items():
        lists = [rule.get(key) if isinstance(rule, dict) else getattr(rule, key, None) for rule in rules]
        count = sum(len(each) for each in lists if isinstance(each, list))
        if count > most:
            raise ValueError(f"the rules have {count:,} {key} in all, and the limit is {most:,}; remove some")


def _filled(value: Any, depth: int = 4) -> Any:
    """Return what YAML holds, without the keys that were left empty."""
    if depth and isinstance(value, dict):
        empty = ("", "~", "null")
        return {key: _filled(each, depth - 1) for key, each in value.items() if each not in empty}
    if depth > 2 and isinstance(value, list):
        return [_filled(each, depth - 1) for each in value]
    return value


class Rules(Settings):
    """A community's rules, as the rules file holds them."""

    rules: list[Rule] = []
    appeal: str | None = Field(None, max_length=MAX_TEXT)
    """How an author appeals."""

    @model_validator(mode="before")
    @classmethod
    def _named_in_errors(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(values.get("rules"), list)):
            return values
        _check_counts(values["rules"])
        parsed = []
        for place, rule in enumerate(values["rules"], 1):
            if not isinstance(rule, dict | Rule):
                raise ValueError(f"rule {place} has no keys; write it like {{name: No spam}}")
            name = rule.get("name") if isinstance(rule, dict) else None
            where = f"rule {name[:MAX_NAME]!r}" if name and isinstance(name, str) else f"rule {place}"
            try:
                parsed.append(Rule.parse(rule, where))
            except ModsiftError as error:
                raise ValueError("\n".join(str(error).splitlines()[:5])) from None
        return values | {"rules": parsed}

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        seen = set()
        for rule in self.rules:
            if rule.name.casefold() in seen:
                raise ValueError(f"two rules are named {rule.name!r}; rename one")
            seen.add(rule.name.casefold())
        patterns = [pattern for rule in self.rules for pattern in rule.patterns]
        if patterns:
            _pattern_set(patterns)
        return self

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """Open a rules file."""
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ModsiftError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Shorten its lists.")
        try:
            # Every value stays a text, or the word 007 would be 7.
            values = _filled(YAML(typ="base").load(content))
        except (YAMLError, RecursionError, TypeError, ValueError) as error:
            cause = str(error).replace('"<byte string>", ', "")
            raise ModsiftError(f"{path} is not valid YAML in UTF-8: {cause}") from error
        if not (isinstance(values, dict) and values):
            raise ModsiftError(f"{path} has no rules. List them under the key `rules`.")
        if values.pop("version", str(VERSION)) != str(VERSION):
            raise ModsiftError(f"{path}: this modsift reads only version {VERSION} of the file. Upgrade it.")
        return cls.parse(values, str(path))


def _shown(text: str, invisible: str = "") -> str:
    """Return the text with its entities decoded, and `invisible` for each character that does not show."""
    if "&" in text:
        text = unescape([text])[0]
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _PILE.sub(r"\1", _INVISIBLE.sub(invisible, text)))


class _Matchers:
    """The words, domains, patterns and finds of all the rules, which it knows by their places."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        words = {k: list(map(_shown, rule.words)) for k, rule in enumerate(rules) if rule.words}
        domains = {k: rule.domains for k, rule in enumerate(rules) if rule.domains}
        self._words = Words(words) if words else None
        self._domains = Domains(domains) if domains else None
        self._owners = [k for k, rule in enumerate(rules) for _ in rule.patterns]
        self._patterns = _pattern_set(each for rule in rules for each in rule.patterns)
        self._finders: dict[Callable[[str], bool], set[int]] = defaultdict(set)
        for k, rule in enumerate(rules):
            for name in rule.finds:
                self._finders[_FINDERS[name]].add(k)

    def in_source(self, text: str) -> set[int]:
        """Return the rules that look at markup too, since it may hide a link's real address."""
        found = self._domains.find(text) if self._domains else set()
        if self._owners:
            found.update(self._owners[k] for k in self._patterns.Match(text.encode(errors="replace")) or ())
        return found

    def in_reading(self, reading: str) -> set[int]:
        text = _shown(reading)
        found = self.in_source(text)
        if self._words:
            found |= self._words.find(text)
            if len(text) < len(reading) and not reading.isascii():  # such a mark may as well part two words
                found |= self._words.find(_shown(reading, " "))
        for finder, rules in self._finders.items():
            if finder(text):
                found |= rules
        return found

    def find(self, text: str, whole: str, own: str | None) -> tuple[set[int], set[int]]:
        """Return the rules that catch a comment, and those of them that catch more than a quote in it."""
        found = self.in_reading(whole)
        if whole != text:
            found |= self.in_source(_shown(text))
        return found, found if own is None or not found else self.in_reading(own)


def _opened(rule: Rule, reference: str) -> Model:
    try:
        located = locate(reference)
        policy = _OPEN.get(located.digest) or located.load()
    except (ModsiftError, OSError) as error:
        raise ModsiftError(f"rule {rule.name!r}: policy: {message_of(error)}") from error
    if not policy.is_policy:
        raise ModsiftError(f"rule {rule.name!r}: {reference} is no policy. Make one with: modsift policy add")
    return _OPEN.setdefault(located.digest, policy)


def _broken(policy: Model, texts: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the names of what each text breaks: its rule of a list, if there is one, and then its policy."""
    from modsift.bundle.policies import broken_rules  # it loads SciPy

    return broken_rules(policy, texts) if texts else []


def _as_name(title: str) -> str:
    """Return the title of a policy's rule as a rules file would have it."""
    return title.replace("|", "/")[:MAX_NAME].rstrip(". ") or title


def _key(name: str) -> str:
    return _as_name(name).casefold()


class RuleBook:
    """Rules that are ready to act. It never changes, so threads may share it."""

    def __init__(self, rules: Rules = Rules(), policies: Mapping[str, Model] | None = None) -> None:  # noqa: B008
        """`policies` has those that are open already, by the names that the rules give them."""
        self.rules, self.policies = rules, dict(policies or {})
        listed = rules.rules
        self._matchers = _Matchers(listed) if any(rule.reads_text for rule in listed) else None
        self._of_authors = {k for k, rule in enumerate(listed) if rule.has_matchers and not rule.reads_text}
        self._of_label: dict[str, list[Rule]] = defaultdict(list)
        for rule in listed:
            for label in rule.labels:
                self._of_label[_key(label)].append(rule)
            if rule.action != "allow":
                self._of_label[_key(rule.name)].insert(0, rule)
            if rule.policy and rule.policy not in self.policies:
                self.policies[rule.policy] = _opened(rule, rule.policy)

    def __reduce__(self) -> tuple[type[Self], tuple[Rules, dict[str, Model]]]:
        """Another process gets the very policies that this one opened."""
        return type(self), (self.rules, self.policies)

    @property
    def is_light(self) -> bool:
        """False if it runs a policy, which is too slow for a server's event loop."""
        return not self.policies

    def _first(self, found: set[int], own: set[int], author: Author) -> Rule | None:
        caught = []
        for k in sorted(found | self._of_authors):
            rule = self.rules.rules[k]
            if not rule.covers(author):
                continue
            if k in own or k in self._of_authors or rule.action == "review":
                caught.append(rule)
            elif rule.action == "remove":
                # A quote is someone else's, but anyone can dress their words as one.
                caught.append(rule.model_copy(update={"action": "review"}))
        return min(caught, key=lambda rule: _PRECEDENCE.index(rule.action), default=None)

    def matching(self, texts: Sequence[str], authors: Sequence[Author] | None = None) -> list[Rule | None]:
        """Return the rule whose matchers catch each comment: one that removes, or else allows, or else holds.

        A removal rule that catches only a quote comes back with the action review.
        """
        authors, nothing = authors or [Author()] * len(texts), set[int]()
        if not self._matchers:
            return [self._first(nothing, nothing, author) if self._of_authors else None for author in authors]
        whole, own = read_markup(texts)
        return [
            self._first(*self._matchers.find(text, whole[row], own.get(row)), author)
            for row, (text, author) in enumerate(zip(texts, authors, strict=True))
        ]

    def _standing_for(self, labels: Iterable[str], author: Author) -> list[Rule]:
        return [rule for each in labels for rule in self._of_label.get(_key(each), ()) if rule.covers(author)]

    def _of_scores(self, model: Model, verdict: Verdict, author: Author) -> str | None:
        """Return the rule of the likeliest harm. One that the model hardly suspects names no rule."""
        scores, labels = verdict.scores, model.rule.labels
        ranked = sorted(model.rule.harmful, key=scores.__getitem__, reverse=True)
        likely = [labels[k] for k in ranked if verdict.chosen[k] or 2 * scores[k] >= scores[ranked[0]]]
        return next((rule.name for rule in self._standing_for(likely, author)), None)

    def _named(
        self, model: Model, texts: Sequence[str], verdicts: list[Verdict], authors: Sequence[Author]
    ) -> Iterable[tuple[int, str | None]]:
        """Yield the comments on which the model acts, and the rule for each."""
        rows = [
            row
            for row, verdict in enumerate(verdicts)
            if verdict.action != "allow" and verdict.reason not in ("rule", "unreadable")
        ]
        if not model.is_policy:
            yield from ((row, self._of_scores(model, verdicts[row], authors[row])) for row in rows)
            return
        for row, names in zip(rows, _broken(model, [texts[row] for row in rows]), strict=True):
            rules = self._standing_for([*names, FLAGGED], authors[row])
            yield row, rules[0].name if rules else _as_name(names[0])

    def _flagged(
        self, reference: str, texts: Sequence[str], verdicts: list[Verdict], authors: Sequence[Author]
    ) -> Iterable[tuple[int, Rule]]:
        """Yield the allowed comments that one of the rules' policies flags, and the rule for each."""
        policy, rules = (
            self.policies[reference],
            [each for each in self.rules.rules if each.policy == reference],
        )
        rows = [
            row
            for row, verdict in enumerate(verdicts)
            if verdict.action == "allow"
            and verdict.reason != "rule"
            and any(rule.covers(authors[row]) for rule in rules)
        ]
        actions = policy.actions([texts[row] for row in rows]) if rows else []
        rows = [row for row, action in zip(rows, actions, strict=True) if action != "allow"]
        # Several rules may share a policy that is a list, which then says which of them is broken.
        broken = _broken(policy, [texts[row] for row in rows]) if len(rules) > 1 else [()] * len(rows)
        for row, names in zip(rows, broken, strict=True):
            candidates = [*self._standing_for(names, authors[row]), *rules]
            yield row, next(rule for rule in candidates if rule in rules and rule.covers(authors[row]))

    def apply(
        self,
        model: Model,
        texts: Sequence[str],
        verdicts: list[Verdict],
        authors: Sequence[Author] | None = None,
    ) -> list[Verdict]:
        """Return the model's verdicts with the rules' actions, and the name of the rule that applies."""
        if not (self.rules.rules or model.is_policy):
            return verdicts
        authors, ruled = authors or [Author()] * len(texts), list(verdicts)
        for row, rule in enumerate(self.matching(texts, authors)):
            if rule and (rule.action, ruled[row].action) != ("review", "remove"):
                ruled[row] = _overruled(ruled[row], rule.action, rule.name)
        for reference in self.policies:
            for row, rule in self._flagged(reference, texts, ruled, authors):
                ruled[row] = _overruled(ruled[row], "review", rule.name)
        for row, name in self._named(model, texts, ruled, authors):
            ruled[row] = ruled[row]._replace(rule=name)
        return ruled


def _overruled(verdict: Verdict, action: str, rule: str) -> Verdict:
    return verdict._replace(action=action, reason="rule", rule=rule, model_action=verdict.action)
