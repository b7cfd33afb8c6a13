"""A community's rules and their matchers. Nothing here needs a database."""
