"""`modsift export`."""

import modsift
from modsift.cli.options import ExportFolder, ModelName, check_unused


def export(model: ModelName, output: ExportFolder) -> None:
    """Copy a model to a bundle that the base install scores, with lstm and gcn as ONNX."""
    check_unused(output)
    modsift.load(model).exported().save(output)
    print(f"Wrote {output}: {', '.join(sorted(path.name for path in output.iterdir()))}")
