"""Each of the stages parse, group and index reports its own errors, and leaves its input as it is."""

import pytest

from opforge.base.diagnostics import Code, Problems
from opforge.profiles.profile import EXPLICIT, NON_FUNCTIONAL, load_profile
from opforge.read.entry import Rules
from opforge.read.family import group_variants, index_kernels, parse_entries
from opforge.syntax.entries import EntryFile

PROFILE = load_profile("2.13")
FUNCTIONAL = "- func: zap(Tensor self) -> Tensor\n"
OUT = "- func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
INPLACE = "- func: zap_(Tensor(a!) self) -> Tensor(a!)\n  dispatch: {CPU: zap_}\n"
DELEGATES = "  structured_delegate: zap.out\n"
VIEW = "- func: zap(Tensor(a) self) -> Tensor(a)\n  dispatch: {CPU: zap}\n"
COPY = "- func: zap_copy(Tensor self) -> Tensor\n  tags: view_copy\n"


def parse(text, problems):
    entries = EntryFile("ops.yaml", text.encode()).entries()
    return parse_entries(entries, Rules(PROFILE, frozenset(PROFILE.tags)), problems)


def failing_stage(text):
    """Returns the first stage that refuses the text, with its one error."""
    problems = Problems()
    stage, result = "parse", parse(text, problems)
    if result is not None:
        assert not problems
        stage, result = "group", group_variants("zap", result, PROFILE, problems)
    if result is not None:
        assert not problems
        stage, result = "index", index_kernels(result, PROFILE, problems)
    assert result is None
    [error] = problems
    return stage, error


@pytest.mark.parametrize(
    ("text", "stage", "words"),
    [
        (FUNCTIONAL + "  dispatch: {CPU: zap\n", "parse", "invalid YAML"),
        (FUNCTIONAL + "  varaints: method\n", "parse", "unknown field 'varaints'"),
        ("- func: zap(Tensr self) -> Tensor\n", "parse", "unknown type 'Tensr'"),
        (FUNCTIONAL + DELEGATES, "group", "the delegate 'zap.out' does not exist"),
        (OUT + "  structured: True\n", "group", "has no functional variant"),
        (FUNCTIONAL + FUNCTIONAL, "group", "defined twice"),
        (INPLACE, "group", "needs its functional and out variants"),
        (VIEW, "group", "needs a _copy twin"),
        (VIEW + COPY, "index", "needs a name for its generated kernel"),
        (
            FUNCTIONAL + DELEGATES + OUT + "  structured: True\n  ufunc_inner_loop: {CPUScalar: zap (Float)}\n",
            "index",
            "no loop for CUDA",
        ),
    ],
)
def test_each_stage_reports_its_own_errors(text, stage, words):
    failed, error = failing_stage(text)
    assert failed == stage
    assert words in error.message


def test_an_unknown_tag_has_its_code():
    _, error = failing_stage(FUNCTIONAL + "  tags: shiny\n")
    assert error.code is Code.UNKNOWN_TAG


def test_parsed_entries_can_be_grouped_twice():
    problems = Problems()
    declared = parse(INPLACE + "  autogen: zap, zap.out\n", problems)
    for _ in range(2):
        grouped = group_variants("zap", declared, PROFILE, problems)
        assert [operator.label for operator in grouped.family.operators] == ["zap_", "zap.out", "zap"]
        assert list(index_kernels(grouped, PROFILE, problems).indices[EXPLICIT].kernels) == ["zap.out", "zap"]
    assert [item.operator.label for item in declared] == ["zap_"]


def test_indexing_leaves_the_grouped_family_as_it_is():
    problems = Problems()
    declared = parse(VIEW + COPY + f"  dispatch: {{{NON_FUNCTIONAL}: zap_copy}}\n", problems)
    grouped = group_variants("zap", declared, PROFILE, problems)
    family = index_kernels(grouped, PROFILE, problems)
    copy, kernels = grouped.declared[1]
    assert family.kernel(copy, NON_FUNCTIONAL).generated
    assert not kernels[NON_FUNCTIONAL].generated
    assert grouped.family.indices == {}


def test_aten_and_libraries_differ_by_their_conventions():
    problems = Problems()
    declared = parse(INPLACE.replace("func: ", "func: toy::"), problems)
    [operator] = group_variants("zap", declared, PROFILE, problems).family.loose
    assert "pt2_compliant_tag" not in operator.tags
    assert failing_stage(INPLACE)[0] == "group"
