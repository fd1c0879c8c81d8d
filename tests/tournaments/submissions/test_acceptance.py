"""Once a contest has results, a changed submission waits until the organiser accepts it."""

import os

import pytest

from support.command import twentynine
from support.sandbox import needs_bubblewrap
from support.submissions import PLAY, STAMPED, builds_of, contest, submit, versions
from twentynine.results import open_run
from twentynine.tournaments import InputError, merge_runs, run_ladder

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache")]
BOTH_WAYS = pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_bubblewrap)])


def cards(run):
    return {str(sorted(deal.hands)) for each in open_run(run).records() for deal in each.deals}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("echo hello > README.md", "ann: README.md"),
        ("rm notes.txt", "ann: notes.txt"),
        ("echo 'version: 2' >> bot.yaml", "ann: bot.yaml"),
        ("echo 'comand: x' >> bot.yaml", "ann: it is now broken"),
        ("rm bot.yaml", "ann: it is now broken"),
        ("truncate -s 1T weights.bin", "ann: it is now broken"),
    ],
)
def test_a_change_waits_and_the_results_stand(tmp_path, change, said):
    submit(tmp_path, "bob")
    (folder := submit(tmp_path, "ann", watch=["!notes.txt"])).joinpath("notes.txt").touch()
    run = run_ladder(ladder := contest(tmp_path, sandbox=False))
    before = versions(run)
    assert os.system(f"cd {folder} && {change}") == 0
    for keywords in {}, {"matches": 4}, {"accept": "bob"}:
        with pytest.raises(InputError, match=f"(?s){said}.*--accept ann"):
            run_ladder(ladder, **keywords)
    assert versions(run) == before
    assert "Accepted the change to ann" in twentynine("run", ladder, "--accept", "ann").stderr
    accepted = versions(run)
    assert accepted.get("ann") != before["ann"] and versions(run_ladder(ladder)) == accepted


def test_a_change_is_turned_down_by_putting_the_files_back_or_by_disqualifying(tmp_path):
    submit(tmp_path, "bob")
    readme = submit(tmp_path, "ann", **STAMPED) / "README.md"
    run = run_ladder(ladder := contest(tmp_path, sandbox=False))
    before = versions(run)
    readme.touch()
    with pytest.raises(InputError, match="ann: README"):
        run_ladder(ladder, dry_run=True)
    readme.unlink()
    assert (versions(run_ladder(ladder)), builds_of(run, "ann")) == (before, 1)
    (readme.parent / "bot.yaml").write_text("[")
    run = run_ladder(contest(tmp_path, sandbox=False, disqualify={"ann": "late"}))
    assert versions(run).keys() == {"bob", "random"}


@pytest.mark.parametrize("first", ["accepted", "withdrawn", "accepted but unbuildable"])
def test_no_earlier_step_lets_a_later_change_through(tmp_path, first):
    submit(tmp_path, "bob")
    submit(tmp_path, "ann")
    run_ladder(ladder := contest(tmp_path, sandbox=False))
    folder = submit(tmp_path, "ann", build="false" if "unbuildable" in first else "true")
    if first == "withdrawn":
        folder.rename(tmp_path / "gone")
    run_ladder(ladder, accept_all=True)
    run_ladder(ladder)
    submit(tmp_path, "ann", version="3" if first == "withdrawn" else None)
    with pytest.raises(InputError, match="--accept ann"):
        run_ladder(ladder)


@BOTH_WAYS
def test_an_accepted_version_meets_deals_that_the_seed_does_not_give(tmp_path, sandbox):
    folder = submit(tmp_path, "ann")
    team = {"teams": [{"bots": ["random", "ann"]}], "sandbox": sandbox}
    run_ladder(ladder := contest(tmp_path, **team))
    shown = cards(ladder)
    (folder / "README.md").touch()
    run_ladder(ladder, out=tmp_path / "rehearsal")
    shown |= cards(tmp_path / "rehearsal")
    run_ladder(ladder, accept=["ann"])
    assert len(cards(ladder)) == 3 and shown.isdisjoint(cards(ladder))

    # The organiser's own limits need no acceptance, and bring no shown deal back.
    each = "- each: entries/*/bot.yaml"
    ladder.write_text(ladder.read_text().replace(each, f"{each}\n  limits: {{move_time: 9s}}"))
    before = versions(run_ladder(tmp_path / "ladder.yaml", matches=4))
    assert len(cards(ladder)) == 6 and shown.isdisjoint(cards(ladder))
    assert versions(run_ladder(ladder, matches=4)) == before


def test_late_and_mended_entrants_have_no_results_to_lose_and_just_play(tmp_path):
    submit(tmp_path, "ann")
    submit(tmp_path, "bob", build="false")
    run_ladder(ladder := contest(tmp_path, sandbox=False))
    submit(tmp_path, "bob")
    submit(tmp_path, "cy")
    assert versions(run_ladder(ladder)).keys() == {"ann", "bob", "cy", "random"}


def test_a_renamed_entry_waits_and_a_withdrawal_does_not(tmp_path):
    submit(tmp_path, "bob")
    folder = submit(tmp_path, "ann")
    before = versions(run := run_ladder(ladder := contest(tmp_path, sandbox=False)))
    renamed = folder.rename(folder.with_name("ann (1)"))
    with pytest.raises(InputError, match=r"(?s)ann \(1\): it is new, and ann left.*'ann \(1\)'"):
        run_ladder(ladder)
    assert versions(run) == before
    assert "Would accept" in twentynine("run", ladder, "--accept-all", "--dry-run").stderr
    assert versions(run_ladder(ladder, accept="ann (1)")).keys() == {"ann (1)", "bob", "random"}
    renamed.rename(tmp_path / "withdrawn")
    assert versions(run_ladder(ladder)).keys() == {"bob", "random"}


def test_a_merge_remembers_an_entrant_that_was_left_out(tmp_path):
    submit(tmp_path, "bob")
    folder = submit(tmp_path, "ann")
    run_ladder(contest(tmp_path, sandbox=False))
    run = run_ladder(contest(tmp_path, sandbox=False, disqualify={"ann": "late"}))
    merged = merge_runs(run, out=tmp_path / "merged")
    (folder / "README.md").touch()
    with pytest.raises(InputError, match="ann: README"):
        run_ladder(contest(tmp_path, sandbox=False), out=merged.folder)


def test_a_finished_contest_keeps_an_entrant_that_would_no_longer_start(tmp_path):
    submit(tmp_path, "bob")
    submit(tmp_path, "ann", f"open({str(needed := tmp_path / 'needed')!r})\n{PLAY}")
    needed.touch()
    before = versions(run_ladder(ladder := contest(tmp_path, sandbox=False)))
    needed.unlink()
    assert "ann" in before and versions(run_ladder(ladder)) == before


def test_shards_accept_only_in_their_merged_run_and_a_slip_in_a_name_is_refused(tmp_path):
    folder = submit(tmp_path, "ann")
    ladder = contest(tmp_path, sandbox=False)
    run_ladder(ladder, shard="1/1")
    (folder / "README.md").touch()
    with pytest.raises(InputError, match="merge the shards"):
        run_ladder(ladder, shard="1/1", accept="ann")
    with pytest.raises(InputError, match='did you mean "ann"'):
        run_ladder(ladder, accept="anne")
    run_ladder(ladder, accept="ann")
    run_ladder(ladder, out=tmp_path / "other")
    merge = twentynine("merge", ladder, tmp_path / "other", "--out", tmp_path / "both", status=2)
    assert "ann has other deals in each" in merge.stderr
