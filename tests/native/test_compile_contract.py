"""For any sources, flags and environment, `opforge compile` gives what the plain compiler gives."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from support.commands import output_of
from support.files import write
from support.marks import needs
from support.plain_compiler import agreed_answer, answer_of, answering, build, compile_sources

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]

#: A header of torch's that is quick to read. A source that begins with it gets a precompiled header.
SMALL_HEADER = "<torch/headeronly/macros/Macros.h>"


@pytest.fixture(autouse=True, params=["g++", pytest.param("clang++", marks=needs("clang++"))])
def compiler(request, monkeypatch):
    monkeypatch.setenv("CXX", request.param)
    for name in ("CXXFLAGS", "LDFLAGS"):
        monkeypatch.delenv(name, raising=False)
    return request.param


def file(name, text):
    return write(Path(name), text)


def point(link, target):
    Path(link).unlink(missing_ok=True)
    Path(link).symlink_to(target)


def two_versions(name):
    """Writes the header into the folders `one` and `two`, before anything is built."""
    file(f"one/{name}", "#define VALUE 1\n")
    file(f"two/{name}", "#define VALUE 2\n")


def test_a_folder_of_sources_is_swapped_for_another():
    file("src/a.cpp", answering(1))
    file("new/a.cpp", answering(2))
    assert agreed_answer("src/a.cpp") == 1
    os.rename("src", "old")
    os.rename("new", "src")
    assert agreed_answer("src/a.cpp") == 2


def test_a_link_to_a_header_is_repointed():
    two_versions("value.h")
    file("a.cpp", answering("VALUE", '"value.h"'))
    for answer, folder in enumerate(("one", "two"), start=1):
        point("value.h", f"{folder}/value.h")
        assert agreed_answer("a.cpp") == answer


@pytest.mark.parametrize("flag", ["-I", "-isystem", "-MMD -isystem"])
def test_a_link_to_an_include_folder_is_repointed(monkeypatch, tmp_path, flag):
    two_versions("value.h")
    file("a.cpp", answering("VALUE", "<value.h>"))
    outside = tmp_path.with_name(f"{tmp_path.name}-a-link-with-a-name-that-is-longer-than-its-target")
    monkeypatch.setenv("CXXFLAGS", f"{flag} {outside}")
    for answer, folder in enumerate(("one", "two"), start=1):
        point(outside, tmp_path / folder)
        assert agreed_answer("a.cpp") == answer


def test_a_linked_source_takes_the_header_beside_the_link():
    two_versions("value.h")
    file("one/a.cpp", answering("VALUE", '"value.h"'))
    point("two/a.cpp", "../one/a.cpp")
    assert agreed_answer("two/a.cpp") == 2


def test_a_header_in_the_parent_folder_is_followed_and_stays_up_to_date(monkeypatch):
    file("value.h", "#define VALUE 1\n")
    file("include/value.h", "#define VALUE 9\n")
    file("src/a.cpp", answering("VALUE", '"../value.h"'))
    monkeypatch.setenv("CXXFLAGS", "-Iinclude")
    assert agreed_answer("src/a.cpp") == 1
    assert build("src/a.cpp")["up_to_date"] == ["src/a.cpp"]
    file("value.h", "#define VALUE 2\n")
    assert agreed_answer("src/a.cpp") == 2


def test_a_response_file_is_followed_into_another_and_may_have_relative_paths(monkeypatch):
    two_versions("value.h")
    file("a.cpp", answering("VALUE + MORE", "<value.h>"))
    file("flags", "-DMORE=10 @inner")
    file("inner", "-Ione")
    monkeypatch.setenv("CXXFLAGS", "@flags")
    assert agreed_answer("a.cpp") == 11
    file("inner", "-Itwo")
    assert agreed_answer("a.cpp") == 12
    file("flags", "-DMORE=20 @inner")
    assert agreed_answer("a.cpp") == 22


def test_a_relative_cpath_is_followed(monkeypatch):
    two_versions("value.h")
    file("a.cpp", answering("VALUE", "<value.h>"))
    for answer, folder in enumerate(("one", "two"), start=1):
        monkeypatch.setenv("CPATH", folder)
        assert agreed_answer("a.cpp") == answer


def test_the_value_of_a_prefix_map_counts(monkeypatch):
    file("src/a.cpp", answering("sizeof(__FILE__)"))
    for name in ("x", "longer"):
        monkeypatch.setenv("CXXFLAGS", f"-ffile-prefix-map=src={name}")
        assert agreed_answer("src/a.cpp") == len(f"{name}/a.cpp") + 1


@pytest.mark.parametrize(("name", "value"), [("NINJA_STATUS", "[%f/%t]"), ("CLICOLOR_FORCE", "1")])
def test_the_settings_of_other_tools_change_nothing(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    file("a.cpp", answering("VALUE", SMALL_HEADER))
    for answer in (1, 2):
        monkeypatch.setenv("CXXFLAGS", f"-DVALUE={answer}")
        assert agreed_answer("a.cpp") == answer


@pytest.mark.parametrize("linker", ["bfd", pytest.param("lld", marks=needs("ld.lld"))])
def test_any_name_will_do_for_the_projects_folder(monkeypatch, linker):
    os.mkdir("100% $of it: #1")
    monkeypatch.chdir("100% $of it: #1")
    monkeypatch.setenv("LDFLAGS", f"-fuse-ld={linker}")
    file("my $1 #2.h", "#define VALUE 1\n")
    file("a b%.cpp", answering("VALUE", SMALL_HEADER, '"my $1 #2.h"'))
    assert agreed_answer("a b%.cpp") == 1
    library = Path("ours.so").stat()
    assert (build("a b%.cpp")["up_to_date"], Path("ours.so").stat().st_ino) == (["a b%.cpp"], library.st_ino)


@pytest.mark.parametrize("edited", ["a.cpp", "value.h"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_save_during_a_compile_leaves_no_wrong_object(compiler, monkeypatch, edited, when):
    """The compiler is a script that replaces a file, keeping its size and time, just before or after reading it."""
    texts = {"a.cpp": answering("1 * VALUE", '"value.h"'), "value.h": "#define VALUE 1\n"}
    for name, text in texts.items():
        file(name, text)
    file("saved", texts[edited].replace("1", "2"))
    shutil.copystat(edited, "saved")
    save = f'case "$*" in *" -c "*) [ -f saved ] && cp -p saved {edited} && rm saved;; esac'
    steps = [save, f'{compiler} "$@" || exit'] if when == "before" else [f'{compiler} "$@" || exit', save]
    file("compiler", "\n".join(["#!/bin/sh", *steps, "exit 0\n"])).chmod(0o755)
    monkeypatch.setenv("CXX", "./compiler")
    build("a.cpp")
    if when == "after":
        assert agreed_answer("a.cpp") == 2
    file(edited, texts[edited])
    assert agreed_answer("a.cpp") == 1


SOURCES_THAT_A_PRELUDE_COULD_CHANGE = {
    "its own CHECK": "#include <cstdio>\n#ifndef CHECK\n#define CHECK(x) 7\n#endif\n" + answering("CHECK(false)"),
    "a name of math.h": "#include <cstdio>\nstatic float y0 = 7;\n" + answering("y0"),
    "NDEBUG in a first header": answering("(assert(false), 7)", '"release.h"', SMALL_HEADER, "<cassert>"),
    "a header without a guard": f'#include {SMALL_HEADER}\n#include "twice.h"\n' + answering("7"),
    "an include in a spliced comment": f"// \\\n#include {SMALL_HEADER}\n#define C10_UID 7\n" + answering("C10_UID"),
    "an include in a comment": f"/*\n#include {SMALL_HEADER}\n*/\nint C10_UID = 7;\n" + answering("C10_UID"),
    "a header beside it with torch's name": answering("C10_UID", '"c10/util/Flags.h"'),
}


@pytest.mark.parametrize("case", SOURCES_THAT_A_PRELUDE_COULD_CHANGE)
def test_a_source_means_what_it_says(case):
    file("src/release.h", "#ifndef NDEBUG\n#define NDEBUG\n#endif\n")
    file("src/twice.h", "int defined_once;\n")
    file("src/c10/util/Flags.h", "int C10_UID = 7;\n")
    file("src/a.cpp", SOURCES_THAT_A_PRELUDE_COULD_CHANGE[case])
    assert agreed_answer("src/a.cpp") == 7


def test_a_forced_include_comes_first_and_once(monkeypatch):
    file("first.h", "#define NDEBUG\nint defined_once;\n")
    file("a.cpp", answering("(assert(false), 7)", SMALL_HEADER))
    monkeypatch.setenv("CXXFLAGS", "-include first.h")
    assert build("a.cpp")["precompiled_header"] == ""
    assert agreed_answer("a.cpp") == 7


def test_a_source_is_precompiled_through_its_own_header():
    file("own.h", f"// Mine.\n#pragma once\n#include {SMALL_HEADER}\n#define VALUE 1\n")
    file("a.cpp", answering("VALUE", '"own.h"'))
    assert build("a.cpp")["precompiled_header"] == "compiled"
    file("own.h", Path("own.h").read_text().replace("VALUE 1", "VALUE 2"))
    assert (build("a.cpp")["precompiled_header"], answer_of("ours.so")) == ("", 2)


@pytest.mark.parametrize("given", ["libx.so", "libx.so.1"])
def test_a_shared_library_among_the_sources_is_found_on_loading(compiler, given):
    file("lib/x.cpp", "int x() { return 7; }\n")
    output_of(compiler, "-shared", "-fPIC", "lib/x.cpp", "-Wl,-soname,libx.so.1", "-o", "lib/libx.so.1")
    point("lib/libx.so", "libx.so.1")
    file("a.cpp", "int x();\n" + answering("x()"))
    build("a.cpp", f"lib/{given}")
    assert answer_of("ours.so") == 7


def test_sources_are_linked_in_the_order_given():
    file("z.cpp", "volatile int first;\nstatic int z = [] { first = first ? first : 1; return 0; }();\n")
    file(
        "a.cpp",
        "extern volatile int first;\nstatic int a = [] { first = first ? first : 2; return 0; }();\n"
        + answering("first"),
    )
    assert (agreed_answer("z.cpp", "a.cpp"), agreed_answer("a.cpp", "z.cpp")) == (1, 2)


def test_include_dirs_are_searched_in_order_and_must_exist():
    two_versions("value.h")
    file("a.cpp", answering("VALUE", "<value.h>"))
    build("a.cpp", "--include-dirs", "two", "one")
    assert answer_of("ours.so") == 2
    assert "three:1:1: error: there is no such folder" in compile_sources("a.cpp", "--include-dirs", "three").err


def test_ccache_posing_as_the_compiler_is_passed_over(compiler, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(Path("the users own cache").absolute()))
    os.mkdir("posing")
    point(f"posing/{compiler}", shutil.which("ccache"))
    monkeypatch.setenv("PATH", f"{Path('posing').absolute()}{os.pathsep}{os.environ['PATH']}")
    file("a.cpp", answering(1))
    build("a.cpp")
    assert not Path("the users own cache").exists()
    shutil.rmtree("build")
    report = build("a.cpp")
    assert (report["cached"], [each["message"] for each in report["diagnostics"] if "ccache" in each["message"]]) == (
        ["a.cpp"],
        [],
    )


def test_with_debug_information_one_more_source_compiles_only_itself(monkeypatch):
    monkeypatch.setenv("CXXFLAGS", "-g")
    file("a.cpp", answering(1))
    file("more/b.cpp", "int b;\n")
    build("a.cpp")
    assert build("a.cpp", "more/b.cpp")["compiled"] == ["more/b.cpp"]


def test_a_header_that_shadows_another_is_taken_after_the_documented_rebuild(monkeypatch):
    file("two/value.h", "#define VALUE 2\n")
    file("a.cpp", answering("VALUE", "<value.h>"))
    monkeypatch.setenv("CXXFLAGS", "-Ione -Itwo")
    build("a.cpp")
    file("one/value.h", "#define VALUE 1\n")
    shutil.rmtree("build")
    with monkeypatch.context() as rebuilding:
        rebuilding.setenv("CCACHE_RECACHE", "1")
        assert agreed_answer("a.cpp") == 1
    shutil.rmtree("build")
    assert agreed_answer("a.cpp") == 1


def test_a_project_is_up_to_date_from_any_of_its_folders(monkeypatch):
    file("opforge.toml", 'ops = "ops.yaml"\nsources = "src/a.cpp"\n')
    file("src/a.cpp", answering(1))
    build("src/a.cpp")
    from_below = subprocess.run(["opforge", "compile"], cwd="src", capture_output=True, text=True)
    assert "0 files compiled, 0 from the cache, 1 up to date" in from_below.stdout, from_below.stderr


class RandomProject:
    """Two sources, whose answer depends on two headers, a link to a folder, a response file and a flag."""

    def __init__(self, chance, monkeypatch):
        self.chance, self.monkeypatch = chance, monkeypatch
        self.sources = ["src/a.cpp", "src/b.cpp"]
        for folder in ("src", "other"):
            for name in ("a.cpp", "b.cpp", "near.h"):
                file(f"{folder}/{name}", self.text_for(name))
        for folder in ("one", "two"):
            file(f"{folder}/far.h", self.text_for("far.h"))
        self.repoint()
        self.edit_response_file()
        self.change_flags()

    def text_for(self, name):
        """Few texts are possible, so that the cache often has a hit, and all those of a file have one size."""
        digit = self.chance.randint(1, 3)
        first = self.chance.choice([f"#include {SMALL_HEADER}", f"//nclude {SMALL_HEADER}"])
        return {
            "a.cpp": f"{first}\nint b();\n" + answering(f"{digit} + 10 * NEAR + 100 * FLAG + b()", '"near.h"'),
            "b.cpp": f"{first}\n#include <far.h>\nint b() {{ return 1000 * ({digit} + 10 * FAR + 100 * FILED); }}\n",
            "near.h": f"#pragma once\n#define NEAR {digit}\n",
            "far.h": f"#define FAR {digit}\n",
        }[name]

    def edit_keeping_the_time(self):
        path = Path(self.chance.choice(["src/a.cpp", "src/b.cpp", "src/near.h", "one/far.h", "two/far.h"]))
        before = path.stat()
        path.write_text(self.text_for(path.name))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def swap_folders(self):
        for old, new in (("src", "aside"), ("other", "src"), ("aside", "other")):
            os.rename(old, new)

    def repoint(self):
        point("include", self.chance.choice(["one", "two"]))

    def edit_response_file(self):
        file("flags", f"-DFILED={self.chance.randint(1, 3)} {self.chance.choice(['-I', '-isystem '])}include")

    def change_flags(self):
        self.monkeypatch.setenv("CXXFLAGS", f"@flags -DFLAG={self.chance.choice([1, 2, 3, 'undeclared'])}")

    def remove_the_build_folder(self):
        shutil.rmtree("build", ignore_errors=True)

    def change(self):
        edits = [self.edit_keeping_the_time] * 4
        others = [self.swap_folders, self.repoint, self.edit_response_file, self.change_flags]
        self.chance.choice([*edits, *others, self.remove_the_build_folder, self.sources.reverse])()


def test_random_changes_never_make_a_difference(compiler, monkeypatch):
    """OPFORGE_TEST_STEPS makes the run longer."""
    project = RandomProject(random.Random(compiler), monkeypatch)
    answers = set()
    for _ in range(int(os.environ.get("OPFORGE_TEST_STEPS", 30))):
        for _ in range(project.chance.randint(1, 3)):
            project.change()
        answers.add(agreed_answer(*project.sources))
    assert len(answers) > 10
