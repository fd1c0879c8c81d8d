"""Whose entry the baseline has, and where its paths lead."""

import pytest
import yaml

from support.repos import (
    BOT,
    RUINED,
    SOUND,
    commit,
    commit_later,
    gate,
    git,
    ladder,
    needs_git,
    noted_by_baseline,
    noting,
    project,
    write,
)
from twentynine.tournaments import InputError, NoVerdict, run_gate

pytestmark = needs_git

RUINOUS = {"options": {"bid": -1}}


def test_the_entry_is_the_revisions_but_for_limits_and_new_search_paths(repo):
    names = ("LEVEL", "NODE_PATH", "PYTHONPATH", "MODEL_PATH")
    notes = noting(f"*sys.argv, *map(os.environ.get, {names})")
    gone = {"name": "other", "command": "x", "dir": "../nowhere"}
    old = {"command": "$PYTHON -SB bot.py old", "dir": "a", "limits": {"startup_time": "1ms"}}
    entry = ladder(gone, **old, env={"LEVEL": "old", "NODE_PATH": "old"})
    commit(repo, {"a/bot.py": BOT, "a/strategy.py": notes, **entry})
    write(repo, ladder(env=dict.fromkeys(names, "new")))
    assert noted_by_baseline(repo) == "bot.py old old old new None"


def test_the_baseline_gets_a_watch_line_that_it_did_not_need_then(repo):
    reads = "exec(open('../' + 'common/net').read())"
    commit(repo, {"a/bot.py": BOT, "a/strategy.py": reads, "common/net": SOUND, **ladder(dir="a")})
    write(repo, {"common/net": RUINED, **ladder(dir="a", watch="../common")})
    assert gate(repo).verdict == "fail"


@pytest.mark.parametrize("weights", ["net", "net.bin"], ids=["tracked", "ignored"])
def test_leaving_a_file_out_is_a_change(repo, weights):
    reads = f"import os\n{RUINED}if os.path.exists('{weights}'): exec(open('{weights}').read())"
    commit_later(repo, {"strategy.py": reads, weights: SOUND})
    write(repo, ladder(watch=f"!{weights}"))
    assert gate(repo).verdict == "fail"


@pytest.mark.parametrize("old", [None, "bots: [builtin: greedy]"])
def test_a_script_with_no_entry_in_the_revision_gets_todays_unless_the_flag_insists(repo, old):
    commit(repo, {"ladder.yaml": old, "another-tools.yaml": "bots: 3"})
    write(repo, {"strategy.py": RUINED, **ladder()})
    assert gate(repo, allow_broken_baseline=True).verdict == "fail"
    with pytest.raises(InputError, match=r"main has no ladder\.yaml with mine in it"):
        gate(repo, baseline_config="ref", allow_broken_baseline=True)


def test_a_config_that_cannot_be_read_gives_no_verdict(repo):
    commit(repo, {"ladder.yaml": "bots: ["})
    write(repo, ladder())
    with pytest.raises(NoVerdict, match=r"in main can't be read.*--baseline-config today"):
        gate(repo, allow_broken_baseline=True)


@pytest.mark.parametrize(
    ("name", "config", "change"),
    [
        ("ace", "ladder.yaml", {}),
        ("mine", "arena.yaml", {"ladder.yaml": None}),
        ("ace", "arena.yaml", {"ladder.yaml": None}),
        ("ace", "arena.yaml", {}),
    ],
    ids=["the bot", "the config", "both", "a copy of both"],
)
def test_a_rename_does_not_hide_a_ruinous_option(repo, name, config, change):
    write(repo, {**change, config: ladder(name=name, **RUINOUS)["ladder.yaml"]})
    assert gate(repo, name, config=repo / config, allow_broken_baseline=True).verdict == "fail"


def test_a_second_entry_for_a_script_is_gated_against_the_first(repo):
    write(repo, ladder({"name": "ace", "command": "$PYTHON -SB bot.py", **RUINOUS}))
    assert gate(repo, "ace", allow_broken_baseline=True).verdict == "fail"


def test_a_renamed_script_is_gated_against_the_old_one_unless_the_bot_is_renamed_too(repo):
    git(repo, "mv", "bot.py", "main.py")
    write(repo, {"strategy.py": RUINED, **ladder(command="$PYTHON -SB main.py")})
    assert gate(repo, allow_broken_baseline=True).verdict == "fail"
    write(repo, ladder(name="ace", command="$PYTHON -SB main.py"))
    with pytest.raises(NoVerdict, match="which entry in main is ace's, since mine has gone"):
        gate(repo, "ace", allow_broken_baseline=True)


@pytest.mark.parametrize("config", ["stays", "moves"])
def test_a_moved_folder_is_gated_against_the_old_one_with_its_ignored_weights(tmp_path, config):
    files = project() | {"strategy.py": "open('net.bin')\n" + SOUND, "net.bin": ""}
    files = {f"a/{name}": text for name, text in files.items()}
    if config == "stays":
        files |= {"a/ladder.yaml": None, **ladder(dir="a")}
        write(tmp_path, {"a/ladder.yaml": ""})
    commit_later(tmp_path, {".gitignore": "*.bin", **files})
    git(tmp_path, "mv", "a", "b")
    write(tmp_path, {"b/strategy.py": RUINED, **(ladder(dir="b") if config == "stays" else {})})
    folder = tmp_path if config == "stays" else tmp_path / "b"
    assert gate(folder, allow_broken_baseline=True).verdict == "fail"


def test_a_moved_folder_without_a_config_is_not_taken_for_a_new_bot(tmp_path, monkeypatch):
    commit(tmp_path, {"a/bot.py": BOT, "a/strategy.py": SOUND})
    git(tmp_path, "mv", "a", "b")
    monkeypatch.chdir(tmp_path / "b")
    with pytest.raises(NoVerdict, match=r"may only have been moved, since a/bot\.py"):
        run_gate("python3 bot.py", baseline_ref="main", allow_broken_baseline=True)


def test_a_house_bot_that_had_the_name_is_the_baseline(repo):
    commit(repo, {"ladder.yaml": "bots: [{name: mine, builtin: greedy}]"})
    write(repo, {"strategy.py": RUINED, **ladder()})
    assert gate(repo).verdict == "fail"


@pytest.mark.parametrize("partner", ["greedy", "random"])
@pytest.mark.slow
def test_a_team_has_the_revisions_partner(repo, partner):
    def with_team(partner):
        config = yaml.safe_load(ladder({"builtin": partner})["ladder.yaml"])
        teams = [{"name": "both", "bots": ["mine", partner]}]
        return {"ladder.yaml": yaml.safe_dump(config | {"teams": teams})}

    commit(repo, with_team("greedy"))
    write(repo, {"strategy.py": RUINED, **with_team(partner)})
    suffix = f"@{git(repo, 'rev-parse', 'main')[:7]}"
    old = {f"mine{suffix}", "greedy" if partner == "greedy" else f"greedy{suffix}"}
    assert {bot.name for bot in gate(repo, "both", max_pairs=1).bots()} == {"mine", partner, *old}


@pytest.mark.parametrize("way", ["command", "env", "link"])
def test_an_absolute_path_into_the_repository_leads_to_the_revisions_file(repo, way):
    path = {"command": "sys.argv[1][6:]", "env": "os.environ['NET']", "link": "'link'"}[way]
    entry = {"dir": str(repo)}
    if way == "command":
        entry["command"] = ["$PYTHON", "-SB", "bot.py", f"--net={repo}/net"]
    elif way == "env":
        entry["env"] = {"NET": f"{repo}/net"}
    else:
        (repo / "link").symlink_to(repo / "net")
    commit(repo, {"net": "old", "strategy.py": noting(f"open({path}).read()"), **ladder(**entry)})
    write(repo, {"net": "new"})
    assert noted_by_baseline(repo) == "old"


@pytest.mark.parametrize("program", ["../bin/bot", "{outside}/bin/bot"])
def test_a_product_outside_the_repository_gets_a_place_of_its_own(repo, program):
    program = program.format(outside=repo.parent)
    write(repo.parent, {"bin/bot": "the author's"})
    build = f"mkdir -p {program[:-4]} && grep -hv 'from strategy' strategy.py bot.py > {program}"
    commit(repo, ladder(command=["$PYTHON", "-SB", program], build=build))
    write(repo, {"strategy.py": RUINED})
    assert gate(repo).verdict == "fail"
    assert (repo.parent / "bin/bot").read_text() == "the author's"


def test_so_does_a_target_folder_that_cargo_shares_between_projects(repo, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(target := repo.parent / "target"))
    build = 'mkdir -p "$CARGO_TARGET_DIR" && cp *.py "$CARGO_TARGET_DIR"'
    commit(repo, ladder(command=f"$PYTHON -SB {target}/bot.py", build=build))
    write(repo, {"strategy.py": RUINED})
    assert gate(repo).verdict == "fail"
    assert not target.exists()
