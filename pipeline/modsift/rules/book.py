"""A community's rules, and what they make of a model's verdicts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import re2
from pydantic import NonNegativeFloat, field_validator, model_validator

from modsift.bundle.model import Model
from modsift.bundle.verdicts import Verdict
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.settings import Settings, read_yaml
from modsift.data.space import FLAGGED, OK
from modsift.registry.models import locate
from modsift.rules.addresses import Domains, check_domain, has_email, has_phone
from modsift.rules.words import Words, check_word

VERSION = 1
MAX_RULES, MAX_NAME = 200, 100
_FINDERS = {"email": has_email, "phone": has_phone}
_PRECEDENCE = ("remove", "allow", "review")


class Author(NamedTuple):
    """What a site says of a comment's author."""

    name: str | None = None
    trust: int | None = None
    age_days: float | None = None


class AuthorConditions(Settings):
    """All that are given must hold. A condition on something unknown does not."""

    names: list[str] = []
    trust_below: int | None = None
    trust_at_least: int | None = None
    age_days_below: NonNegativeFloat | None = None
    age_days_at_least: NonNegativeFloat | None = None

    def hold(self, author: Author) -> bool:
        if self.names and author.name not in self.names:
            return False
        trusted = _within(author.trust, self.trust_at_least, self.trust_below)
        return trusted and _within(author.age_days, self.age_days_at_least, self.age_days_below)


def _within(value: float | None, least: float | None, below: float | None) -> bool:
    if value is None:
        return least is None and below is None
    return (least is None or value >= least) and (below is None or value < below)


def _options() -> Any:
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, False
    return options


class Rule(Settings):
    """One rule. With only a name and a text, it is there for moderators to pick."""

    name: str
    text: str = ""
    """What the author is told."""
    words: list[str] = []
    domains: list[str] = []
    patterns: list[str] = []
    finds: list[Literal["email", "phone"]] = []
    author: AuthorConditions | None = None
    labels: list[str] = []
    """The model's labels that stand for this rule."""
    policy: str | None = None
    """A policy's folder, or its place in the registry."""
    action: Literal["remove", "review", "allow"] = "review"

    @field_validator("name")
    @classmethod
    def _can_be_a_label(cls, name: str) -> str:
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME or "|" in name or name.casefold() in (OK, FLAGGED):
            raise ValueError(f"use 1 to {MAX_NAME} characters without '|', and not '{OK}' or '{FLAGGED}'")
        return name

    @field_validator("words")
    @classmethod
    def _are_words(cls, words: list[str]) -> list[str]:
        return list(map(check_word, words))

    @field_validator("domains")
    @classmethod
    def _are_domains(cls, domains: list[str]) -> list[str]:
        return list(map(check_domain, domains))

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re2.compile(pattern, _options())
            except re2.error as error:
                raise ValueError(f"{pattern!r} is not valid: {error.args[0].decode()}") from None
        return patterns

    @field_validator("author")
    @classmethod
    def _says_something(cls, author: AuthorConditions | None) -> AuthorConditions | None:
        return None if author == AuthorConditions() else author

    @property
    def reads_text(self) -> bool:
        return bool(self.words or self.domains or self.patterns or self.finds)


class Rules(Settings):
    """A community's rules, as the rules file holds them."""

    rules: list[Rule] = []
    appeal: str | None = None
    """How an author appeals."""

    @field_validator("rules", mode="before")
    @classmethod
    def _named_in_errors(cls, rules: Any) -> Any:
        if not isinstance(rules, list):
            return rules
        if len(rules) > MAX_RULES:
            raise ValueError(f"there are {len(rules):,}, and the most is {MAX_RULES}")
        parsed = []
        for place, rule in enumerate(rules, 1):
            name = rule.get("name") if isinstance(rule, dict) else None
            try:
                parsed.append(Rule.parse(rule, f"rule '{name}'" if name else f"rule {place}"))
            except ModsiftError as error:
                raise ValueError(str(error)) from None
        return parsed

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        seen = set()
        for rule in self.rules:
            if rule.name.casefold() in seen:
                raise ValueError(f"two rules are named '{rule.name}'; rename one")
            seen.add(rule.name.casefold())
        return self

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """Open a rules file."""
        values = dict(read_yaml(Path(path)))
        if values.pop("version", VERSION) != VERSION:
            raise ModsiftError(f"{path} is not of version {VERSION}. Upgrade modsift to read it.")
        return cls.parse(values, str(path))


class RuleBook:
    """Rules that are ready to act. It never changes, so threads may share it."""

    def __init__(self, rules: Rules = Rules()) -> None:  # noqa: B008
        self.rules = rules
        listed = dict(enumerate(rules.rules))
        self._words = Words({k: rule.words for k, rule in listed.items() if rule.words})
        self._domains = Domains({k: rule.domains for k, rule in listed.items() if rule.domains})
        self._patterns = [
            (k, re2.compile(p, _options())) for k, rule in listed.items() for p in rule.patterns
        ]
        acting = [k for k, rule in listed.items() if rule.reads_text or (rule.author and not rule.policy)]
        self._acting = sorted(acting, key=lambda k: _PRECEDENCE.index(listed[k].action))
        self._policies = [(rule, locate(rule.policy).load()) for rule in rules.rules if rule.policy]
        self._of_label: dict[str, str] = {}
        for rule in rules.rules:
            for label in [rule.name, *rule.labels] if rule.action != "allow" else []:
                self._of_label.setdefault(label.casefold(), rule.name)

    @property
    def is_light(self) -> bool:
        """False if it runs a policy, which is too slow for a server's event loop."""
        return not self._policies

    def _found(self, text: str) -> set[int]:
        found = self._words.find(text) | self._domains.find(text)
        found |= {k for k, pattern in self._patterns if pattern.search(text.encode("utf-8", "replace"))}
        return found | {k for k in self._acting if any(_FINDERS[f](text) for f in self.rules.rules[k].finds)}

    def matching(self, texts: Sequence[str], authors: Sequence[Author] | None = None) -> list[Rule | None]:
        """Return the rule whose matchers catch each comment. Removal rules come first, then allowing ones."""
        matched: list[Rule | None] = [None] * len(texts)
        for row, text in enumerate(texts if self._acting else ()):
            found, author = self._found(text), authors[row] if authors else Author()
            for k in self._acting:
                rule = self.rules.rules[k]
                if (k in found or not rule.reads_text) and (not rule.author or rule.author.hold(author)):
                    matched[row] = rule
                    break
        return matched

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
        ruled = []
        for text, verdict, rule in zip(texts, verdicts, self.matching(texts, authors), strict=True):
            if rule and (rule.action, verdict.action) != ("review", "remove"):
                verdict = verdict._replace(action=rule.action, reason="rule", rule=rule.name)
            elif verdict.action == "allow":
                for rule, policy in self._policies:
                    if policy.actions([text]) != ["allow"]:
                        verdict = verdict._replace(action="review", reason="rule", rule=rule.name)
            elif model.is_policy:
                verdict = verdict._replace(rule=model.match([text])[0])
            else:
                ranked = sorted(model.rule.harmful, key=lambda k: -verdict.scores[k])
                names = (self._of_label.get(model.labels[k].casefold()) for k in ranked)
                verdict = verdict._replace(rule=next(filter(None, names), None))
            ruled.append(verdict)
        return ruled
