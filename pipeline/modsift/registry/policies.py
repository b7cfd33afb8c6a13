"""Registering a policy's model."""

from modsift.config.files import read_json
from modsift.config.layout import POLICIES, Layout
from modsift.models.bundle import MANIFEST
from modsift.registry.index import Decision, Index, Version
from modsift.registry.shelf import Shelf, digest_of


def submit_policy(name: str, commit: str | None) -> Decision:
    """A few examples cannot show that a version is better, so only the first goes live by itself."""
    bundle, shelf = Layout(POLICIES).models / name, Shelf(name)
    manifest = read_json(bundle / MANIFEST)
    version = Version(
        digest=digest_of(bundle),
        model=manifest["family"],
        validation_macro_f1=0,
        data_sha256=manifest["training"]["data_sha256"],
        commit=commit,
    )

    def decide(index: Index) -> Decision:
        if number := index.number(version.digest):
            return Decision(
                action="held", version=number, against=index.live, reason="the model has not changed"
            )
        shelf.upload({each: (bundle / each).read_bytes() for each in (MANIFEST, *manifest["files"])})
        index.versions.append(version)
        number = len(index.versions)
        if not index.live:
            return index.record(
                Decision(action="promoted", version=number, against=None, reason="nothing was live")
            )
        reason = f"a policy has no gate split. If it is better: modsift registry promote {name}@{number}"
        return index.record(Decision(action="held", version=number, against=index.live, reason=reason))

    return shelf.change(decide)
