"""The Prefect flows. `modsift upgrade` replaces these files with those of the installed release."""
