"""The Prefect flows. `modsift init .` replaces these files with those of the installed release."""
