"""What DVC remotes have yet to delete. An erasure leaves these hashes nowhere else."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from modsift.core.errors import ModsiftError
from modsift.core.files import write_json

OWED = Path("erasure-owed.json")


class Debt(BaseModel):
    datasets: list[str] = []
    hashes: list[str] = []


class _File(BaseModel):
    format_version: Literal[1]
    remotes: dict[str, Debt]


def read_debts() -> dict[str, Debt]:
    try:
        return _File.model_validate_json(OWED.read_bytes()).remotes if OWED.exists() else {}
    except ValidationError as error:
        raise ModsiftError(
            f"{OWED} is damaged, or a later release wrote it. Restore it from git, or update modsift."
        ) from error


def write_debts(debts: dict[str, Debt]) -> None:
    if debts:
        write_json(OWED, _File(format_version=1, remotes=debts).model_dump())
    else:
        OWED.unlink(missing_ok=True)
