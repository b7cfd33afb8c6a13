"""Which of the texts that have come under one id the site shows, and what it should do with the comment."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from modsift.bundle.rule import ACTIONS


def standing_action(action: str, outcome: str | None, erased: bool) -> str:
    """A person's word counts before the model's. A text that was erased while held cannot be allowed."""
    return outcome or ("remove" if erased and action == "review" else action)


def strictest(actions: Iterable[str]) -> str:
    return max(actions, key=ACTIONS.index, default="allow")


@dataclass
class Text:
    id: str
    action: str
    """The one that stands."""
    edited: bool = False
    revision: int | None = None


@dataclass
class Texts:
    """Those of one comment. The site may be showing any that is not `edited`."""

    texts: list[Text] = field(default_factory=list)

    @property
    def action(self) -> str:
        return strictest(each.action for each in self.texts if not each.edited)

    def receive(self, text: Text, revision: int | None) -> None:
        """A new text replaces the others.

        One that returns may be a late repeat, or an author who has changed back. Unless the site's
        `revision` says which, it counts again beside the later text, so that neither gets past unjudged.
        """
        current = [each.revision for each in self.texts if not each.edited]
        latest = max((each for each in current if each is not None), default=-1)
        is_new = text not in self.texts
        if is_new:
            self.texts.append(text)
        if revision is not None and revision < latest:
            text.edited = text.edited or is_new
            return
        text.edited = False
        if is_new or (revision is not None and revision > latest):
            for other in self.texts:
                other.edited = other is not text
        if revision is not None:
            text.revision = revision
