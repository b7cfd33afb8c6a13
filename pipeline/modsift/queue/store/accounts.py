"""Who may use the queue. A key is random and long, so a plain hash keeps it safe and no guess can find it."""

import hashlib
import re
import secrets
from typing import Literal, NamedTuple

from sqlalchemy import delete, select, update

from modsift.core.errors import ModsiftError, quoted
from modsift.queue.store.database import Database
from modsift.queue.store.schema import accounts

Role = Literal["admin", "moderator", "site"]


class Account(NamedTuple):
    name: str
    role: Role


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", name):
        raise ModsiftError(f"{quoted(name)} is not a name. Use up to 64 letters, digits and . @ + - _")
    return name.lower()


def _new_key() -> str:
    return f"msq_{secrets.token_hex(16)}"


def add_account(database: Database, name: str, role: Role = "moderator") -> str:
    """Return the new account's key, which is not stored."""
    key = _new_key()
    new = database.insert_new(accounts).values(name=_checked(name), role=role, key_hash=_hash(key))
    with database.writing() as connection:
        if not connection.execute(new.returning(accounts.c.name)).first():
            raise ModsiftError(
                f"The account {name} exists already. For a new key: modsift account reset {name}"
            )
    return key


def _missing(name: str) -> ModsiftError:
    return ModsiftError(f"There is no account {name}. See: modsift account list")


def reset_key(database: Database, name: str) -> str:
    key = _new_key()
    change = update(accounts).where(accounts.c.name == _checked(name)).values(key_hash=_hash(key))
    with database.writing() as connection:
        if not connection.execute(change).rowcount:
            raise _missing(name)
    return key


def remove_account(database: Database, name: str) -> None:
    with database.writing() as connection:
        if not connection.execute(delete(accounts).where(accounts.c.name == _checked(name))).rowcount:
            raise _missing(name)


def list_accounts(database: Database) -> list[Account]:
    with database.reading() as connection:
        found = connection.execute(select(accounts.c.name, accounts.c.role).order_by(accounts.c.name))
        return [Account(*row) for row in found]


def account_of(database: Database, key: str) -> Account | None:
    query = select(accounts.c.name, accounts.c.role).where(accounts.c.key_hash == _hash(key))
    with database.reading() as connection:
        row = connection.execute(query).first()
    return Account(*row) if row else None
