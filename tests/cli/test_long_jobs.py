"""The commands that map a job over a run: the same output from any workers, and a bar."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.big_store import fill
from support.command import screen_of, twentynine, write_ladder
from support.jobs import EAGER_COMMAND
from twentynine.tournaments import InputError, Progress, merge_runs, run_ladder, write_report

# A command's words, and the unit of its bar.
JOBS = {
    "export": ("export {run} --out out/all.jsonl", "matches"),
    "views": ("export {run} --views --bot greedy --out out/all.jsonl", "matches"),
    "parquet": ("export {run} --views --out out/all.parquet", "matches"),
    "verify": ("verify {run}/spoilt.jsonl", "MB|records"),
    "review": ("review {run} --matches 6 --top all", "matches"),
    "entrants": ("report {run} --per-entrant out", "records"),
    "merge": ("merge {run} --out merged", "matches"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    bots = ["greedy", "random", {"name": "other", "builtin": "random"}]
    run = run_ladder(write_ladder(folder, bots, matches=8, rules={"max_deals": 8})).folder
    lines = twentynine("export", run).stdout.splitlines(keepends=True)
    lines[3::7] = [line.replace('"dealer":3', '"dealer":2', 1) for line in lines[3::7]]
    (run / "spoilt.jsonl").write_text("".join(lines) + "{\n")
    return run


def argv(name, run, method, *more):
    words = JOBS[name][0].format(run=run).split()
    return [sys.executable, "-c", EAGER_COMMAND, method, *words, *more]


def all_output(name, run, method, workers, folder):
    folder.mkdir()
    command = argv(name, run, method, "--workers", workers)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if name == "merge":
        twentynine("export", "merged", "--out", "out/all.jsonl", cwd=folder)
    files = {f.relative_to(folder): f.read_bytes() for f in folder.glob("out/**/*") if f.is_file()}
    said = [line for line in done.stderr.splitlines() if "Preparing expert" not in line]
    return done.returncode, done.stdout, said, files


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_the_output_is_the_same_alone_and_with_forked_or_spawned_workers(name, run, tmp_path):
    status, out, said, files = alone = all_output(name, run, "fork", "1", tmp_path / "alone")
    if name == "verify":
        assert status == 2 and "spoilt.jsonl:25: " in said[0]
        assert re.findall(r"jsonl:(\d+): ", out) == ["4", "11", "18"]
    else:
        assert status == 0 and (out or files), said
    for method in "fork", "spawn":
        assert all_output(name, run, method, "3", tmp_path / method) == alone


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_a_terminal_gets_a_bar(name, run):
    screen = screen_of(argv(name, run, "fork"), status=2 if name == "verify" else 0)
    assert re.search(rf"━.*\d ({JOBS[name][1]})", screen)


@pytest.mark.slow
def test_an_export_has_no_bar_among_its_lines_or_over_a_pager(run):
    command = [sys.executable, "-c", EAGER_COMMAND, "fork", "export", run]
    assert "━" not in screen_of(command)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as pager:
        assert screen_of(command, pager.stdin) == ""
    with Path("all.jsonl").open("wb") as file:
        assert "━" in screen_of(command, file)


def test_the_library_takes_workers_and_a_merge_tells_its_progress(run, tmp_path):
    events = []
    merge_runs(run, workers="auto", progress=events.append)
    assert Progress(24, 24, 0) in events
    with pytest.raises(InputError, match="--workers can't be 0"):
        write_report(fill(tmp_path, 4, 2), per_entrant=tmp_path / "out", workers=0)
