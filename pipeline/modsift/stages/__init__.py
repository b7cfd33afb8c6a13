"""One module for each stage of dvc.yaml. Its `run` takes the settings, and the key of one entry in them."""

STAGES = (
    *("fetch", "ingest", "validate", "preprocess", "embed", "build_graph", "train", "evaluate", "report"),
    *("check", "task", "encode", "meta_train", "meta_evaluate", "adapt"),
)
