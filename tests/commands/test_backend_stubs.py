"""`opforge backend-stubs` as a build calls it."""

from pathlib import Path

from support.backends import backend
from support.commands import opforge
from support.files import snapshot, write


def test_the_drop_in_keeps_its_file_names_and_shares_a_folder():
    backend("supported: [neg]\nautograd: [cos]")
    write(Path("xla.yaml"), "backend: XLA\ncpp_namespace: xla\nsupported: [abs]")
    assert opforge("backend-stubs", "--source_yaml=backend.yaml", "--output_dir", "out", "--dry-run", "1").status == 0
    assert not Path("out").exists()
    for name in ("backend.yaml", "xla.yaml"):
        assert opforge("backend-stubs", "-s", name, "-o", "out") == (0, "", "")
    assert set(snapshot("out")) == {
        *("PrivateUse1NativeFunctions.h", "RegisterPrivateUse1.cpp", "RegisterAutogradPrivateUse1.cpp"),
        *("XLANativeFunctions.h", "RegisterXLA.cpp"),
    }
    result = opforge("backend-stubs", "-s", "xla.yaml", "-o", "out", "--impl-path", write(Path("a.cpp"), ""))
    assert result.status == 1 and "XLANativeFunctions::abs" in result.err


def test_the_configured_cache_size_applies():
    backend("supported: [neg]")
    write(Path("opforge.toml"), "cache-size = 1\n")
    assert opforge("backend-stubs", "-s", "backend.yaml", "-o", "out").status == 0
    assert opforge("cache", "stats", "--json").json["records"]["entries"] == 0
