"""Mistakes made in torch's own files, which the cases in cases/ cannot hold because that text is not ours."""

import pytest
from support.commands import errors
from support.files import edit
from support.installed_torch import ATEN, AUTOGRAD, NATIVE_FUNCTIONS, make_aten, torch_entries
from support.schemas import faults

#: What to replace in torch's file, with what, and what the one error then says.
TYPOS = [
    ("func: abs(Tensor self)", "func: abs(Tensr self)", "did you mean 'Tensor'?"),
    ("- func: acosh.out(", "- func: acsoh.out(", "did you mean 'acosh.out'?"),
    ("structured_delegate: asin.out", "structured_delegate: asin.otu", "did you mean 'asin.out'?"),
    ("    CPU: gelu_out_cpu", "    CUP: gelu_out_cpu", "did you mean 'CPU'?"),
    ("- func: mm.out(", " - func: mm.out(", "out of line"),
    ("autogen: relu.out", "autgen: relu.out", "did you mean 'autogen'?"),
    ("func: tanh_(Tensor(a!) self) ->", "func: tanh_(Tensor(a!) self ->", "')' is missing"),
    ("func: trunc.out(Tensor self,", "func: trunc.out(Tensor slef,", "has 'Tensor self' here"),
    ("    CPU: bucketize_cpu", "   CPU: bucketize_cpu", "indentation"),
    ("func: _dirichlet_grad(", "func: _dirichlet_gard(", "did you mean '_dirichlet_grad'?"),
]


def test_typos_in_torchs_file_are_each_reported_once_and_follow_their_lines(tmp_path):
    text, expected = NATIVE_FUNCTIONS, {}
    for old, new, cause in TYPOS:
        expected[text.count("\n", 0, text.index(old)) + 1] = cause
        text = text.replace(old, new, 1)
    path = make_aten(tmp_path / "aten", "")
    for shift in (0, 3):
        path.write_text("# moved\n" * shift + text, encoding="utf-8")
        reported = errors("--aten", "aten")
        assert [error["line"] - shift for error in reported] == sorted(expected)
        for error in reported:
            assert expected[error["line"] - shift] in f"{error['message']} {error['fix']}"


def test_a_broken_entry_hides_no_other_mistake_of_its_family(tmp_path):
    path = make_aten(tmp_path / "aten", torch_entries("asinh"))
    edit(path, "structured_delegate: asinh.out", "structured_delegate: asinh.otu")
    edit(path, "func: asinh_(Tensor(a!)", "func: asinh_(Tensr(a!)")
    assert [error["fix"] for error in errors("--aten", "aten")] == [
        "did you mean 'asinh.out'?",
        "did you mean 'Tensor'?",
    ]


def test_a_tag_that_is_misspelt_in_tags_yaml_is_one_error(tmp_path):
    path = make_aten(tmp_path / "aten", torch_entries("abs", "acos", "add", "asin"))
    edit(path.with_name("tags.yaml"), "tag: pointwise", "tag: pointwize")
    (error,) = errors("--aten", "aten")
    assert "more places" in error["message"] and "tags.yaml" in error["fix"]


@pytest.mark.parametrize(
    ("text", "fix"),
    [(torch_entries("abs", "add"), "--aten"), ((ATEN / "native/tags.yaml").read_text("utf-8"), "native/")],
    ids=["operators", "tags"],
)
def test_one_of_atens_files_given_to_ops_gets_one_message(tmp_path, text, fix):
    (error,) = errors("--ops", make_aten(tmp_path / "aten", text))
    assert "looks like" in error["message"] and fix in error["fix"]


def test_the_json_schemas_find_no_mistake_in_torchs_files():
    assert faults("operators", NATIVE_FUNCTIONS) == []
    assert faults("derivatives", (AUTOGRAD / "derivatives.yaml").read_text("utf-8")) == []
    assert faults("tags", (ATEN / "native/tags.yaml").read_text("utf-8")) == []
