"""Where the repository, and the data beside it, are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
#: The files that `opforge init` writes, in one folder for each kind of project.
STARTERS = ROOT / "templates/init"
#: The checks that take too long for the suite.
SLOW = ROOT / "tests/slow"
#: Other projects' YAML files, which are not part of this repository.
DATA = ROOT.parent / "shared" / "data"
