"""ATen's and backends' files, as editors save them. tests/unit/test_saved_files.py has the cases without torch."""

import pytest
from support.installed_torch import make_aten, torch_entries
from support.samples import BACKEND
from support.saved_forms import ENCODINGS, assert_every_form_gives_the_same_output, generated_files


def test_each_form_of_a_backends_file_gives_the_same_output():
    assert_every_form_gives_the_same_output("--backend", BACKEND)


@pytest.mark.parametrize("encoding", ["bom", "utf-16", "cr"])
def test_a_whole_aten_folder_in_another_encoding(tmp_path, encoding):
    make_aten(tmp_path / "aten", torch_entries("abs", "acos"))
    clean = generated_files("--aten", "aten")
    for path in (tmp_path / "aten").glob("*/*"):
        path.write_bytes(ENCODINGS[encoding](path.read_text("utf-8")))
    assert generated_files("--aten", "aten") == clean
