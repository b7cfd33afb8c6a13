"""The one reader of users' tables: `source.open_source`, and a module for each format."""
