"""What a params.yaml means, whatever its format."""


def effective(params):
    """Return every setting with the defaults filled in, and without the keys of the stages."""
    values = params.model_dump(exclude={"version", "checks"})
    for name, dataset in values["datasets"].items():
        dataset["models"] = [(run.model, run.family, run.settings) for run in params.runs_of(name).values()]
    checks = params.check_runs.values()
    return values | {
        "checks": {(each.name, each.bundle): (each.entry.ingest, each.entry.flagged) for each in checks}
    }
