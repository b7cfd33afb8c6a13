"""The stages of dvc.yaml. Each is a function that takes the settings and the stage's key.

A stage prints one line that sums it up, then any warnings, and indents all other lines.
"""

_MODULES = {
    "sources": ("fetch", "collect"),
    "data": ("lend", "ingest", "validate", "preprocess", "embed", "build_graph"),
    "models": ("train", "calibrate", "evaluate", "resolve", "check", "report"),
    "policies": ("task", "encode", "meta_train", "meta_evaluate", "adapt"),
}
STAGES = {stage: module for module, stages in _MODULES.items() for stage in stages}
"""The module of each stage."""
