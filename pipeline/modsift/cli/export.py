"""`modsift export`."""

from modsift.cli.options import ExportFolder, ModelName, check_unused


def export(model: ModelName, output: ExportFolder) -> None:
    """Copy a model to a bundle that the base install scores, with lstm and gcn as ONNX."""
    from modsift.registry.shelf import load_model

    check_unused(output)
    load_model(model).exported().save(output)
    print(f"Wrote {output}: {', '.join(sorted(path.name for path in output.iterdir()))}")
