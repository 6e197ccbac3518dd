"""Follows each tutorial as it is printed.

A `sh` block is run. A `text` block holds lines that the output of the block before it must contain, and if it has an
error then that block must fail. A comment before any other block says where its text goes.
"""

import re
from pathlib import Path

import pytest
from support.commands import run
from support.marks import needs
from support.paths import ROOT

pytestmark = [pytest.mark.compiles, needs("g++", "bash")]

BLOCK = re.compile(r"(?:<!-- (?P<where>.*?) -->\n)?```(?P<language>\w+)\n(?P<text>(?s:.*?))```")


def edit(where, text):
    if inserted := re.fullmatch(r"insert into (\S+) below (.*)", where):
        path, line = Path(inserted[1]), f"\n{inserted[2]}\n"
        assert line in path.read_text()
        path.write_text(path.read_text().replace(line, line + text))
    else:
        with open(where.removeprefix("append to "), "a") as file:
            file.write(text)


@pytest.mark.parametrize("page", sorted(path.name for path in (ROOT / "docs/tutorials").iterdir()))
def test_a_tutorial_does_what_it_says(page, monkeypatch, quick_builds):
    blocks = list(BLOCK.finditer((ROOT / "docs/tutorials" / page).read_text()))
    assert len(blocks) > 5
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block["language"] == "sh":
            expected = following["text"] if following and following["language"] == "text" else ""
            result = run("bash", "-ec", f"{block['text']}pwd")
            assert (result.status != 0) == ("error:" in expected), result.err
            assert [line for line in expected.splitlines() if line not in result.out + result.err] == [], result
            if result.status == 0:
                monkeypatch.chdir(result.out.splitlines()[-1])
        elif block["language"] != "text":
            edit(block["where"], block["text"])
