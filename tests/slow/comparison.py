"""The same cases on the stock wheel, and then with a library of ours loaded over it."""

from collections import Counter


def before_and_after(run, activity, library):
    """`run` gives each case's outcome. `activity` gives how many of our kernels are active, and those left to stock."""
    import torch

    expected = run()
    assert not activity()[0], "the proof of activity must fail on the stock wheel"
    torch.ops.load_library(str(library))
    actual = run()
    active, stock = activity()
    return {
        "cases": Counter(case[1] for case in expected),
        "errors compared": sum(outcome[0] == "error" for outcome in expected.values()),
        "active kernels": active,
        "left to stock": stock,
        "differences": [
            f"{case}: {expected.get(case)} became {actual.get(case)}"[:900]
            for case in {**expected, **actual}
            if expected.get(case) != actual.get(case)
        ],
    }
