"""Finding link domains, e-mail addresses and phone numbers in a text."""

import re

_HOST = re.compile(r"(?<![\w-])[\w-]{1,63}(?:\.[\w-]{1,63})++")
_EMAIL = re.compile(r"\w@[\w-]{1,63}\.\w\w")
_PHONE = re.compile(r"\+\d[\d -]{8,16}\d")


def check_domain(domain: str) -> str:
    if not _HOST.fullmatch(domain):
        raise ValueError(f"{domain!r} is not a domain; write it like shop.example")
    return domain.lower()


class Domains:
    def __init__(self, lists: dict[int, list[str]]) -> None:
        self._lists = lists

    def find(self, text: str) -> set[int]:
        hosts = ["." + host for host in _HOST.findall(text.lower())]
        return {
            k for k, names in self._lists.items() if any(h.endswith("." + n) for h in hosts for n in names)
        }


def has_email(text: str) -> bool:
    return bool(_EMAIL.search(text))


def has_phone(text: str) -> bool:
    return bool(_PHONE.search(text))
