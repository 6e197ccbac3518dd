"""A small library, examples/signal, beside one hand-written file with the same operators. Also the cost of planning.

Run it alone with `python -m benchmarks.library`.
"""

from __future__ import annotations

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from opforge.compile import toolchain
from opforge.compile.sources import FLAGS

from .compiling import compile_with_opforge
from .measuring import Row, run
from .tables import print_rows

ROUNDS = 3
EXAMPLE = Path(__file__).parents[1] / "examples/signal"
BY_HAND = Path(__file__).with_name("signal_by_hand.cpp")
NEW_OPERATOR = "\n- func: dsp::gain(Tensor self, float by) -> Tensor\n  dispatch:\n    CPU: dsp::gain_cpu\n"
NEW_KERNEL = "\nat::Tensor dsp::native::gain_cpu(const at::Tensor& self, double by) { return self.mul(by); }\n"
#: The most that each case may take, of the time of the hand-written file.
FLOORS = {"Cold": 1.6, "A kernel edited": 0.33, "A new operator": 0.7}


def build_by_hand(folder: Path) -> float:
    """Returns the seconds from the source to a linked library, which are the same after any edit."""
    torch, compiler = toolchain.find_torch(), toolchain.find_compiler()
    command = [*compiler.command, *FLAGS, *toolchain.fast_linker_flags(compiler, ()), "-shared", BY_HAND]
    libraries = [f"-L{torch.root}/lib", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined"]
    return run([*command, "-isystem", torch.headers, *libraries, "-o", "by_hand.so"], folder).seconds


def build_with_opforge(folder: Path) -> Iterator[float]:
    """Yields the seconds of each case in turn."""
    shutil.copytree(EXAMPLE, folder)
    operators, kernels = folder / "ops.yaml", folder / "kernels.cpp"
    options = ("--ops", operators.name, "--sources", kernels.name)
    yield compile_with_opforge(folder, *options).seconds
    kernels.write_text(kernels.read_text().replace("alpha <= 1", "alpha <= 2"))
    yield compile_with_opforge(folder, *options).seconds
    operators.write_text(operators.read_text() + NEW_OPERATOR)
    kernels.write_text(kernels.read_text() + NEW_KERNEL)
    yield compile_with_opforge(folder, *options).seconds
    shutil.rmtree(folder)


def plan(folder: Path, count: int) -> float:
    """Returns the seconds of a build of `count` sources that has nothing to compile."""
    folder.mkdir()
    (folder / "ops.yaml").write_text("[]\n")
    names = [f"source{number}.cpp" for number in range(count)]
    for name in names:
        (folder / name).write_text(f"int {Path(name).stem};\n")
    builds = [compile_with_opforge(folder, "--ops", "ops.yaml", "--sources", *names) for _ in range(ROUNDS + 1)]
    return statistics.median(build.seconds for build in builds[1:])


def measure(folder: Path) -> Iterator[Row]:
    rounds = [(build_by_hand(folder), *build_with_opforge(folder / "signal")) for _ in range(ROUNDS)]
    by_hand, *ours = map(statistics.median, zip(*rounds, strict=True))
    for (case, floor), seconds in zip(FLOORS.items(), ours, strict=True):
        yield Row(case, f"{seconds:.1f} s; by hand {by_hand:.1f} s", seconds / by_hand, floor, at_most=True)
    few, many = plan(folder / "few", 100), plan(folder / "many", 1000)
    yield Row("Nothing to compile in 1,000 sources, of 100", f"{many:.2f} s; {few:.2f} s", many / few, 15, at_most=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_rows("Library", measure(Path(scratch)))
