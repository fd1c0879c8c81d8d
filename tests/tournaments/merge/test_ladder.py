"""Sharded ladders, held to the unbroken ladder, and what `merge` refuses."""

import shutil
from pathlib import Path

import pytest
import yaml

from support.bots import tiny
from support.command import twentynine
from support.library import plays
from support.repos import BOT, RUINED, SOUND, contents, write
from support.shards import SHORT, figures, ladder_shards
from twentynine.results import open_run
from twentynine.results.report.privacy import Censor
from twentynine.results.store.reader import Store
from twentynine.tournaments import InputError, Progress, merge_runs, run_gate, run_ladder

pytestmark = pytest.mark.xdist_group("merged-ladders")

LADDER = {
    "bots": [tiny("illegal"), tiny("good"), tiny("good", name="twin")],
    "matches": 4,
    "on_fault": "substitute",
}
DUEL = {"bots": LADDER["bots"][1:], "matches": 4}


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return ladder_shards(tmp_path_factory.mktemp("shards"), LADDER, **SHORT)


@pytest.fixture(scope="module")
def whole():
    return run_ladder(LADDER, **SHORT)


def played(config, **keywords):
    """How many matches a ladder has left to play."""
    events = []
    run = run_ladder(config, progress=events.append, **SHORT | keywords)
    assert not [warning for warning in run.warnings if not warning.startswith("illegal")]
    return [each for each in events if isinstance(each, Progress)][-1].played


@pytest.mark.slow
def test_merged_shards_have_the_unbroken_ladders_standings_and_records(shards, whole):
    assert [[m.pair for m in shard.matches()[::2]] for shard in shards] == [[1, 4], [2, 5], [3, 6]]
    before = contents(shards[0].folder.parent)
    merged = merge_runs([shards[2], shards[0], shards[1], shards[0]])
    assert figures(merged) == figures(whole) and plays(merged) == plays(whole)
    assert not merged.warnings and contents(shards[0].folder.parent) == before


@pytest.mark.slow
def test_a_folder_of_shards_stands_for_them_all(shards, whole):
    assert plays(merge_runs(shards[0].folder.parent)) == plays(whole)


@pytest.mark.slow
def test_a_pair_that_two_runs_hold_counts_once_in_the_statistics(shards, whole):
    assert merge_runs(whole).bots() == whole.bots()
    assert figures(merge_runs(shards[:2], whole)) == figures(whole)


@pytest.mark.slow
def test_it_names_the_missing_shards_and_run_plays_their_pairs(shards, whole, tmp_path):
    merged = merge_runs(shards[1], out=tmp_path)
    assert merged.warnings == ["shards 1/3 and 3/3 are missing"]
    with Store.open(tmp_path) as store:
        assert store.versions("good")[0].signature
    assert played(LADDER, out=tmp_path) == 8
    assert plays(merged) == plays(whole)


@pytest.mark.slow
def test_a_shard_with_a_past_gives_its_current_pairs_under_the_right_numbers(tmp_path):
    older = {"bots": [tiny("good", options={"a": 1}), DUEL["bots"][1]], "matches": 2}
    run_ladder(older, shard="1/2", out=tmp_path / "shard-1", **SHORT)
    merged = merge_runs(ladder_shards(tmp_path, DUEL, count=2, **SHORT), out=tmp_path / "all")
    assert plays(merged) == plays(run_ladder(DUEL, **SHORT))
    assert played(DUEL, shard="1/2", out=tmp_path / "shard-1") == 0
    assert played(DUEL, out=tmp_path / "all") == 0


@pytest.mark.slow
def test_a_missing_shard_can_be_split_again(shards, whole):
    halves = [run_ladder(LADDER, shard=f"{number}/6", **SHORT) for number in (3, 6)]
    assert merge_runs(shards[:2], halves[0]).warnings == ["shard 6/6 is missing"]
    assert plays(merge_runs(shards[:2], halves)) == plays(whole)


@pytest.mark.slow
def test_out_is_never_an_input_and_other_results_there_are_kept(shards, whole, tmp_path):
    (tmp_path / "link").symlink_to(shards[0].folder)
    with pytest.raises(InputError, match="one of the runs"):
        merge_runs(shards, out=tmp_path / "link", fresh=True)
    out = shutil.copytree(whole.folder, tmp_path / "out")
    with pytest.raises(InputError, match="holds other results"):
        merge_runs(shards, out=out)
    merge_runs(shards[:2], out=out, fresh=True)
    assert len(merge_runs(shards, out=out).matches()) == 12
    with pytest.raises(InputError, match="holds other results"):
        merge_runs(shards[:2], out=out)
    assert sorted(len(open_run(each).matches()) for each in out.glob("earlier/*")) == [8, 12]


def test_a_store_of_format_1_is_merged_and_left_as_it_was(tmp_path):
    old = shutil.copytree(Path(__file__).parents[2] / "data/store-format-1", tmp_path / "old")
    before = contents(old)
    merged = merge_runs(old, shutil.copytree(old, tmp_path / "copy"))
    assert merged.standings() and figures(merged) == figures(open_run(old))
    assert merged.bots() == open_run(old).bots() and contents(old) == before


@pytest.mark.parametrize(
    "shard", ["0/3", "4/3", "1/0", "2", "1/2/3", "-1/3", "a/b", "", "1/1001", 2, (1.5, 3)]
)
def test_a_bad_shard_is_refused(shard):
    with pytest.raises(InputError, match=r"--shard can't be .* it takes I/N"):
        run_ladder(DUEL, shard=shard, seed=1)


@pytest.mark.parametrize("format", [{"stages": [{"name": "league"}]}, {"format": "knockout"}])
def test_a_contest_in_stages_has_no_shards(format):
    with pytest.raises(InputError, match="--shard doesn't go with `stages`"):
        run_ladder(DUEL | format, shard="1/2", seed=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "pairings"),
    [({"opponents": 2}, 4), ({"format": "gauntlet", "challenger": ["d", "b"]}, 5)],
    ids=["drawn opponents", "gauntlet"],
)
def test_the_pairings_are_those_of_the_unbroken_ladder(tmp_path, format, pairings):
    config = {"bots": [tiny("good", name=name) for name in "cadb"], "matches": 2} | format
    shards = [run_ladder(config, shard=(number, 2), **SHORT) for number in (1, 2)]
    assert merge_runs(shards[0]).warnings == ["shard 2/2 is missing"]
    merged = merge_runs(shards, out=tmp_path)
    assert plays(merged) == plays(run_ladder(config, **SHORT)) and not merged.warnings
    assert len(merged.matches()) == 2 * pairings
    assert played(config, out=tmp_path) == 0


@pytest.mark.slow
def test_who_is_left_out_is_kept_and_must_agree(tmp_path):
    config = {"bots": [*DUEL["bots"], tiny("good", name="late")], "matches": 2}
    without = config | {"disqualify": {"late": "sent after the deadline"}}
    shards = ladder_shards(tmp_path, without, count=2, **SHORT)
    assert "sent after the deadline" in merge_runs(shards).table("json")
    with pytest.raises(InputError, match=r"shard-1 left late out: .*sent after the deadline"):
        merge_runs(shards[0], run_ladder(config, shard="2/2", **SHORT))


def test_a_shard_needs_a_seed():
    with pytest.raises(InputError, match="--shard needs a seed"):
        run_ladder(DUEL, shard="1/2")
    with pytest.raises(InputError, match="--shard needs a seed"):
        run_gate("greedy", "random", shard="1/2")


@pytest.mark.slow
def test_shards_of_other_plans_are_refused_with_each_difference(shards, tmp_path):
    def refusal(first, other):
        with pytest.raises(InputError, match="not shards of one plan") as error:
            merge_runs(first, other, out=tmp_path / "out")
        assert not (tmp_path / "out").exists()
        return str(error.value)

    keywords = SHORT | {"shard": "2/3", "max_time": "1ms"}
    text = refusal(shards[0], run_ladder(DUEL, **keywords | {"seed": 3, "matches": 6}))
    assert 'the seed is "29" in the first, and "3" in the second' in text
    assert "on_fault is substitute in the first, and forfeit in the second" in text
    assert "matches is 4 in the first, and 6 in the second" in text
    bots = [tiny("good", options={"token": "s3cret-value"}), DUEL["bots"][1]]
    text = refusal(shards[0], run_ladder(LADDER | {"bots": bots}, **keywords))
    assert "only the first has illegal" in text
    assert "differ in the option token" in text and "s3cret" not in text
    gate = run_gate("good", "twin", config=DUEL, **keywords)
    assert "the first is a ladder, and the second a gate" in refusal(shards[0], gate)
    keywords |= {"shard": "3/3", "elo0": -5, "scoring": "duplicate"}
    text = refusal(gate, run_gate("good", "twin", config=DUEL, **keywords))
    assert "--elo0 is -20 in the first, and -5 in the second" in text
    assert "--scoring is matches in the first, and duplicate in the second" in text


def laptop(folder, number, files=None, **entry):
    """Play a shard in a project of its own, whose config names a file by its absolute path."""
    command = ["$PYTHON", "-SB", str(folder / "bot.py")]
    bots = [{"name": "mine", "command": command, **entry}, tiny("good")]
    config = yaml.safe_dump({"bots": bots, "matches": 4})
    own = {"bot.py": BOT, "strategy.py": SOUND, "book.dat": "1", "ladder.yaml": config}
    write(folder, own | (files or {}))
    return run_ladder(folder / "ladder.yaml", shard=(number, 2), **SHORT)


@pytest.mark.slow
def test_a_bot_is_known_by_its_contents_wherever_it_lies(tmp_path):
    first = laptop(tmp_path / "a", 1, {"TODO.md": "a"})
    merged = merge_runs(first, laptop(tmp_path / "b/deeper", 2), out=tmp_path / "all")
    assert len(merged.matches()) == 4 and not merged.warnings
    assert played(tmp_path / "b/deeper/ladder.yaml", out=merged.folder) == 0
    for name, text in ("strategy.py", RUINED), ("book.dat", "2"), ("stray.txt", "3"):
        with pytest.raises(InputError, match=f"mine is at version .* differ in {name}"):
            merge_runs(first, laptop(tmp_path / name[:4], 2, {name: text}))


@pytest.mark.slow
@pytest.mark.parametrize("entry", [{"build": "true"}, {"watch": ["*.py"]}])
def test_shards_with_different_models_are_refused_whatever_the_entry(tmp_path, entry):
    shards = [laptop(tmp_path / f"{n}", n, {"net.bin": f"{n}"}, **entry) for n in (1, 2)]
    with pytest.raises(InputError, match=r"differ in net\.bin\n"):
        merge_runs(shards)


@pytest.mark.slow
def test_shards_that_leave_a_file_out_merge_with_no_more_play(tmp_path):
    files = [{"notes.txt": "mine"}, {}]
    shards = [laptop(tmp_path / f"{n}", n, files[n - 1]) for n in (1, 2)]
    before = shards[0].standings()
    shards[0] = laptop(tmp_path / "1", 1, watch=["!notes.txt"])
    assert shards[0].standings() == before
    assert len(merge_runs(shards).matches()) == 4


@pytest.mark.slow
def test_shards_whose_bots_answer_differently_are_refused(tmp_path, monkeypatch):
    code = "import os\ndef choose(message, _):\n    return message['legal'][int(os.getenv('NTH'))]"
    shards = []
    for number in 1, 2:
        monkeypatch.setenv("NTH", str(1 - number))
        shards.append(laptop(tmp_path / f"{number}", number, {"strategy.py": code}))
    with pytest.raises(InputError, match="differ in its answers to a fixed probe"):
        merge_runs(shards)


@pytest.mark.slow
def test_the_merged_report_shows_no_shards_folders_or_secrets(tmp_path):
    crashes = "import os\ndef choose(message, options):\n    raise ValueError(os.environ['KEY'])\n"
    entry = {"env": {"KEY": "s3cret-value"}}
    shards = [laptop(tmp_path / f"home{n}", n, {"strategy.py": crashes}, **entry) for n in (1, 2)]
    done = twentynine("merge", *(shard.folder for shard in shards), "--out", tmp_path / "all")
    assert "ladder: 4 matches" in done.stdout
    assert b"s3cret" not in b"".join(contents(tmp_path / "all").values())
    with Store.open(tmp_path / "all") as store:
        stderr = store.record(3).faults[0].evidence.stderr
        assert "home2" in stderr and "home2" not in Censor(store, bot_output=True)(stderr)
