"""Settings for every test. The folders say what kind of test a file holds:

unit/         tests that need no torch
errors/       bad input and its messages; cases/ has one input and its verdict to a case
golden/       small inputs and their checked-in output, which need no torch either
oracle/       comparisons with torchgen
incremental/  edits, the cache and faults: the result must always be a cold run's
commands/     each command, as its users call it
native/       tests that compile C++
slow/         scripts that take too long for the suite; pytest does not collect them
support/      what the tests share
"""

import shutil

import pytest

# A failed assertion in a helper then shows its values, as one in a test does.
pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, away from this repository's configuration, with an empty cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture(scope="session")
def quick_environment(tmp_path_factory, request):
    """For builds whose time and counts do not matter. They share a cache, so the starter device is compiled once."""
    base = tmp_path_factory.getbasetemp()
    is_worker = hasattr(request.config, "workerinput")
    cache = (base.parent if is_worker else base) / "shared-cache"
    return {"CXX": "clang++" if shutil.which("clang++") else "g++", "CXXFLAGS": "-O0", "OPFORGE_CACHE": str(cache)}


@pytest.fixture
def quick_builds(quick_environment, isolated, monkeypatch):
    for name, value in quick_environment.items():
        monkeypatch.setenv(name, value)


def pytest_collection_modifyitems(items):
    """Files that compile go first: each runs in one worker, and a long one that starts last leaves the others idle."""
    compiling = {item.path for item in items if item.get_closest_marker("compiles")}
    items.sort(key=lambda item: item.path not in compiling)
