"""A bot is built and played in a copy: what gets into that, and what comes out."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import yaml

from support.bots import eventually, marked
from support.command import start, write_ladder
from support.stale import RANDOM, RUINED, Workshop
from twentynine.tournaments import RunError, Workload
from twentynine.tournaments.cache import KEEP_SECONDS, Places

slow = pytest.mark.slow
SAYS = "import words; print(words.WORD, file=sys.stderr)"
NODE_BOT = """
console.error(require("words"));
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, legal = []} = JSON.parse(line);
  if (id) console.log(JSON.stringify({id, action: legal[0]}));
});
"""


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def assert_follows(shop, name, form="WORD = {!r}"):
    """The bot logs a word from a file. It plays the word that was hashed, whatever comes after."""

    def spoil(event):
        if isinstance(event, Workload):
            shop.write(name, form.format("spoilt"))

    for word in "first", "other":
        shop.write(name, form.format(word))
        assert shop.run(matches=2, progress=spoil) == 2
        assert word in shop.log() and "spoilt" not in shop.log()


def failure(shop):
    with pytest.raises(RunError) as raised:
        shop.run(matches=2)
    return str(raised.value)


def cure(shop):
    """Add the `watch` line that the bot's failure gives, and return it."""
    said = failure(shop)
    assert "private copy" in said and os.environ["XDG_CACHE_HOME"] not in said
    shop.entry |= yaml.safe_load(re.search(r"`(watch: .*)`", said)[1])
    return shop.entry["watch"]


# Libraries.


@pytest.mark.parametrize("way", ["link", "absolute link", "env", "inherited", "named by a link"])
def test_a_library_elsewhere_counts_and_is_played_from_the_copy(tmp_path, monkeypatch, way):
    shop, library = Workshop(tmp_path, setup=SAYS), tmp_path / "lib/deep"
    if way == "inherited":
        monkeypatch.setenv("PYTHONPATH", str(library))
    elif way == "env":
        shop.entry["env"] = {"PYTHONPATH": "../lib/deep"}
    elif way == "named by a link":
        (shop.folder / "lib").symlink_to("../lib")
        shop.entry["env"] = {"PYTHONPATH": f"{shop.folder}/lib/deep"}
        shop.entry["options"] = {"file": f"{shop.folder}/lib/deep/words.py"}
    else:
        folder = "../lib/deep" if way == "link" else library
        (shop.folder / "words.py").symlink_to(f"{folder}/words.py")
    assert_follows(shop, "../lib/deep/words.py")


def test_bytecode_that_python_takes_for_current_does_not_outlast_an_edit(tmp_path):
    """Python checks only a source's size and second. This bytecode isn't checked at all."""
    mode = "invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH"
    shop = Workshop(tmp_path, setup=SAYS)
    shop.write("once.py", f"import py_compile\npy_compile.compile('words.py', {mode})")
    shop.entry["build"] = "test -d __pycache__ || $PYTHON once.py"
    (shop.folder / "words.py").symlink_to("../lib/words.py")
    assert_follows(shop, "../lib/words.py")


@pytest.mark.parametrize("hook", [None, "__editable__.twentynine_words-1.0.pth"])
def test_a_package_in_the_bots_environment_counts_even_if_it_is_editable(tmp_path, hook):
    shop = Workshop(tmp_path, setup=SAYS, command=".venv/bin/python bot.py")
    venv.create(shop.folder / ".venv", symlinks=True)
    site = next(shop.folder.glob(".venv/lib/*/site-packages"))
    if hook:
        (site / hook).write_text(f"{tmp_path}/lib\n")
    assert_follows(shop, "../lib/words.py" if hook else site / "words.py")


@slow
@needs("uv")
def test_uv_run_leaves_the_authors_environment_alone(tmp_path):
    shop = Workshop(tmp_path, setup=SAYS, command="uv run --offline python bot.py")
    shop.write("pyproject.toml", '[project]\nname = "mine"\nversion = "1"\n')
    sync = ["uv", "sync", "--offline", "--python", sys.executable]
    subprocess.run(sync, cwd=shop.folder, check=True, capture_output=True)
    assert_follows(shop, next(shop.folder.glob(".venv/lib/*/site-packages")) / "words.py")
    shop.run(matches=2)
    before = shop.files()
    assert shop.run() == 2 and shop.files() == before and "wrote" not in shop.said


@slow
@needs("node")
@pytest.mark.parametrize("folder", [".", ".."])
def test_node_modules_count_in_the_folder_or_once_they_are_watched(tmp_path, folder):
    shop = Workshop(tmp_path, command="node bot.js")
    shop.write("bot.js", NODE_BOT)
    shop.write(name := f"{folder}/node_modules/words/index.js", "")
    if folder == "..":
        assert cure(shop) == ["../node_modules"]
    assert_follows(shop, name, "module.exports = {!r}")


@slow
def test_a_path_to_the_repository_in_the_entry_leads_into_the_copy(tmp_path):
    setup = f"import os; sys.path.append(os.environ['REPO'] + '/lib'); {SAYS}"
    shop = Workshop(tmp_path, setup=setup, env={"REPO": str(tmp_path)})
    (tmp_path / ".git").mkdir()
    shop.write("../lib/words.py", "")
    assert cure(shop) == ["../lib"]
    assert_follows(shop, "../lib/words.py")


# Failures.


@pytest.mark.parametrize("library", ["../common", "../../common"])
def test_a_library_outside_the_copy_fails_the_start_and_the_line_given_cures_it(tmp_path, library):
    setup = f"sys.path.append({library!r}); {SAYS}"
    shop = Workshop(tmp_path / "bots", setup=setup, watch=["!*.txt"])
    shop.write(f"{library}/words.py", "")
    assert cure(shop) == [library, "!*.txt"]
    assert_follows(shop, f"{library}/words.py")


@pytest.mark.parametrize(
    ("needed", "entry", "line"),
    [
        ("helper.py", {"build": "\"$PYTHON\" -c \"exec('import hel' 'per')\""}, ["helper.py"]),
        ("../common/x.h", {"build": "sh make.sh"}, ["../common"]),
        ("dist/net", {"build": "sh make.sh"}, ["dist"]),
        ("net", {"build": "sh make.sh", "watch": ["!n*t"]}, ["net"]),
    ],
)
def test_the_line_given_cures_a_failed_build(tmp_path, needed, entry, line):
    shop = Workshop(tmp_path, **entry)
    shop.write(needed, "")
    shop.write("build/old", "")
    shop.write("make.sh", f"cat {needed}" if "make.sh" in entry["build"] else "")
    assert cure(shop) == line
    assert shop.run(matches=2) == 2


@slow
@needs("cargo")
def test_a_member_of_a_cargo_workspace_builds_with_the_line_given(tmp_path):
    command = 'sh -c "../target/debug/mine >&2; exec $PYTHON -S bot.py"'
    shop = Workshop(tmp_path / "work", command=command, build="cargo build --offline")
    shop.keywords["out"] = tmp_path / "run"
    shop.write("../Cargo.toml", '[workspace]\nmembers = ["*e", "words"]\npackage.edition = "2021"')
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition.workspace = true\n'
    shop.write("Cargo.toml", package.format("mine") + '[dependencies]\nwords.path = "../words"')
    shop.write("src/main.rs", 'fn main() { println!("{}", words::WORD); }')
    shop.write("../words/Cargo.toml", package.format("words"))
    shop.write("../words/src/lib.rs", "")
    assert ".." in cure(shop)
    assert_follows(shop, "../words/src/lib.rs", 'pub const WORD: &str = "{}";')
    assert not (shop.root / "target").exists()


def test_a_traceback_in_play_and_its_log_name_the_authors_file(tmp_path):
    shop = Workshop(tmp_path, step="assert len(legal) == 1")
    shop.run(matches=2)
    for text in shop.said, shop.log():
        assert f'"{shop.folder}/bot.py", line 8' in text
        assert os.environ["XDG_CACHE_HOME"] not in text


# Builds.


def made_shop(tmp_path):
    """A bot that logs the words of main.c, word.def and $FLAGS. Its Makefile lists only main.c."""
    shop = Workshop(tmp_path, command="sh start.sh", build="make")
    shop.write("start.sh", './engine >&2; exec "$PYTHON" -S bot.py')
    shop.write("Makefile", "engine: main.c\n\tcc $(FLAGS) main.c -o engine")
    shop.write("word.def", '"old"')
    shop.write("main.c", main_c("one"))
    return shop


def main_c(word):
    text = f'"{word} "\n#include "word.def"\n#ifdef LOUD\n"!"\n#endif\n'
    return f"#include <stdio.h>\nint main() {{ puts({text}); }}"


def last_words(shop):
    shop.run(matches=2, fresh=True)
    return shop.log().splitlines()[-1].partition("] ")[2]


@slow
@needs("make")
def test_make_never_leaves_an_earlier_program_in_play(tmp_path):
    shop = made_shop(tmp_path)
    assert last_words(shop) == "one old" and "Built mine" in shop.said
    assert last_words(shop) == "one old" and "Buil" not in shop.said
    (shop.folder / "main.c").rename(tmp_path / "saved.c")
    shop.write("main.c", main_c("two"))
    assert last_words(shop) == "two old"
    (tmp_path / "saved.c").rename(shop.folder / "main.c")  # with its old time
    assert last_words(shop) == "one old"
    shop.write("word.def", '"new"')
    assert last_words(shop) == "one new"
    shop.entry["env"] = {"FLAGS": "-DLOUD"}
    assert last_words(shop) == "one new!"
    assert not (shop.folder / "engine").exists()


@needs("make")
@slow
def test_make_does_not_take_the_authors_own_program_for_up_to_date(tmp_path):
    shop = made_shop(tmp_path)
    subprocess.run(["make", "-C", shop.folder], check=True, capture_output=True)
    shop.write("word.def", '"new"')
    assert last_words(shop) == "one new"


@slow
@needs("make")
def test_make_keeps_only_the_objects_that_an_edit_cannot_have_reached(tmp_path):
    shop = Workshop(tmp_path, command="sh start.sh", build="make")
    shop.write("start.sh", './engine >&2; exec "$PYTHON" -S bot.py')
    shop.write("Makefile", "engine: main.o other.o\n\tcc -o engine main.o other.o\n")
    shop.write("main.c", main_c("one").replace("word.def", "word.c"))
    shop.write("word.c", '"old"')
    shop.write("other.c", "int other;")
    assert last_words(shop) == "one old"
    shop.write("other.c", "int another;")
    assert last_words(shop) == "one old" and "main.c" not in shop.log()
    shop.write("word.c", '"new"')
    assert last_words(shop) == "one new"


def test_a_build_that_skips_what_is_there_does_not_find_the_last_versions(tmp_path):
    shop = Workshop(tmp_path, setup=SAYS, build="test -f words.py || cp recipe words.py")
    assert_follows(shop, "recipe")


@slow
def test_installed_packages_outlast_an_edit_but_not_a_new_list_or_a_removed_source(tmp_path):
    count = "mkdir -p node_modules; printf x >> node_modules/n; echo builds $(cat node_modules/n)"
    shop, counts = Workshop(tmp_path, build=count), []
    for name in "data/spare", "data/more", "package.json", "data/last", None:
        shop.write(name, "{}") if name else (shop.folder / "data/spare").unlink()
        shop.run(matches=2, fresh=True)
        counts += re.findall(r"builds (x+)", shop.log())
    assert counts == ["x", "xx", "x", "xx", "x"]


@pytest.mark.parametrize("weights", ["out/net.dat", "../models/net.dat", "../net.dat"])
def test_data_that_the_code_names_counts_in_a_folder_that_is_not_copied(tmp_path, weights):
    shop = Workshop(tmp_path, weights, build="true", **RANDOM)
    assert shop.run(matches=2) == 2
    shop.weights.write_text(RUINED)
    assert shop.run(matches=2) == 2 and f"What changed: {weights}" in shop.said


def test_a_syntax_error_gets_no_line_for_a_folder_nearby(tmp_path):
    shop = Workshop(tmp_path, setup="'common' +")
    shop.write("../common/words.py", "")
    assert "give its entry" not in failure(shop)


@needs("git")
def test_a_build_can_describe_its_commit(tmp_path):
    shop = Workshop(tmp_path, build="git describe --tags")
    git = ["git", "-C", shop.folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "A bot"], ["tag", "v29"]:
        subprocess.run([*git, *words], check=True)
    shop.run(matches=2)
    assert "v29" in shop.log()


@slow
@pytest.mark.parametrize("step", ["build", "play"])
def test_what_a_killed_run_left_in_the_copy_is_never_played(tmp_path, own_cache, step):
    hold = tmp_path / "hold"
    spoil = f"[ ! -e {hold} ] || {{ echo spoilt > data/net.dat; rm {hold}; sleep 100; }}"
    shop = Workshop(tmp_path, command="sh start.sh", build="sh make.sh")
    shop.write("make.sh", spoil if step == "build" else "")
    shop.write("start.sh", f'{spoil if step == "play" else ""}\nexec "$PYTHON" -S bot.py')
    hold.touch()
    ladder = write_ladder(tmp_path, [shop.entry, "greedy"])
    with start("run", ladder, env=os.environ | {"TEST_MARK": str(tmp_path)}) as killed:
        eventually(lambda: not hold.exists())
        killed.kill()
    eventually(lambda: not marked(tmp_path))
    assert shop.run() == 4 and not shop.result.warnings
    assert len(list(own_cache.glob("twentynine/copies/*/tree"))) == 1


@slow
def test_a_run_that_is_killed_in_the_probe_leaves_nothing_past_the_next(tmp_path):
    hold = tmp_path / "hold"
    step = f"""if "legal" in message and os.path.exists(hold := {str(hold)!r}):
        print(os.environ["TWENTYNINE_DATA"], end="", file=open(hold, "w"), flush=True)
        time.sleep(100)"""
    shop = Workshop(tmp_path, setup="import os, time", step=step)
    hold.touch()
    ladder = write_ladder(tmp_path, [shop.entry, "greedy"])
    with start("run", ladder, env=os.environ | {"TEST_MARK": str(tmp_path)}) as killed:
        eventually(hold.read_text)
        killed.kill()
    eventually(lambda: not marked(tmp_path))
    data = Path(hold.read_text())
    hold.unlink()
    assert data.exists() and shop.run() == 4 and not data.exists()


def test_two_runs_at_once_each_play_their_own_version(tmp_path):
    says = "print(WEIGHTS, file=sys.stderr)"
    first, second = Workshop(tmp_path, setup=says), Workshop(tmp_path, setup=says)

    def edit_and_run(event):
        if isinstance(event, Workload):
            second.weights.write_text(RUINED)
            second.run(out=tmp_path / "second")

    assert first.run(progress=edit_and_run) == 4
    assert "'bid'" in second.log() and "'bid'" not in first.log()


def test_a_copy_goes_after_two_weeks_or_with_its_bot_but_not_while_in_use(tmp_path, own_cache):
    (gone := tmp_path / "gone").mkdir()
    with Places() as busy:
        with Places() as done:
            names = {"old": tmp_path, "recent": tmp_path, "orphan": gone}
            places = {name: done.claim(name, str(origin)) for name, origin in names.items()}
        places["held"] = busy.claim("held", str(tmp_path))
        gone.rmdir()
        for name in "old", "held":
            os.utime(places[name], (0, places[name].stat().st_mtime - KEEP_SECONDS - 1))
        with Places() as later:
            later.open()
    assert [name for name, place in places.items() if place.exists()] == ["recent", "held"]


# What a bot writes.


def test_what_a_bot_writes_goes_to_the_run_and_each_run_starts_from_its_authors_files(tmp_path):
    step = "message['type'] == 'match_end' and print('won', file=open('learned.json', 'a'))"
    shop = Workshop(tmp_path, step=step, options={"memory": "learned.json"}, build="date > stamp")
    shop.write("learned.json", "start\n")
    before, written = shop.files(), tmp_path / "run/written/mine"
    assert shop.run(matches=2) == 2
    assert f"mine wrote learned.json, now in {written}" in shop.said
    assert shop.run(matches=6) == 4 and shop.files() == before
    assert {file.name: file.read_text() for file in written.iterdir()} == {
        "learned.json.~1~": "start\n" + "won\n" * 4,
        "learned.json": "start\n" + "won\n" * 8,
    }


def test_a_bot_that_overwrites_its_weights_changes_neither_its_authors_nor_the_next_run(tmp_path):
    shop = Workshop(tmp_path, setup="print(WEIGHTS, file=sys.stderr)")
    spoil = "message['type'] == 'hello' or open('data/net.dat', 'r+').write('{\"bid\": -1}')"
    shop.write("bot.py", f"{(shop.folder / 'bot.py').read_text()}\n{spoil}")
    before = shop.files()
    shop.run(matches=2)
    shop.run(matches=2, fresh=True)
    assert "'bid'" not in shop.log() and shop.files() == before


def test_the_data_folder_lasts_between_runs_and_the_probe_leaves_it_alone(tmp_path):
    setup = "import os; memory = open(os.environ['TWENTYNINE_DATA'] + '/seen', 'a')"
    shop = Workshop(tmp_path, setup=setup, step="print(message['type'], file=memory, flush=True)")
    assert (shop.run(matches=2), shop.run(matches=4)) == (2, 2) and not shop.said
    seen = (tmp_path / "run/bot-data/mine/seen").read_text().split()
    assert seen.count("match_end") == 8
    assert seen.count("act") == len(list(shop.result.decisions("mine")))


def test_names_that_are_not_utf8_are_copied_counted_and_written(tmp_path):
    setup = r"open(b'seen\xfe', 'w').write(open(b'net\xff').read())"
    shop = Workshop(tmp_path, **RANDOM | {"setup": f"import random; {setup}"})
    for text in "12":
        shop.write(os.fsdecode(b"net\xff"), text)
        assert shop.run(matches=2) == 2
    assert r"What changed: net\xff" in shop.said
    assert Path(tmp_path, "run/written/mine", os.fsdecode(b"seen\xfe")).read_text() == "2"


def test_a_folder_that_cannot_be_copied_does_not_stop_the_others(tmp_path):
    shop = Workshop(tmp_path)
    shop.write("d/" * 110 + "x", "")
    shop.config["bots"].append({"builtin": "random"})
    shop.config["on_start_failure"] = "exclude"
    assert shop.run() == 4 and "mine can't start, and is left out" in shop.said
