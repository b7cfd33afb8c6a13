"""`Params` with the constructor of release 0.1.0."""

from collections.abc import Mapping

from modsift.workspace import format1, params


class Params(params.Params):
    def __init__(self, *, runs: Mapping[str, object] = {}, **sections: object) -> None:
        super().__init__(**format1.converted({**sections, "runs": runs}))
