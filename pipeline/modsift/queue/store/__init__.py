"""The review queue's database. It needs the `queue` extra."""
