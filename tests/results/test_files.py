"""What a full disk, an interrupt or another writer leaves of a user's file."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.command import short_of_room, twentynine
from twentynine.results.files import all_or_nothing
from twentynine.tournaments import run_match
from twentynine.tournaments.junit import JUnitFile, JUnitTest

QUICK = {"workers": 1, "move_time": "20s", "seed": 29, "rules": {"max_deals": 1}}


def without_room(folder, room, code):
    """Run Python that may write no file longer than `room`, and return its stderr."""
    limits = short_of_room(room)
    command = [sys.executable, "-c", f"from pathlib import Path\n{code}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **limits).stderr


@pytest.mark.parametrize(
    ("mode", "old"),
    [("a", b"old"), ("a", b""), ("a", None), ("w", b"old"), ("w", b"old" * 20), ("x", None)],
)
def test_a_full_disk_leaves_the_file_as_it_was(tmp_path, mode, old):
    if old is not None:
        (tmp_path / "f").write_bytes(old)
    code = "from twentynine.results.files import all_or_nothing\n"
    code += f"with all_or_nothing(Path('f'), '{mode}') as file: file.write(b'new' * 9)"
    assert "File too large" in without_room(tmp_path, 10, code)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([] if old is None else [old])


@pytest.mark.parametrize(("mode", "after"), [("a", "older new"), ("w", " new")])
def test_a_file_keeps_its_links_and_mode(tmp_path, mode, after):
    (path := tmp_path / "f").write_text("older")
    path.chmod(0o640)
    (tmp_path / "hard").hardlink_to(path)
    (tmp_path / "soft").symlink_to(path)
    with all_or_nothing(tmp_path / "soft", mode) as file:
        file.write(b" new")
    assert [each.read_text() for each in tmp_path.iterdir()] == [after] * 3
    assert (tmp_path / "soft").is_symlink() and path.stat().st_mode & 0o777 == 0o640


def test_an_interrupt_leaves_a_link_to_no_file_as_it_was(tmp_path):
    (link := tmp_path / "link").symlink_to("absent")
    with pytest.raises(KeyboardInterrupt), all_or_nothing(link, "a") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == ["link"]


def test_a_pipe_is_written_as_it_is():
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        with open(writer, "wb"), all_or_nothing(Path(f"/dev/fd/{writer}"), "w") as file:
            file.write(b"new")
        assert pipe.read() == b"new"


def test_a_writer_that_waited_for_one_that_failed_is_not_lost(tmp_path):
    def second():
        with all_or_nothing(tmp_path / "f", "a") as file:
            file.write(b"second")

    with ThreadPoolExecutor() as pool:
        with pytest.raises(KeyboardInterrupt), all_or_nothing(tmp_path / "f", "a"):
            waiting = pool.submit(second)
            time.sleep(0.2)
            assert not waiting.done()
            raise KeyboardInterrupt
        waiting.result()
    assert (tmp_path / "f").read_text() == "second"


def test_a_save_that_has_no_room_leaves_the_cases_as_they_were(tmp_path):
    run, path = run_match("greedy", "random", matches=2, **QUICK), tmp_path / "cases.jsonl"
    save = ("replay", run.folder, 1, "--deal", 1, "--turn", 0, "--save", path)
    assert "can't write" in twentynine(*save, status=2, **short_of_room(100)).stderr
    assert not path.exists()
    twentynine(*save)
    old = path.read_bytes()
    twentynine(*save, "--name", "another", status=2, **short_of_room(len(old) + 100))
    assert path.read_bytes() == old


@pytest.mark.parametrize(("room", "is_left"), [(10, False), (1000, True)])
def test_a_junit_report_that_has_no_room_is_neither_cut_short_nor_an_old_pass(
    tmp_path, room, is_left
):
    JUnitFile(path := tmp_path / "t.xml", "gate", "a").write([JUnitTest("a", 1, None)])
    code = "from twentynine.tournaments.junit import JUnitFile\n"
    code += "JUnitFile(Path('t.xml'), 'gate', 'a').write_error('long' * 999, '')"
    assert "--junit: can't write" in without_room(tmp_path, room, code)
    assert path.exists() == is_left
    assert not is_left or "stopped early" in ElementTree.parse(path).find(".//error").get("message")


def test_a_job_summary_that_has_no_room_keeps_what_it_had(tmp_path):
    (path := tmp_path / "summary.md").write_text("earlier\n")
    env = short_of_room(20)
    env["env"]["GITHUB_STEP_SUMMARY"] = str(path)
    done = twentynine("gate", "greedy", "--out", tmp_path / "run", status=2, **env)
    assert "can't add to $GITHUB_STEP_SUMMARY" in done.stderr
    assert path.read_text() == "earlier\n"


def test_an_artifact_that_has_no_room_is_removed(tmp_path):
    run = run_match("greedy", "random", matches=2, **QUICK)
    code = "from twentynine.results.store.artifact import write_artifact\n"
    code += f"write_artifact(Path({str(run.folder)!r}, 'results.db'), Path('results.db'), None)"
    assert "can't write" in without_room(tmp_path, 10_000, code)
    assert not os.listdir(tmp_path)
