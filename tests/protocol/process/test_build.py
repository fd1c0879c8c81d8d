"""What a failed build shows."""

import shutil

import pytest

from support.causes import assert_cause, fault_of, in_and_out_of_the_sandbox
from twentynine.protocol.launch import Launch
from twentynine.protocol.masking import Mask

C_WARNINGS = "".join(f'int f{n}(void) {{ char *s = "error: no"; return 0; }}\n' for n in range(300))
JAVA_WARNINGS = "".join(f"  Object o{n} = new Integer({n});\n" for n in range(60))
RUST_WARNINGS = "".join(f"fn f{n}() {{ let error = 1; }}\n" for n in range(60))
C = f"{C_WARNINGS}int g(void) {{ return missing; }}\n{C_WARNINGS.replace(' f', ' g')}"


@pytest.mark.parametrize(
    ("build", "source"),
    [
        ("gcc -Wall -fdiagnostics-color=always -fsyntax-only a.c", C),
        pytest.param("g++ -Wall -fsyntax-only a.cpp", C, marks=pytest.mark.slow),
        pytest.param(
            "javac -Xlint A.java",
            f"class A {{\n  int i = missing;\n{JAVA_WARNINGS}}}",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "rustc a.rs", f"fn main() {{ missing; }}\n{RUST_WARNINGS}", marks=pytest.mark.slow
        ),
    ],
    ids=["gcc", "g++", "javac", "rustc"],
)
def test_the_error_shows_among_any_number_of_warnings(tmp_path, build, source):
    if not shutil.which(build.split()[0]):
        pytest.skip("needs the compiler")
    (tmp_path / build.split()[-1]).write_text(source)
    shown = fault_of(Launch("bot", ("true",), str(tmp_path), build)).evidence.stderr
    first, *rest = shown.split("\n")
    assert "error" in first and "missing" in shown and len(rest) < 33


def test_an_early_error_is_masked_and_a_late_one_is_shown_once(tmp_path):
    def shown(build):
        launch = Launch("bot", ("true",), str(tmp_path), build, env={"KEY": "hunter2hunter2"})
        return Mask.of(launch).evidence(fault_of(launch).evidence).stderr.split("\n")

    warnings = "yes 'a.c:1: warning: w' | head -6000"
    assert shown(f"echo error: $KEY; {warnings}; false")[0] == "error: …"
    assert shown(f"{warnings}; echo error: e; false") == ["a.c:1: warning: w"] * 19 + ["error: e"]


@pytest.mark.parametrize(
    ("failing", "words"),
    [("make -k nothing", "No rule to make target"), ("cc -lnope", "cannot find -lnope")],
)
def test_the_errors_of_make_and_the_linker_show_too(tmp_path, failing, words):
    build = f"{failing}; yes 'a.c:1: warning: w' | head -60; false"
    assert words in fault_of(Launch("bot", ("true",), str(tmp_path), build)).evidence.stderr


def test_a_build_may_not_take_away_its_own_folder(tmp_path):
    (folder := tmp_path / "bot").mkdir()
    launch = Launch("bot", ("true",), str(folder), "cd .. && rmdir bot && ln -s bot bot")
    assert fault_of(launch).detail.endswith("removed or locked its folder")


@in_and_out_of_the_sandbox
@pytest.mark.parametrize(
    ("build", "command", "words"),
    [
        (r"cat src\main.c", "true", "not a backslash: write src/main.c"),
        (r"cd src && cat ..\src\main.c", "true", "write ../src/main.c"),
        ("cat src\new.c", "true", "write src/new.c"),
        (r"printf 'A:\tbad'; false", "true", None),
        (r"cat src\*.c", "true", "write src/*.c"),
        (r'cat "src\\main.c"', "true", "write src/main.c"),
        (r"C:\tools\cc a.c", "true", "write C:/tools/cc"),
        (r"touch src\bot", "src/bot", "backslash"),
        (None, r"sh -u src\main.c", "write src/main.c"),
        (r"printf 'src\n' | grep 'a\.b'", "true", None),
        ("ls src\\\n  src\\ a", "true", None),
    ],
)
def test_a_backslash_is_the_cause_only_in_a_path(tmp_path, sandbox, build, command, words):
    (tmp_path / "src").mkdir()
    for name in "main.c", "new.c":
        (tmp_path / "src" / name).touch()
    launch = Launch("bot", tuple(command.split()), str(tmp_path), build, sandbox=sandbox)
    assert_cause(fault_of(launch), words)
