"""`.opforge/last-run`: what the last run that did any work was made from, and what it cost.

Only `explain` and `graph` read it. No output depends on it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..base import digest
from . import manifest

if TYPE_CHECKING:
    from ..build.inputs import Inputs
    from ..build.records import Index


def frame_digests(inputs: Inputs) -> dict[str, digest.Digest]:
    return {name: digest.of_bytes(inputs.files[path]) for name, path in inputs.frames.items()}


def save(out: str, index: Index, timings: dict[str, float], written: list[str]) -> None:
    targets: dict[str, dict[str, Any]] = {}
    for source in index.sources.values():
        if (target := source.target).name not in targets:
            targets[target.name] = {"shared": target.shared, "families": {}}
        targets[target.name]["families"][source.name] = list(source.ingredients())
    per_key: dict[str, int] = {}
    for path in written:
        key = index.plan.outputs[path].form.key
        per_key[key] = per_key.get(key, 0) + 1
    rendered = sum(bool(source.entries) for source in index.rendered)
    run = {"targets": targets, "timings": timings, "rendered": rendered, "written": per_key}
    manifest.write_sealed(out, "last-run", run | {"frames": frame_digests(index.inputs)})


def load(out: str) -> dict[str, Any]:
    """Empty if there is none."""
    return manifest.parsed(manifest.read_sealed(out, "last-run"))
