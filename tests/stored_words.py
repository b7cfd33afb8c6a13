"""All that a queue has stored, for a test to search."""

from sqlalchemy import select

from modsift.queue.store import schema
from queues import on_disk


def everything(database):
    with database.reading() as connection:
        tables = [connection.execute(select(table)).all() for table in schema.metadata.sorted_tables]
    return f"{tables} {on_disk(database)}".lower()
