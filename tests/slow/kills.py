"""Kills runs on torch's own YAML at random moments, and counts the wrong outputs that the next run leaves.

python tests/slow/kills.py [KILLS] [SEED]
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support.files import snapshot
from support.installed_torch import NATIVE_FUNCTIONS, make_aten

METHOD = "- func: zap(Tensor self) -> Tensor\n  variants: method\n  dispatch: {CPU: zap_cpu, PrivateUse1: zap_pu}\n"
STATES = [
    NATIVE_FUNCTIONS,
    NATIVE_FUNCTIONS.replace("CPU: nonzero_cpu", "CPU: nonzero_renamed"),
    NATIVE_FUNCTIONS + METHOD,
    NATIVE_FUNCTIONS.replace("special_", "peculiar_"),
]


def command(out="out", cache="cache"):
    return [sys.executable, "-m", "opforge", "generate", "--aten", "aten", "--out", out, "--cache", cache]


def main(wanted=200, seed=0):
    rng, yaml, colds = random.Random(seed), make_aten(Path("aten")), []
    for state in STATES:
        yaml.write_text(state)
        subprocess.run(command("cold", "cold-cache"), check=True, capture_output=True)
        colds.append(snapshot("cold"))
        shutil.rmtree("cold")
        shutil.rmtree("cold-cache")
    kills = wrong = current = 0
    # How long each kind of run took last time, so that the kills fall inside the runs and all over them.
    durations = {}
    while kills < wanted:
        lost = rng.choices([(), ("out",), ("cache",), ("out", "cache")], [16, 2, 1, 1])[0]
        for folder in lost:
            shutil.rmtree(folder, ignore_errors=True)
        yaml.write_text(STATES[(current + rng.randrange(1, len(STATES))) % len(STATES)])
        started = time.perf_counter()
        process = subprocess.Popen(command(), stdout=subprocess.DEVNULL, start_new_session=True)
        try:
            process.wait(rng.uniform(0, durations[lost]) if lost in durations else None)
            durations[lost] = 1.3 * (time.perf_counter() - started)
        except subprocess.TimeoutExpired:
            # Sometimes the workers die with it, and sometimes they are left behind.
            rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            kills += process.wait() == -signal.SIGKILL
            durations[lost] *= 1.03
        current = rng.randrange(len(STATES))
        yaml.write_text(STATES[current])
        done = subprocess.run(command(), capture_output=True, text=True)
        if done.returncode or snapshot("out") != colds[current]:
            wrong += 1
            print(f"wrong after kill {kills}: {done.stderr}", flush=True)
        print(f"\r{kills} kills, {wrong} wrong outputs", end="", flush=True)
    print()
    return 1 if wrong else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main(*map(int, sys.argv[1:])))
