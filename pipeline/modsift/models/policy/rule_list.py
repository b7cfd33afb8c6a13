"""The separate rules of a policy that is a list, read from its outline of titles and items."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Self

import regex

from modsift.models.policy.sentences import (
    FORBIDS,
    NAMES_TOPIC,
    SHORT,
    all_sentences,
    policy_sentences,
    split,
)
from modsift.models.policy.settings import ListedRule

HEADING, BOLD, NUMBER, BULLET, OPENER = "heading", "bold", "number", "bullet", "opener"
RULE_WORD = r"(?:rule|regra|regla|regel|règle|regola|r|§)"
_HEADING = regex.compile(r"(#{1,6}+)(?!\d++[.:)]? )\s*")
_BULLET = regex.compile(r"(?:[-*+–—]\s|\(?[a-z][.)]\s|[•·▪◦‣]|\p{Extended_Pictographic}\ufe0f?)\s*")
_BOLD = regex.compile(r"(\*\*|__)(.+?)\1")
# "18+ only", "3 strikes" and "2-day bans" begin with a number, and are not numbered.
_NUMBER = regex.compile(
    rf"(?i)(?:{RULE_WORD} ?#?|#)(?P<n>\d{{1,3}})(?: ?[-–—.:)|]|(?= |$))\s*"
    r"|(?P<n>\d{1,3}(?:\.\d{1,3})++)[.)]?\s+"
    r"|[(\[]?(?P<n>\d{1,3})(?:(?:\.\)?|[)\]:、．）])(?!\d)| ?[-–—](?= )|\ufe0f?\u20e3)\s*"
    r"|(?-i:(?P<n>[IVX]{1,4}|[A-H]))[.)]\s+"
)
_RUN_ON = regex.compile(r"(?<=\S) +(?=(\d{1,2})[.)] )")
_UNDERLINE, _DIVIDER = regex.compile(r"={3,}|-{3,}"), regex.compile(r"[-=*_|:\s]*")
_LINK = regex.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_EMPHASIS = regex.compile(r"\*\*|__|`|(?<!\w)[*_](?=\w)|(?<=\S)[*_](?!\w)|\s#++$")
_ENDED = regex.compile(r"""[.!?:;。！？]["'”’)]*$""")
_FULL_LINE, _PARAGRAPH = 60, 40
"""The letters from which a line may have been wrapped, and the most lines of a paragraph."""
MAX_RULES = 50
_LONG, _MAX_SENTENCES, _TITLE = 100, 500, 60
"""The sentences from which a text is terms of service or is no list at all, and the letters of a title."""
_BANS = r"no|never|do not|don['’]t|não|nunca|proibid[oa]s?|sem"
_COMMANDS = regex.compile(
    rf"(?i)^(?:please,? )?(?:{_BANS}|be|keep|stay|use|post|follow|respect|treat|avoid|search|read|write|"
    r"make|put|tag|mark|credit|cite|remember|seja|respeite|mantenha|evite)\b|\b(?:must|only|should|devem?)\b"
)
_STRAY_RULE = regex.compile(
    rf"(?i)^(?:(?:please|also|and),? )?(?:{_BANS})\b(?! (?:hesit|forget|worry|matter|exception))|"
    r"\b(?:(?:may|must) not|not (?:allow|permit|tolera)|prohibited|forbidden|é proibid)"
)
_RULES = r"rules|guidelines|code of conduct|regras|diretrizes"
_OPENS_RULES = regex.compile(
    rf"(?i)\b(?:{_RULES})\b|"
    r"^(?:what is |what['’]s )?(?:prohibit|forbid|not allowed|banned|proibid|don['’]?ts)"
)
_SETS_NONE = regex.compile(
    r"(?i)(?:welcome\b.*|bem-vind.*|about(?: us| this \w+)?|sobre|intro(?:duction)?|faq|contact(?: us)?|"
    r"appeals?|(?:the )?moderators|enforcement|consequences|notes?|"
    r"thanks?(?: you)?(?: for .*)?|obrigad.*|(?:useful|related) \w+|"
    r"(?:what is |what['’]s )?(?:allowed|permitted|encouraged)(?: \w+)?|you (?:may|can)|permitido)\W*"
)
_FRAME = regex.compile(rf"(?i)\b(?:{_RULES})\b|^(?:welcome|hello|hi|thank|have fun|bem-vind|obrigad)\b|:$")
_EXPLAINS = regex.compile(r"(?i)(?:this|that|these|it|such|for example|e\.g|i\.e|isso|isto|por exemplo)\b")
_ILLUSTRATES = regex.compile(r"(?i)\b(?:includ\w+|such as|examples?|means|inclui\w*|exemplos?)\b[^.]*$")
_ALLOWS = regex.compile(r"(?i)\b(?:is|are|é|são) (?:\w+ )?(?:allowed|fine|ok(?:ay)?|welcome|permit\w+)\b")
_NAME_END = regex.compile(r"(?<!following|these):\s|, including\b|\s[-–—|]\s|—")


@dataclass
class Node:
    """A line, joined with those that it was wrapped onto."""

    text: str
    kind: str = ""
    """Its kind of mark. Plain text has none."""
    level: int = 0
    number: str = ""
    lead: str = ""
    """The bold words with which it begins."""
    detached: bool = False
    """It follows a blank line, and is not indented."""
    children: list[Self] = field(default_factory=list)

    @property
    def style(self) -> tuple[str, int]:
        return self.kind, self.level

    def walk(self) -> Iterator[Self]:
        yield self
        for child in self.children:
            yield from child.walk()


def _plain(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", text).split())


def _node(line: str, following: str, after_blank: bool) -> Node:
    indent, text = len(line) - len(line.lstrip()), _LINK.sub(r"\1", line.strip())
    kind, level = "", min(indent // 2, 4)
    if mark := _HEADING.match(text):
        kind, level, text = HEADING, len(mark[1]), text[mark.end() :]
    elif text.startswith("|"):
        kind, text = BULLET, ": ".join(filter(None, map(str.strip, text.split("|"))))
    elif mark := _BULLET.match(text):
        kind, text = BULLET, text[mark.end() :]
    bold, whole = _BOLD.search(text), _plain(text)
    number = _NUMBER.match(whole)
    start = number.end() if number else 0
    lead = ""
    if bold and len(_plain(text[: bold.start()])) <= start:
        lead = _plain(text[: bold.end()])[start:]
    if not kind and number:
        kind, level = NUMBER, level + 10 * number["n"].count(".") - 10 * number["n"].isalpha()
    elif not kind and _UNDERLINE.fullmatch(following.strip()) and not _ENDED.search(whole):
        kind, level = HEADING, 1 + ("-" in following)
    elif not kind and lead:
        kind, level = BOLD, int(lead != whole)
    return Node(whole[start:], kind, level, number["n"] if number else "", lead, after_blank and not indent)


def _is_wrapped(lines: list[Node], at: int) -> bool:
    """Return whether a plain line continues the one above it. Lists often have no full stops either."""
    above, line = lines[at - 1], lines[at]
    if line.kind or line.detached or above.kind == HEADING or above.lead == above.text:
        return False
    if _ENDED.search(above.text):
        return False
    block = [line]
    for each in lines[at + 1 : at + _PARAGRAPH]:
        if each.kind or each.detached:
            break
        block.append(each)
    ended = bool(_ENDED.search(block[-1].text))
    if line.text[:1].islower():
        return ended or bool(above.kind) or not above.text[:1].islower()
    return ended and len(above.text) >= _FULL_LINE


def _apart(line: str) -> list[str]:
    """Split a list that is all on one line: "1. No spam 2. Be kind"."""
    parts = _RUN_ON.split(line)
    counts_up = line.startswith(("1. ", "1) ")) and parts[1::2] == [
        str(k + 2) for k in range(len(parts) // 2)
    ]
    return parts[::2] if counts_up and len(parts) > 3 else [line]


def read_lines(text: str) -> list[Node]:
    """Return the lines that say something, without their marks."""
    raw = [regex.sub(r"^\s*>+ ?|\\(?=[.)])", "", each) for each in text.expandtabs(4).splitlines()]
    raw = [part for line in raw for part in _apart(line)]
    lines, after_blank = list[Node](), False
    for line, following in pairwise([*raw, ""]):
        is_header = line.lstrip().startswith("|") and "-" in following and _DIVIDER.fullmatch(following)
        blank = bool(is_header or _DIVIDER.fullmatch(line))
        if not blank:
            lines.append(_node(line, following, after_blank))
        after_blank = blank
    joined = list[Node]()
    for line, wrapped in [(line, at > 0 and _is_wrapped(lines, at)) for at, line in enumerate(lines)]:
        # "Rule 1" may stand alone above its text.
        if wrapped or (joined and not joined[-1].text and not line.number):
            joined[-1].text = f"{joined[-1].text} {line.text}".strip()
        else:
            joined.append(line)
    return joined


def nested(lines: list[Node]) -> Node:
    """Return the lines as a tree. A new kind of mark opens a level, and a known one returns to its level."""
    path = [Node("")]
    for line, following in pairwise([*lines, Node("")]):
        styles = [each.style for each in path]
        if not line.kind and line.text.endswith(":") and following.kind in (NUMBER, BULLET):
            # Inside a rule, "Examples:" and its items are part of that rule.
            inside = any(each.number or each.kind in (HEADING, BOLD) for each in path[1:])
            if not inside or following.style in styles:
                line.kind, line.level = OPENER, 0
        if line.kind == HEADING:
            path[1:] = [each for each in path[1:] if each.kind == HEADING and each.level < line.level]
        elif line.kind and line.style in styles:
            del path[styles.index(line.style) :]
        path[-1].children.append(line)
        if line.kind:
            path.append(line)
    return path[0]


def _reads_as_rule(text: str) -> bool:
    return bool(FORBIDS.search(text) or _COMMANDS.search(text))


def _is_section(node: Node) -> bool:
    """Return whether the items under a line are the rules, and not the explanation of one."""
    items = [each for each in node.children if each.kind]
    if node.number:
        stated = sum(bool(each.number) and _reads_as_rule(each.text) for each in items)
        return stated > len(items) / 2 and not _reads_as_rule(node.text)
    if node.kind not in (HEADING, BOLD, OPENER) or not items:
        return False
    if _OPENS_RULES.search(node.text) and (node.kind == OPENER or items[0].number):
        return True
    if node.kind == OPENER:
        return not _ILLUSTRATES.search(node.text)
    # "Spam" above "ads" and "links" is one rule, but "Content" above "No ads" and "No links" is two.
    separate = any(each.number or each.lead or _reads_as_rule(each.text) for each in items)
    return not _COMMANDS.match(node.text) and (separate or bool(_OPENS_RULES.search(node.text)))


def _is_rule(node: Node, doubted: bool) -> bool:
    if node.number or node.kind == BULLET or _COMMANDS.match(node.text):
        return True
    if _OPENS_RULES.search(node.text):
        return False
    return not doubted or any(_STRAY_RULE.search(each.text) for each in node.walk())


def _marked(parent: Node, outside: list[Node]) -> Iterator[Node]:
    """Yield the rules under a title, and collect the plain text around them."""
    items = [each for each in parent.children if each.kind]
    outside += [each for each in parent.children if not each.kind]
    # Beside a section that is called "Rules", or numbered ones, the others must show that they set any.
    named = any(each.number or (_OPENS_RULES.search(each.text) and _is_section(each)) for each in items)
    for item in items:
        alone = len(items) == 1 and item.kind in (HEADING, BOLD) and not _COMMANDS.match(item.text)
        if alone and any(each.kind for each in item.children):
            yield from _marked(item, outside)
        elif _sets_none(item):
            outside += item.walk()
        elif _is_section(item):
            yield from _marked(item, outside)
        elif _is_rule(item, named):
            yield item
        else:
            outside += item.walk()


def _sets_none(node: Node) -> bool:
    """Return whether a section is one such as "Welcome" or "Allowed"."""
    if node.number or node.kind == BULLET or not _SETS_NONE.fullmatch(node.text):
        return False
    return not any(each.kind and _STRAY_RULE.match(each.text) for each in list(node.walk())[1:])


def _without_closing(rules: list[Node]) -> list[Node]:
    """Take from the last rule the paragraphs that close the whole list, and return them."""
    *others, last = rules
    usual = max(sum(each.detached and not each.kind for each in rule.walk()) for rule in others)
    if last.kind == HEADING or last.lead == last.text:  # a bare title keeps its explanation
        usual = max(usual, all(each.detached for each in last.children))
    closing = [each for each in last.walk() if each.detached and not each.kind][usual:]
    for node in list(last.walk()):
        node.children = [each for each in node.children if not any(each is other for other in closing)]
    return closing


def _unmarked(lines: list[Node], outside: list[Node]) -> list[Node]:
    """Return the rules of a list with one on each line, or with plain titles above their explanations."""
    body = list[Node]()
    for line in lines:
        is_frame = line.kind == HEADING or (_FRAME.search(line.text) and not _COMMANDS.match(line.text))
        (outside if is_frame and not _STRAY_RULE.match(line.text) else body).append(line)
    titles = {
        id(line)
        for line, below in pairwise(body)
        if line.text[-1:].isalnum()
        and below.text.endswith((".", "!"))
        and len(line.text) < min(_TITLE, len(below.text) / 1.5)
    }
    rules = list[Node]()
    for line in body:
        under_title = len(titles) > 1 and bool(rules) and id(rules[-1]) in titles and id(line) not in titles
        stands_alone = line.detached or line.text[-1:].isalnum()
        follows = under_title and not (stands_alone and rules[-1].children)
        (rules[-1].children if rules and (follows or _EXPLAINS.match(line.text)) else rules).append(line)
    stated = [any(_reads_as_rule(each.text) for each in rule.walk()) for rule in rules]
    is_prose = (
        sum(len(split(line.text)) for line in body) > 4 * len(rules) or 0 < sum(stated) < len(rules) / 2
    )
    # Two bare paragraphs are as likely a rule and its explanation.
    return [] if is_prose or (len(rules) == 2 and rules[1].detached and len(titles) < 2) else rules


def _sentences(rule: Node) -> list[str]:
    """Return what a rule forbids. What it says is allowed would match harmless posts."""
    first, *rest = dict.fromkeys(each for node in rule.walk() for each in split(node.text))
    rest = [each for each in rest if FORBIDS.search(each) or not _ALLOWS.search(each)]
    stated = [each for each in rest if _reads_as_rule(each)]
    is_prose = len(rest) > 2 * SHORT and not any(each.kind for each in rule.children)
    return [first, *(stated if is_prose and stated else rest)]


def _name(rule: Node, sentences: list[str]) -> str:
    return (rule.lead or _NAME_END.split(sentences[0])[0]).strip(" :;,-–—") or sentences[0]


def listed_rules(text: str) -> list[ListedRule]:
    """Return the rules of a list. A single rule, or a document of prose, has none."""
    if text.count("\n") > 4 * _MAX_SENTENCES:
        return []
    size = len(all_sentences(text))
    if size > _MAX_SENTENCES:
        return []
    outside, lines = list[Node](), read_lines(text)
    marked = [each for each in lines if each.kind]
    rules = list(_marked(nested(deepcopy(lines)), outside))
    if len(rules) > 1:
        outside += _without_closing(rules)
    elif len(marked) <= 1 and not any(_COMMANDS.match(each.text) for each in marked):
        outside = []
        rules = _unmarked(lines, outside)
    rules = [rule for rule in rules if split(rule.text)]
    if size > _LONG:
        rules = [rule for rule in rules if any(_reads_as_rule(each.text) for each in rule.walk())]
    if not 1 < len(rules) <= MAX_RULES:
        return []
    numbers = [rule.number for rule in rules]
    written = [each for each in numbers if each]
    if not written or len(set(written)) < len(written):
        numbers = [str(place + 1) for place in range(len(rules))]
    # A prohibition in the preamble is a rule too, though it has no number.
    strays = dict.fromkeys(each for node in outside for each in split(node.text))
    rules += [Node(each) for each in strays if _STRAY_RULE.search(each) and not _FRAME.search(each)]
    found = dict[str, ListedRule]()
    for place, rule in enumerate(rules):
        sentences = _sentences(rule)
        name = _name(rule, sentences)
        name = next(each for each in (name, sentences[0], f"{name} ({place + 1})") if each not in found)
        number = numbers[place] if place < len(numbers) else ""
        found[name] = ListedRule(number=number, name=name, sentences=sentences)
    return list(found.values()) if len(found) <= MAX_RULES else []


def _without_topic(sentences: list[str]) -> list[str]:
    """Return what a rule forbids, apart from leaving its topic. Whatever else it says may describe that."""
    others = [each for each in sentences if not NAMES_TOPIC.search(each)]
    if len(others) == len(sentences):
        return sentences
    is_about_topic = sentences[0] not in others
    return list(filter(_STRAY_RULE.search if is_about_topic else _reads_as_rule, others))


class Wording(NamedTuple):
    """What a policy's posts are compared with, whether it is one rule, a list, or a rules file."""

    text: str
    sentences: list[str]
    listed: list[ListedRule]

    @classmethod
    def of_list(cls, text: str, listed: list[ListedRule]) -> Self:
        return cls(text, [each for rule in listed for each in rule.sentences], listed)

    @classmethod
    def of(cls, text: str) -> Self:
        listed = listed_rules(text)
        return cls.of_list(text, listed) if listed else cls(text, policy_sentences(text), [])

    def without_topics(self) -> Self:
        """A policy flags posts that are like its sentences, so a topic's would flag those that keep to it."""
        if not self.listed:
            return self._replace(sentences=_without_topic(self.sentences))
        rules = [
            each.model_copy(update={"sentences": _without_topic(each.sentences)}) for each in self.listed
        ]
        return self.of_list(self.text, [each for each in rules if each.sentences])


def _key(text: str) -> str:
    return " ".join(regex.findall(r"\w+", text.casefold()))


def find_rules(cell: str, rules: Sequence[ListedRule]) -> list[int]:
    """Return the places of the rules that a cell gives by name, or by numbers such as "Rule 2, 5".

    The list is empty if any part of the cell is no rule.
    """
    places = {_key(f"{rule.number} {rule.name}"): place for place, rule in enumerate(rules)}
    places |= {_key(rule.name): place for place, rule in enumerate(rules)}
    places |= {_key(rule.number): place for place, rule in enumerate(rules) if rule.number}

    def find(part: str) -> int | None:
        # A spreadsheet writes 7.0 in a column that has a gap.
        bare = regex.sub(rf"(?i)^\s*{RULE_WORD}s? ?#?(?=\d)|(?<=\d)\.0$", "", part)
        return places.get(_key(part), places.get(_key(bare)))

    for parts in ([cell], regex.split(r"[|;,]", cell)):
        found = list(map(find, parts))
        if None not in found:
            return sorted({each for each in found if each is not None})
    return []
