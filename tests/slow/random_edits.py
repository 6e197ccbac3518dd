"""Makes seeded random edits and mishaps, and checks after each that the output folder is what a cold run gives.

The edits come in sessions, each with a fresh project and a seed of its own, so that a failure is quick to replay.
Most of the time goes to the cold runs' files, so a folder in memory helps: TMPDIR=/dev/shm.
"""

import argparse
import contextlib
import itertools
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support.random_edits import PROJECTS, Session

EDITS_PER_SESSION = 100
#: The projects of successive sessions. The quick ones come more often.
ROTATION = (
    *("libraries", "aten", "backend", "library-formulas", "aten-formulas"),
    *("backend-formulas", "libraries", "drop-in", "backend"),
)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=1000, metavar="N", help="how many (default: 1000)")
    parser.add_argument("--seed", type=int, default=0, help="the first session's; the next adds one (default: 0)")
    parser.add_argument("--project", choices=PROJECTS, help="edit only this kind of project")
    return parser.parse_args()


def run_session(project, seed, edits):
    """Returns the counts of what was done, or None after it has printed a failure."""
    folder = tempfile.mkdtemp(prefix="random-edits-")
    with contextlib.chdir(folder):
        session = Session(project, seed)
        for step in range(1, edits + 1):
            try:
                session.step()
            except Exception:
                print(f"FAILED at step {step} of seed {seed} ({project}); its files are in {folder}")
                for number, actions in list(enumerate(session.log, start=1))[-5:]:
                    print(f"  step {number}: {', '.join(actions)}")
                print(traceback.format_exc(limit=-6))
                print(f"To replay it: --project {project} --seed {seed} --edits {step}")
                return None
    shutil.rmtree(folder)
    return session.counts


def main():
    arguments = parse_arguments()
    projects = itertools.cycle([arguments.project] if arguments.project else ROTATION)
    counts, done, started = Counter(), 0, time.perf_counter()
    for seed, project in enumerate(projects, start=arguments.seed):
        edits = min(EDITS_PER_SESSION, arguments.edits - done)
        if edits <= 0:
            break
        session_counts = run_session(project, seed, edits)
        if session_counts is None:
            return 1
        counts += session_counts
        done += edits
        print(f"{done:6} edits in {time.perf_counter() - started:4.0f} s (seed {seed}, {project})", flush=True)
    for kind, count in sorted(counts.items()):
        print(f"{count:6} {kind}")
    print(f"{done} edits, and every result was the cold run's")
    return 0


if __name__ == "__main__":
    sys.exit(main())
