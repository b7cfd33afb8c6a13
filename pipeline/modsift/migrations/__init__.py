"""Every reader of an older format, chosen by its version number."""
