"""Checking input that is past one of opforge's limits."""

import subprocess
import sys
from pathlib import Path

from support.commands import TIME_LIMIT

MIB = 2**20
#: Twenty lines whose aliases expand to about 4**20 items.
ALIAS_BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(20))
#: Runs opforge with 1 GiB of address space. Only Linux can limit that.
_WITH_LITTLE_MEMORY = """
import sys
from opforge.cli import run
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
run()
"""


def assert_refused_briefly(option, text, says):
    """`opforge check` must refuse the text with a short message, in a process that has 1 GiB of address space."""
    path = Path("input.yaml")
    path.write_text(text, newline="\n")
    command = [sys.executable, "-c", _WITH_LITTLE_MEMORY, "check", option, path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT)
    # pytest keeps the folders of its last runs, and this file is large.
    path.unlink()
    assert done.returncode == 1 and done.stderr.startswith("input.yaml:")
    assert says in done.stderr and len(done.stderr) < 500
