"""Marks that skip a test when the machine lacks something that the test needs."""

import shutil

import pytest

from support.paths import DATA

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="other projects' YAML files (../shared/data) are absent")


def needs(*programs):
    """Returns a mark that skips the test unless every one of the programs is on the PATH."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")
