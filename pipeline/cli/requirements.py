"""What the pyproject.toml of a new library requires, so that it builds with the tools that wrote it."""

import json
from importlib import metadata


def with_requirements(pyproject: str, *, stable_abi: bool) -> str:
    """Returns the starter's file with this torch and this opforge in place of those that it is written with."""
    version = _torch_version()
    release = ".".join(version.split(".")[:2])
    replacements = {
        "opforge": _opforge_requirement(),
        "torch==2.13.0": f"torch=={version}",
        # torch's C++ ABI changes with each release.
        "torch==2.13.*": f"torch>={release}" if stable_abi else f"torch=={release}.*",
    }
    for written, wanted in replacements.items():
        pyproject = pyproject.replace(f'"{written}"', json.dumps(wanted))
    return pyproject


def _torch_version() -> str:
    try:
        return metadata.version("torch").partition("+")[0]
    except metadata.PackageNotFoundError:
        return "2.13.0"


def _opforge_requirement() -> str:
    """An opforge that came from a folder, a file or a repository is asked for there, and not from a package index."""
    recorded = next((each.read_text("direct_url.json") for each in metadata.distributions(name="opforge")), None)
    if recorded is None:
        return "opforge"
    origin = json.loads(recorded)
    repository = origin.get("vcs_info")
    url = f"{repository['vcs']}+{origin['url']}@{repository['commit_id']}" if repository else origin["url"]
    return f"opforge @ {url}"
