"""One module for each stage of dvc.yaml. Its `run` takes the settings and the stage's key.

A stage prints one line that sums it up, then any warnings, and indents all other lines.
"""

STAGES = (
    *("fetch", "collect", "lend", "ingest", "validate", "preprocess", "embed", "build_graph", "train"),
    *("calibrate", "evaluate", "resolve", "check", "report"),
    *("task", "encode", "meta_train", "meta_evaluate", "adapt"),
)
