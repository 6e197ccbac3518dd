"""A release's file can add, replace and remove facts, and a mistake in one is named."""

import shutil
from pathlib import Path

import pytest

from opforge.base.diagnostics import Failure
from opforge.profiles.profile import DispatchKey, Profile, load_profile
from opforge.profiles.release_files import FOLDER


@pytest.fixture
def release(tmp_path):
    """Gives a function that loads a release 9.0, which extends 2.13 with the given changes."""
    shutil.copy(Path(FOLDER, "torch-2.13.toml"), tmp_path)

    def load(changes, extends='"2.13"'):
        (tmp_path / "torch-9.0.toml").write_text(f"extends = {extends}\n{changes}\n")
        return Profile("9.0", str(tmp_path))

    return load


@pytest.mark.parametrize("path", sorted(Path(FOLDER).glob("torch-*.toml")), ids=lambda path: path.stem)
def test_every_shipped_release_loads(path):
    assert load_profile(path.stem.removeprefix("torch-")).keys["CPU"].structured


def test_a_line_under_keys_adds_a_built_in_key(release):
    profile = release('[keys]\nToy = { functions = true, headers = ["toy.h"] }')
    assert profile.keys["Toy"] == DispatchKey("Toy", built_in=True, functions=True, headers=("toy.h",))


def test_a_changed_trait_leaves_the_others(release):
    profile = release('[keys]\nCPU = { shards = 2, "headers+" = ["more.h"] }')
    earlier = load_profile("2.13").keys["CPU"]
    assert profile.keys["CPU"] == earlier._replace(shards=2, headers=(*earlier.headers, "more.h"))


def test_a_list_gains_and_loses_items(release):
    profile = release('"tags+" = ["shiny"]\n"tags-" = ["core"]\n[operators]\n"as_strided_views-" = ["as_strided"]')
    assert set(profile.tags) ^ set(load_profile("2.13").tags) == {"shiny", "core"}
    assert not profile.operators.as_strided_views.includes("as_strided")


def test_a_table_loses_entries(release):
    profile = release('"keys-" = ["MkldnnCPU", "SparseMeta"]\n"types-" = ["QScheme"]\n[keys]\n"MPS-" = ["flag"]')
    assert "QScheme" not in profile.types
    assert "MkldnnCPU" not in profile.keys
    assert profile.keys["MPS"].flag == ""
    # This one is still a functionality joined to a backend.
    assert profile.keys["SparseMeta"] == DispatchKey("SparseMeta", built_in=False)


@pytest.mark.parametrize(
    ("changes", "message", "fix"),
    [
        ("[keys]\nToy = { structred = true }", "unknown Toy trait 'structred'", "did you mean 'structured'?"),
        ("[keys]\nCPU = { shards = '2' }", "the CPU trait 'shards' must be of type int, but is '2'", ""),
        ("[keys]\nToy = true", "expected a table that gives each Toy trait, but found True", ""),
        ("[switches]\nnative_oat = true", "unknown switch 'native_oat'", "did you mean 'native_aot'?"),
        ("'switches-' = ['native_aot']", "the switch 'native_aot' is missing", ""),
        ("[operators]\n'unseded+' = ['x']", "unknown list of operators 'unseded'", "did you mean 'unseeded'?"),
        ("[swiches]", "unknown fact 'swiches'", "did you mean 'switches'?"),
        ("'tags-' = ['cor']", "'tags-' removes 'cor', which is not there", "did you mean 'core'?"),
        ("'tag-' = ['core']", "'tag-' removes from a list or a table, and 'tag' is neither", "did you mean 'tags'?"),
        ("'tags+' = 'shiny'", "'tags+' must be a list", ""),
        ("'keys+' = ['Toy']", "'keys+' appends to a list, and 'keys' is none", "leave out the '+'"),
        ("[single_output_replay.chunk]\nview = 'a'\ncopy = 'b'", "the replay field 'arguments' is missing", ""),
    ],
)
def test_a_mistake_is_named_with_its_file(release, changes, message, fix):
    with pytest.raises(Failure) as raised:
        release(changes)
    [error] = raised.value.diagnostics
    assert (error.message, error.fix) == (message, fix)
    assert Path(error.place.path).name == "torch-9.0.toml"


def test_a_structured_key_needs_an_allocator(release):
    with pytest.raises(Failure, match="'Toy' is structured, and so needs an allocator"):
        release("[keys]\nToy = { structured = true }")


@pytest.mark.parametrize("extends", ['"2.8"', '"9.0"'])
def test_a_release_extends_another_that_has_a_file(release, extends):
    with pytest.raises(Failure, match="which is no release that it can build on"):
        release("", extends)
