"""`check` on a folder or a zip."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.command import twentynine, write_ladder
from support.sandbox import needs_bubblewrap
from support.submissions import PLAY, submit, zipped

pytestmark = pytest.mark.usefixtures("own_cache")


def check(*words, status=1, **more):
    return json.loads(twentynine("check", *words, "--format", "json", status=status, **more).stdout)


@needs_bubblewrap
@pytest.mark.slow
def test_a_folder_a_zip_and_a_file_are_built_in_a_whole_copy_in_the_sandbox(tmp_path):
    folder = submit(tmp_path, "ann", build=f"test -f build/a.md && ! test -e {tmp_path}/entries")
    (folder / "build").mkdir()
    (folder / "build/a.md").touch()
    flags = "--rules", "standard", "--move-time", "20s"
    found = [check(word, *flags, status=0, cwd=folder) for word in (".", "bot.yaml")]
    found.append(check(zipped(folder, "my/", "\\"), *flags, status=0))
    assert [(each["bot"], each["warnings"]) for each in found] == [("ann", [])] * 3


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "json"])
def test_a_broken_submission_fails_with_its_cause(tmp_path, format):
    Path("ann.zip").write_text("hello")
    done = twentynine("check", "ann.zip", "--format", format, "--junit", "out.xml", status=1)
    for text in done.stdout, Path("out.xml").read_text():
        assert "but is not a zip" in text


def test_a_junit_file_has_the_place_of_a_mistake_and_not_the_command(tmp_path):
    folder = submit(tmp_path, "ann", command="KEY=hunter2 bot")
    assert "hunter2" in twentynine("check", folder, "--junit", "out.xml", status=1).stdout
    written = Path("out.xml").read_text()
    assert "mistake in bot.yaml:" in written and "hunter2" not in written


def test_the_causes_are_the_contests(tmp_path):
    typo = submit(tmp_path, "typo", comand="x")
    with (submit(tmp_path, "huge") / "weights").open("wb") as file:
        file.truncate(2**33)
    assert check(typo)["failure"]["detail"].startswith('bot.yaml:1: unknown key "comand"')
    assert check(typo.with_name("huge"))["failure"]["detail"] == (
        "its folder holds over 4 GB, the limit for a submission"
    )


def test_a_contests_terms_hold_where_there_is_no_other_entry_and_no_sandbox(tmp_path):
    path = zipped(submit(tmp_path, "ann", f"import time; time.sleep(60)\n{PLAY}"))
    each = {"each": "absent/*/bot.yaml", "limits": {"startup_time": "50ms"}}
    more = {"rules": "advanced", "sandbox": {"mounts": "models"}, "disqualify": {"bob": "late"}}
    env = os.environ | {"PATH": os.path.dirname(sys.executable)}
    found = check(path, "--config", write_ladder(tmp_path, [each], **more), env=env)
    assert found["steps"][0]["rules"] == "advanced" and "50 ms" in found["failure"]["detail"]
    assert "outside the sandbox" in found["warnings"][0]


@pytest.mark.parametrize("word", ["mine", "false", "false x"])
def test_a_name_or_a_command_comes_before_a_folder(tmp_path, word):
    os.mkdir(word)
    ladder = write_ladder(tmp_path, [{"name": "mine", "command": "false"}])
    assert check(word, "--config", ladder)["failure"]["kind"] == "crash"
