"""What each release stored, and what was written against it, works in this one."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from functools import cache, partial

import pytest
from msgspec import to_builtins

from support.bots import FOLDER, own
from support.command import records, standings, twentynine, untimed, write_ladder
from support.released import LATEST, RELEASES, ROOT, install_released, is_in_history
from support.report_runs import page_of
from support.sandbox import needs_bubblewrap
from support.submissions import STAMPED, contest, submit
from support.toolchains import offline_environment
from support.tunable import BIDDER
from twentynine.bots.starters.scaffold import STARTERS
from twentynine.results.stats.tuning import stored_tuning
from twentynine.results.store.reader import Store

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released")]

FLAKY = """
import good
for request in good.requests():
    if request["seed"] % 41 == 0:
        raise SystemExit(1)
    good.answer(request, info={"seed": request["seed"]})
"""


GOOD = (FOLDER / "good.py").read_text()
WRITES = "import atexit; atexit.register(lambda: open('{}', 'a').write('played'))\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    @cache
    def programs_of(release):
        if not is_in_history(release):
            pytest.skip(f"needs {release} in git's history")
        return install_released(release, tmp_path_factory.mktemp("released"))

    return programs_of


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def old(installed, release):
    return partial(run_released, installed(release))


@pytest.fixture
def latest(installed):
    return partial(run_released, installed(LATEST))


def run_released(programs, *words, cwd=None):
    argv = [programs / "twentynine", *map(str, words)]
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def let_the_second_pass():
    """A store has the time at which a version entered only to the second."""
    time.sleep(1.05 - time.time() % 1)


def retired(ladder):
    """Run a stored ladder, and return the entrants that lose their results. It plays only those."""
    before, stored = standings(ladder), records(ladder, "--history")
    said = twentynine("run", ladder, "--accept-all").stderr
    now = standings(ladder)
    names = {name for name in before if now[name]["version"] != before[name]["version"]}
    assert ("Nothing is left to play" in said) == (not names), said
    assert records(ladder, "--history")[: len(stored)] == stored
    return names


def has_all_of(new, old):
    """Whether this JSON is the old, with at most some keys added."""
    if isinstance(old, dict):
        return all(key in new and has_all_of(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


def unpadded(text):
    """The releases' replays gave a Bengali vowel sign no column, and wcwidth gives it one."""
    return re.sub("রহিম +", "রহিম ", text)


def plays(run):
    """The records, less their times, their faults' evidence and the names of versions."""
    return [
        match | {"versions": None, "faults": [f | {"evidence": None} for f in match["faults"]]}
        for match in untimed(run, "--bot-output")
    ]


def test_its_ladder_reads_the_same_resumes_and_plays_the_same(old, release, tmp_path):
    bots = [own(tmp_path, "রহিম", FLAKY, watch=["**/*.py"]), own(tmp_path, "b", FLAKY), "greedy"]
    teams = [{"name": "mixed", "bots": ["b", "greedy"]}]
    rules = {"preset": "advanced", "max_deals": 5}
    ladder = write_ladder(tmp_path, bots, teams=teams, rules=rules, on_fault="substitute")
    old("run", ladder)
    exported = twentynine("export", ladder, "--bot-output").stdout
    assert exported == old("export", ladder)
    for words in (
        ("standings",),
        ("matches", "--reports"),
        *(("replay", match) for match in (1, 6, 12)),
        *(("replay", 3, "--seat", seat, "--lines") for seat in range(4)),
    ):
        words = (words[0], ladder, *words[1:])
        assert unpadded(twentynine(*words).stdout) == unpadded(old(*words)), words
    for command in "standings", "matches":
        words = command, ladder, "--format", "json"
        assert has_all_of(json.loads(twentynine(*words).stdout), json.loads(old(*words)))
    before = list(map(json.loads, old("export", ladder, "--views").splitlines()))
    assert has_all_of(records(ladder, "--views", "--bot-output"), before)
    twentynine("run", ladder, "--out", tmp_path / "new")
    assert plays(tmp_path / "new") == plays(ladder)
    # The first release stored no hashes of files, so only its house bot is known again.
    assert retired(ladder) == (set() if release == LATEST else {"রহিম", "b", "mixed"})
    assert retired(ladder) == set()
    assert any(record["faults"] for record in untimed(ladder))


@needs_bubblewrap
def test_the_results_of_submissions_stand_though_they_are_unpacked_again(latest, tmp_path):
    def unpack():
        submit(tmp_path, "stamped", **STAMPED)
        (submit(tmp_path, "linked") / "main.py").symlink_to("bot.py")
        (submit(tmp_path, "changed") / ".weights").write_text("1")

    unpack()
    latest("run", ladder := contest(tmp_path, []))
    before = standings(ladder)
    let_the_second_pass()
    unpack()
    untouched = shutil.copytree(tmp_path / "runs/ladder", tmp_path / "untouched")
    for _ in range(2):
        assert "Nothing is left to play" in twentynine("run", ladder, "--out", untouched).stderr
    assert standings(untouched) == before
    (tmp_path / "entries/changed/.weights").write_text("2")
    assert retired(ladder) == {"changed"}


def test_submissions_that_it_built_in_place_keep_their_results(latest, tmp_path):
    submit(tmp_path, "stamped", build='echo "AT = $(date +%s%N)" > stamp.py')
    submit(tmp_path, "tidy", command="$PYTHON -S build/bot.py", build="install -Dt build *.py")
    (submit(tmp_path, "changed") / "weights.bin").write_text("1")
    latest("run", ladder := contest(tmp_path, [], sandbox=False))
    (tmp_path / "entries/changed/weights.bin").write_text("2")
    assert retired(ladder) == {"changed"}


def test_its_gate_resumes_to_the_same_verdict(old, release, tmp_path):
    (tmp_path / "bot.py").write_text((FOLDER / "good.py").read_text())
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "A bot"]:
        subprocess.run([*git, *words], check=True)
    (tmp_path / "bot.py").write_text((FOLDER / "good.py").read_text() + "# edited\n")
    gate = ("gate", "python3 -S bot.py", "--baseline-ref", "HEAD", "--elo0", -200, "--seed", 1)
    gate += ("--move-time", "20s", "--out", "runs/gate", "--format", "json")
    verdict = json.loads(old(*gate, cwd=tmp_path))
    reworded = "a stale build or an editable install", "a program outside their copies"
    verdict["notes"] = [note.replace(*reworded) for note in verdict["notes"]]
    stored = old("export", "runs/gate", "--history", cwd=tmp_path)
    assert has_all_of(json.loads(twentynine(*gate, cwd=tmp_path).stdout), verdict)
    now = twentynine("export", "runs/gate", "--history", "--bot-output", cwd=tmp_path).stdout
    assert now == stored if release == LATEST else now.startswith(stored)


def test_the_latest_releases_tuning_opens_and_is_not_called_a_gain_over_today(latest, tmp_path):
    bots = [own(tmp_path, "mine", BIDDER, options={"fixed": 1}), own(tmp_path, "flaky", FLAKY)]
    write_ladder(tmp_path, bots, rules={"max_deals": 2})
    words = shlex.split(
        "tune mine --config ladder.yaml --param most=16:26 --against flaky --out run --pairs 8 "
        "--confirm 8 --seed 1 --move-time 20s --format json"
    )
    old = json.loads(latest(*words, cwd=tmp_path))
    with Store.open(tmp_path / "run") as store:
        found = stored_tuning(store, "run")
    assert (found.finished, found.tuned, found.over) == (True, old["options"], "start")
    assert found.options == {"fixed": 1, **old["options"]}
    assert to_builtins(found.parameters[0].path) == [*map(tuple, old["parameters"][0]["path"])]
    assert [(each.stage, each.bot) for each in found.left_out] == [("confirmation", "flaky")]
    page = page_of(tmp_path / "run")
    assert "measured this over the start" in page and "options:\n" not in page
    again = json.loads(twentynine(*words, cwd=tmp_path).stdout)
    assert (again["finished"], again["over"], again["baseline"]) == (True, "today", {"fixed": 1})


def test_the_latest_releases_shards_merge_unless_their_models_differ(latest, tmp_path):
    for folder, number, model in ("a", 1, "1"), ("b", 2, "1"), ("c", 2, "2"):
        (home := tmp_path / folder).mkdir()
        (home / "bot.py").write_text(GOOD)
        (home / "net.bin").write_text(model)
        bot = {"name": "mine", "command": f"$PYTHON -S {home}/bot.py", "build": "date +%N > made"}
        ladder = write_ladder(home, [bot, "random"], matches=4, rules={"max_deals": 1})
        latest("run", ladder, "--shard", f"{number}/2", "--out", tmp_path / f"shard-{folder}")
    merge = partial(twentynine, "merge", "--out", "all", "shard-a", cwd=tmp_path)
    assert "differ in net.bin\n" in merge("shard-c", status=2).stderr
    assert "4 matches" in merge("shard-b").stdout


def workshop(root):
    """The entries of bots of many kinds, each in a folder that is named after it."""
    entries = []

    def bot(name, files, code="", **entry):
        files = {"bot.py": f"{code}\n{GOOD}", **files}
        for path, text in files.items():
            (root / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / name / path).write_text(text)
        entries.append({"name": name, "dir": name, "command": "$PYTHON -S bot.py", **entry})
        return root / name

    bot("script", {"helper.py": "", "README.md": "", "book.dat": "1"}, "import helper")
    bot("logs", {"logs/old.txt": ""}, WRITES.format("bot.log") + WRITES.format("logs/today.txt"))
    bot("learns", {}, WRITES.format("memory.dat"))
    bot("watches", {"../common/a.dat": "1", "b.dat": "1"}, watch=["*.py", "../common"])
    bot("node", {"node_modules/left/index.js": "1", "node_modules/right/index.js": "1"})
    library = {"../library/cards/__init__.py": "", "../library/cards/rank.py": ""}
    bot("imports", library, "import cards.rank", env={"PYTHONPATH": str(root / "library")})
    own, far = {"net": str(root / "absolute/net.bin")}, str(root / "far/net.bin")
    files, command = {"net.bin": "1", "../far/net.bin": "1"}, f"$PYTHON -S {root}/absolute/bot.py"
    bot("absolute", files, command=f"{command} {far}", options=own)
    folder = bot("linked", {"../models/a.bin": "1", "../models/b.bin": "2", "c.bin": "3"})
    (folder / "net.bin").symlink_to("../models/a.bin")
    (folder / "book.bin").symlink_to("c.bin")
    for folder in bot("large", {"model/about.txt": ""}) / "model", root / "older-model":
        folder.mkdir(exist_ok=True)
        (folder / "about.txt").write_text("")
        with (folder / "net.bin").open("w") as file:
            file.write(folder.name)
            file.truncate(129 * 2**20)
    folder = bot("venv", {}, "import cards", command=".venv/bin/python bot.py")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    for name in "cards.py", "optional.py":
        (next(folder.glob(".venv/lib/*/site-packages")) / name).touch()
    bot("installs", {}, build="rm -rf node_modules; mkdir node_modules; cp bot.py node_modules")
    makefile = "bot: instant.o\n\tcc -o $@ $^\nCFLAGS = -MMD\n"
    files = {"instant.c": (ROOT / "tests/benchmarks/instant.c").read_text(), "Makefile": makefile}
    bot("compiled", files, command="./bot", build="make")
    return entries


@pytest.mark.skipif(not all(map(shutil.which, ["cc", "make"])), reason="needs cc and make")
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "script": "echo 2 > book.dat",
            "learns": "echo 2 > memory.dat",
            "watches": "echo 2 > b.dat",
            "node": "echo 2 > node_modules/left/index.js",
            "imports": "echo '#' > ../library/cards/rank.py",
            "absolute": "echo 2 > ../far/net.bin",
            "linked": "ln -sf ../models/b.bin net.bin",
            "large": "mv model ../newer-model && mv ../older-model model",
            "venv": "echo '#' | tee .venv/lib/*/site-packages/cards.py",
            "compiled": "echo >> instant.c",
        },
        {
            "script": "rm book.dat",
            "watches": "echo 2 > ../common/b.dat",
            "node": "rm -r node_modules",
            "linked": "echo 2 > ../models/a.bin",
            "large": "rm model/net.bin",
            "venv": "rm .venv/lib/*/site-packages/optional.py",
        },
    ],
    ids=["untouched", "edited", "removed"],
)
def test_of_the_latest_releases_bots_only_those_that_changed_play_again(latest, tmp_path, changes):
    bots = [*workshop(tmp_path), "greedy", {"name": "rival", "builtin": "random"}]
    teams = [{"name": "mixed", "bots": ["logs", "greedy"]}]
    settings = {"format": "gauntlet", "challenger": "rival", "rules": {"max_deals": 1}}
    ladder = write_ladder(tmp_path, bots, teams=teams, matches=4, **settings)
    for matches in 2, 4:  # the second run builds and writes after the versions have entered
        latest("run", ladder, "--matches", matches)
        let_the_second_pass()
    for name, line in changes.items():
        subprocess.run(line, shell=True, cwd=tmp_path / name, check=True)
    assert retired(ladder) == set(changes)


@pytest.mark.parametrize("lang", STARTERS)
def test_the_latest_releases_starter_keeps_its_results(latest, tmp_path, monkeypatch, lang):
    for name, value in offline_environment(lang, tmp_path / "tools").items():
        monkeypatch.setenv(name, value)
    latest("new", tmp_path / "mine", "--lang", lang)
    words = ("run", next(tmp_path.glob("mine/*.yaml")), "--matches", 2, "--move-time", "20s")
    latest(*words)
    assert "Nothing is left to play" in twentynine(*words).stderr


def test_every_command_flag_and_kit_name_remains(old, installed, release):
    commands = re.findall(r"(?m)^  ([a-z]+) ", old("--help"))
    assert len(commands) >= 16
    for command in commands:
        flags = set(re.findall(r"--[a-z][\w-]+", old(command, "--help")))
        flags.discard("--allow-other-files")
        assert flags <= set(re.findall(r"--[a-z][\w-]+", twentynine(command, "--help").stdout))
    code = "from twentynine.bots import *; print(*dir(), *dir(Turn), *dir(Bot), *dir(View))"
    was, now = (
        set(subprocess.check_output([python, "-P", "-c", code], text=True).split())
        for python in (installed(release) / "python", sys.executable)
    )
    assert {name for name in was - now if not name.startswith("_")} == set()
