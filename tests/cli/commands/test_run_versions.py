import os
import signal

import pytest
import yaml

from support.bots import eventually
from support.command import records, start, twentynine, write_ladder
from support.toolchains import offline_environment
from twentynine.bots.starters.scaffold import STARTERS

BOT = """\
import json, sys
import strategy

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        print(line, file=open("seen.log", "a"))
        action = request.get("legal", [None])[strategy.PICK]
        print(json.dumps({"id": request["id"], "action": action}), flush=True)
"""


@pytest.mark.slow
def test_standings_say_when_a_bot_has_changed_and_replay_when_a_match_is_retired(tmp_path):
    (tmp_path / "a.py").write_text(BOT)
    (tmp_path / "strategy.py").write_text("PICK = 0")
    bot = {"name": "a", "command": "$PYTHON -B a.py"}
    ladder = write_ladder(tmp_path, ["random", bot], rules={"max_deals": 2})
    with open(tmp_path / "printed.txt", "w") as printed:
        assert start("run", ladder, stdout=printed, stderr=printed).wait() == 0
    (tmp_path / "README.md").write_text("A bot")
    assert twentynine("standings", ladder).stderr == twentynine("replay", ladder, 1).stderr == ""

    (tmp_path / "net.dat").write_text("1")
    said = twentynine("standings", ladder).stderr
    assert "a has changed since these results: net.dat" in said
    (tmp_path / "net.dat").unlink()
    (tmp_path / "strategy.py").write_text("PICK = -1")
    write_ladder(tmp_path, ["random", {**bot, "options": {"x": 1}}], rules={"max_deals": 2})
    said = twentynine("standings", ladder, "--format", "json").stderr
    assert "a has changed since these results: its settings and strategy.py" in said
    assert said in twentynine("report", ladder).stderr

    assert "What changed: its settings and strategy.py" in twentynine("run", ladder).stderr
    assert twentynine("standings", ladder).stderr == twentynine("replay", ladder, 3).stderr == ""
    assert "a retired version of a" in twentynine("replay", ladder, 1).stderr


def script_ladder(folder):
    (folder / "a.py").write_text(BOT)
    (folder / "strategy.py").write_text("import random\nPICK = 0")
    bot = {"name": "a", "command": "$PYTHON a.py"}
    return write_ladder(folder, ["random", bot], rules={"max_deals": 2}, workers=1)


def print_to(file, *args):
    with open(file, "w") as printed:
        process = start(*args, cwd=file.parent, stdout=printed)
        said = process.communicate()[1]
    assert process.returncode == 0, said
    return said


@pytest.mark.slow
def test_exporting_and_publishing_into_the_folder_replay_nothing(tmp_path):
    ladder = script_ladder(tmp_path)
    print_to(tmp_path / "today.txt", "run", ladder)
    for command in "standings", "matches":
        for format, ending in {
            "table": "txt",
            "markdown": "md",
            "csv": "csv",
            "json": "json",
        }.items():
            print_to(tmp_path / f"{command}.{ending}", command, ladder, "--format", format)
    print_to(tmp_path / "games.json", "export", ladder)
    for words in [
        ("export", ladder, "--out", "games.jsonl"),
        ("export", ladder, "--views", "--out", "views.parquet"),
        ("report", ladder, "--out", "site/", "--per-entrant", "entrants"),
        ("check", "a", "--config", ladder, "--junit", "check.xml"),
    ]:
        twentynine(*words, cwd=tmp_path)
    with start("report", ladder, "--out", "site/", "--watch", cwd=tmp_path) as watching:
        eventually((tmp_path / "site/index.html.latest.js").exists)
        watching.send_signal(signal.SIGINT)
    said = print_to(tmp_path / "anything", "run", ladder)
    assert "Nothing is left" in said and "changed" not in said


@pytest.mark.slow
@pytest.mark.parametrize("lang", STARTERS)
def test_ordinary_work_on_a_starter_replays_nothing_and_errors_name_its_file(tmp_path, lang):
    folder, env = tmp_path / "mine", offline_environment(lang, tmp_path / "tools")

    def do(*words, status=0):
        done = twentynine(*words, cwd=folder, env=env, status=status)
        return done.stdout + done.stderr

    twentynine("new", folder, "--lang", lang)
    entry = yaml.safe_load((folder / "ladder.yaml").read_text())["bots"][0]
    ladder = write_ladder(folder, [entry, "random"], rules={"max_deals": 1}, workers=1)
    before = set(folder.rglob("*"))
    do("run", ladder)
    assert {path.relative_to(folder).parts[0] for path in set(folder.rglob("*")) - before} == {
        "runs"
    }

    source = folder / STARTERS[lang].files[0]
    sound = source.read_text()
    source.write_text(f"{sound}\n)(")
    for said in do("run", ladder, status=None), do("check", "mine", "--config", ladder, status=1):
        assert source.name in said and "private copy" in said
        assert os.environ["XDG_CACHE_HOME"] not in said
    log = (folder / "runs/ladder/logs/mine.log").read_text()
    assert source.name in log and os.environ["XDG_CACHE_HOME"] not in log
    source.write_text(sound)

    (folder / "README.md").write_text("My bot")
    do("report", ladder, "--out", "public/", "--per-entrant", "entrants")
    do("export", ladder, "--out", "data/games.jsonl")
    (folder / "second.py").write_text(
        BOT.replace("import strategy", "").replace("strategy.PICK", "0")
    )
    second = {"name": "second", "command": "$PYTHON second.py"}
    write_ladder(folder, [entry, "random", second], rules={"max_deals": 1}, workers=1)
    assert "changed" not in do("run", ladder)
    assert len(records(ladder, "--history")) == 6


@pytest.mark.slow
def test_a_name_with_an_accent_plays_in_an_ascii_locale(tmp_path):
    ladder = script_ladder(tmp_path)
    (tmp_path / "café.dat").touch()
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    twentynine("run", ladder, env=os.environ | ascii)
    assert "Nothing is left" in twentynine("run", ladder).stderr
