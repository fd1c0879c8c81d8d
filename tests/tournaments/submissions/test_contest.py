"""Submissions are built once, in a copy, and are known by their content."""

import os
import shutil

import pytest

from support.bots import eventually
from support.command import start, twentynine
from support.sandbox import needs_bubblewrap
from support.submissions import PLAY, STAMPED, builds_of, contest, submit, versions
from twentynine.results import open_run
from twentynine.tournaments import Note, Progress, RunError, Workload, run_ladder
from twentynine.tournaments.run.versions import changes_since

pytestmark = [needs_bubblewrap, pytest.mark.usefixtures("own_cache")]


def play(ladder, **keywords):
    """The run, the names that were built, and the number of matches that were played."""
    events = []
    run = run_ladder(ladder, progress=events.append, **keywords)
    notes = [each.text for each in events if isinstance(each, Note)]
    built = [text.split()[1] for text in notes if text.startswith("Building ")]
    played = max((each.played for each in events if isinstance(each, Progress)), default=0)
    return run, built, played


@pytest.mark.parametrize("sandbox", [True, False])
def test_an_entry_is_built_once_and_keeps_its_results(tmp_path, sandbox):
    folder, ladder = submit(tmp_path, "ann", **STAMPED), contest(tmp_path, sandbox=sandbox)
    first, built, played = play(ladder)
    assert (built, played) == (["ann"], 2)
    assert sorted(os.listdir(folder)) == ["bot.py", "bot.yaml", "good.py"]
    before = versions(first)
    submit(tmp_path, "ann", **STAMPED)
    (folder / "__pycache__").mkdir()
    again, built, played = play(ladder)
    assert (built, played, versions(again), builds_of(again, "ann")) == ([], 0, before, 1)
    assert not again.warnings and not changes_since(again.folder)


@pytest.mark.slow
def test_a_dry_run_builds_for_the_run_and_leaves_nothing_beside_the_config(tmp_path):
    submit(tmp_path, "ann", **STAMPED)
    ladder = contest(tmp_path)
    assert play(ladder, dry_run=True)[1] == ["ann"]
    assert sorted(os.listdir(tmp_path)) == ["entries", "ladder.yaml"]
    assert play(ladder)[1:] == ([], 2)


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [True, False])
def test_unpacking_and_checking_in_mid_run_cost_an_entrant_nothing(tmp_path, sandbox):
    submit(tmp_path, "ann", **STAMPED)
    ladder = contest(tmp_path, sandbox=sandbox)

    def meddle(event):
        if isinstance(event, Workload):
            submit(tmp_path, "ann", **STAMPED)
            twentynine("check", "ann", "--config", ladder, "--rules", "standard")
            shutil.rmtree(tmp_path / "entries/ann")

    run = run_ladder(ladder, progress=meddle)
    assert versions(run)["ann"][1:] == (2, 0)


@pytest.mark.slow
def test_any_change_is_a_new_version_and_undoing_it_brings_the_results_back(tmp_path):
    weights = submit(tmp_path, "ann", watch=["bot.py"]) / "weights.txt"
    weights.write_text("1")
    ladder = contest(tmp_path)
    run = run_ladder(ladder)
    before = versions(run)
    weights.write_text("2")
    assert changes_since(run.folder) == ["ann has changed since these results: weights.txt"]
    assert play(ladder, accept="ann")[2] == 2
    assert versions(run)["ann"] != before["ann"]
    weights.write_text("1")
    assert play(ladder, accept="ann")[2] == 0
    assert versions(run) == before


@pytest.mark.slow
def test_a_failed_build_is_tried_again_from_clean_files_once_it_is_touched(tmp_path):
    (tools := tmp_path / "tools/deep").mkdir(parents=True)
    folder = submit(tmp_path, "ann", **STAMPED | {"build": f"{STAMPED['build']} && ls {tools}/it"})
    ladder = contest(tmp_path, ["greedy", "random"], sandbox={"mounts": ["tools"]})
    first = play(ladder)[0].excluded()
    (tools / "it").touch()
    run, built, _ = play(ladder)
    assert (built, run.excluded()) == ([], first)
    assert "touch any of its files" in run.warnings[0]
    (folder / "bot.yaml").touch()
    assert play(ladder)[1:] == (["ann"], 4)


def test_an_entrant_whose_copy_is_deleted_is_booked_no_loss(tmp_path, own_cache):
    submit(tmp_path, "ann")

    def clear_cache(event):
        if isinstance(event, Workload):
            shutil.rmtree(own_cache / "twentynine/copies")

    with pytest.raises(RunError, match="Run the same command again"):
        run_ladder(contest(tmp_path), progress=clear_cache)
    assert open_run(tmp_path / "ladder.yaml").matches() == []


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [True, False])
def test_no_odd_folder_stops_the_others(tmp_path, sandbox):
    latin = os.fsdecode(b"caf\xe9")
    submit(tmp_path, latin)
    with (submit(tmp_path, "huge") / "weights.bin").open("wb") as file:
        file.truncate(2**40)
    odd = submit(tmp_path, "odd", command=f"$PYTHON -S {tmp_path}/entries/odd/main.py", dir="in")
    (odd / latin).mkdir()
    (odd / latin / f"{latin}.py").touch()
    os.mkfifo(odd / "pipe.py")
    links = {"in": latin, "main.py": odd / "bot.py", "loop": "loop", "gone": "no", "root": "/"}
    for name, target in links.items():
        (odd / name).symlink_to(target)
    submit(tmp_path, "deep").joinpath(*"a" * 150).mkdir(parents=True)
    run = run_ladder(contest(tmp_path, sandbox=sandbox))
    assert versions(run)["odd"][1:] == (2, 0)
    assert {each.name: each.reason for each in run.excluded()} == {
        "caf\\xe9": "bot.yaml: its folder's name is not UTF-8; rename the folder",
        "deep": "its folder holds over 100 levels of folders, the limit for a submission",
        "huge": "its folder holds over 4 GB, the limit for a submission",
    }
    twentynine("report", run.folder)


@pytest.mark.slow
def test_a_link_that_a_build_leaves_leads_no_later_copy_out_of_its_place(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    links = f"ln -s {elsewhere} data; ln -s {elsewhere}/a a; mkdir __pycache__ .git"
    submit(tmp_path, "ann", build=f"{links}; ln -s {elsewhere} .git/objects")
    run_ladder(ladder := contest(tmp_path))
    folder = submit(tmp_path, "ann")
    for name in "data/b", "a", ".git/objects/c":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert play(ladder, accept="ann")[2] == 2
    assert not any(elsewhere.iterdir())


@pytest.mark.slow
def test_a_withdrawal_needs_no_accepting_beside_an_entry_that_never_started(tmp_path):
    submit(tmp_path, "ann", build="false")
    folder, ladder = submit(tmp_path, "bob"), contest(tmp_path, ["greedy", "random"])
    run = run_ladder(ladder)
    shutil.rmtree(folder)
    assert changes_since(run.folder)[0].startswith("bob is now left out (it has been withdrawn)")
    assert sorted(versions(run_ladder(ladder))) == ["greedy", "random"]


def fickle(root, name):
    """An entry that starts only while `tools/NAME` is there."""
    (switch := root / "tools" / name).parent.mkdir(exist_ok=True)
    switch.touch()
    submit(root, name, f"open({str(switch)!r}).close()\n{PLAY}", **STAMPED)
    return switch


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"format": "knockout"}])
def test_a_finished_contest_stands_as_it_is_and_starts_nobody(tmp_path, settings):
    switch = fickle(tmp_path, "ann")
    ladder = contest(tmp_path, sandbox={"mounts": ["tools"]}, **settings)
    first = run_ladder(ladder)
    before = first.standings(), first.stages(), first.winner
    switch.unlink()
    again, built, played = play(ladder)
    assert (built, played, again.excluded()) == ([], 0, [])
    assert (again.standings(), again.stages(), again.winner) == before


@pytest.mark.slow
@pytest.mark.parametrize("change", ["more matches", "bob starts", "bob resubmits", "bob is out"])
def test_a_finished_contests_entrants_are_greeted_before_they_play_again(tmp_path, change):
    ann, bob = fickle(tmp_path, "ann"), fickle(tmp_path, "bob")
    ladder = contest(tmp_path, ["greedy", "random"], sandbox={"mounts": ["tools"]})
    if change == "bob starts":
        bob.unlink()
    run_ladder(ladder)
    ann.unlink()
    if change == "more matches":
        run, left_out = run_ladder(ladder, matches=4), ["ann"]
    elif change == "bob is out":
        ladder.write_text(ladder.read_text() + "disqualify: {bob: late}")
        assert changes_since(tmp_path / "runs/ladder") == [
            "bob is now left out (late), but counts until the next run"
        ]
        run, left_out = run_ladder(ladder), ["ann", "bob"]
        assert not changes_since(run.folder)
    elif change == "bob resubmits":
        submit(tmp_path, "bob", build="false")
        run, left_out = run_ladder(ladder, accept="bob"), ["ann", "bob"]
    else:
        bob.touch()
        run, left_out = run_ladder(ladder), ["ann"]
    assert [each.name for each in run.excluded()] == left_out
    assert not any(row.faults for row in run.standings())


@pytest.mark.slow
def test_a_build_that_was_killed_half_way_starts_again_from_clean_files(tmp_path, own_cache):
    (tools := tmp_path / "tools").mkdir()
    build = f"{STAMPED['build']} && until test -e {tools}/go; do sleep 0.1; done"
    submit(tmp_path, "ann", **STAMPED | {"build": build})
    ladder = contest(tmp_path, sandbox={"mounts": ["tools"]})
    killed = start("run", ladder)
    eventually(lambda: any(own_cache.rglob("stamp.py")))
    killed.kill()
    killed.communicate()
    (tools / "go").touch()
    run, built, played = play(ladder)
    assert (built, played, run.excluded()) == (["ann"], 2, [])
