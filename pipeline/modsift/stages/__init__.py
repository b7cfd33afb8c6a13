"""One module for each stage of dvc.yaml. Its `run` takes the settings, and the dataset's or run's key."""

STAGES = ("fetch", "ingest", "validate", "preprocess", "embed", "build_graph", "train", "evaluate", "report")
