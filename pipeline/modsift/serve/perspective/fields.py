"""Google's `fields` parameter, with which a client asks for part of a reply."""

import re
from typing import Any

from modsift.serve.errors import Refusal

MAX_LENGTH = 1000
Paths = list[list[str]]


def parse_fields(fields: str | None) -> Paths | None:
    """Return the paths that `a/b,c(d,e)` stands for: a/b, c/d and c/e."""
    if not fields:
        return None
    paths, outer, path, before = Paths(), Paths([[]]), list[str](), ","
    for token in [*re.findall(r"[\w@*]+|\S", fields[: MAX_LENGTH + 1]), ","]:
        is_name, was_name = (bool(re.match(r"[\w@*]", each)) for each in (token, before))
        if is_name and before in ",(/.":
            path.append(token)
        elif token == "(" and was_name:
            outer, path = [*outer, outer[-1] + path], []
        elif (token == "," or (token == ")" and outer[1:])) and (was_name or before == ")"):
            paths, path = paths + [outer[-1] + path] * was_name, []
            outer = outer[:-1] if token == ")" else outer
        elif not (token in "/." and was_name):
            break
        before = token
    else:
        if not outer[1:] and len(fields) <= MAX_LENGTH:
            return paths
    raise Refusal(400, "Invalid field selection. Write it like attributeScores/TOXICITY,languages.")


def selected(value: Any, paths: Paths | None) -> Any:
    if paths is None or [] in paths:
        return value
    if isinstance(value, list):
        return [selected(each, paths) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {key: [rest for first, *rest in paths if first in (key, "*")] for key in value}
    return {key: selected(value[key], rests) for key, rests in inner.items() if rests}
