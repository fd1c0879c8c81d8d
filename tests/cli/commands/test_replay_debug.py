"""`replay --ask BOT --debug`, with real debuggers."""

import json
import os
import pty
import select
import shutil
import subprocess
from contextlib import suppress

import pytest

from support.command import COMMAND, records, twentynine, write_ladder

KIT = """
import functools, os
from twentynine.bots import run

def logged(function):
    return functools.wraps(function)(lambda turn: function(turn))

@logged
def choose(turn):
    turn.info = os.environ.get("TOKEN")
    return turn.legal[turn.options["place"]]

run(choose)
"""
IN_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
    char line[65536];
    if (count != 2 || strcmp(words[1], "a b") || !getenv("TOKEN") || !fopen("bot.c", "r")) abort();
    while (fgets(line, sizeof line, stdin)) {
        char *legal = strstr(line, "\"legal\":["), *id = strstr(line, "\"id\":") + 5;
        printf("{\"id\":%d,\"action\":%s}\n", atoi(id), legal ? strtok(legal + 9, ",") : "0");
    }
}
"""
SECRET = "hunter2hunter2"


@pytest.fixture(scope="module")
def decision(tmp_path_factory):
    """A seat's last decision in a deal, with the command's words for it."""
    folder = tmp_path_factory.mktemp("debug")
    twentynine("run", write_ladder(folder, ["greedy", "random"], rules={"max_deals": 1}))
    run = folder / "runs" / "ladder"
    last = records(run, "--views")[-1]
    return last | {"words": ("replay", run, last["match"], "--deal", 1, "--turn", last["turn"])}


def debugging(decision, folder, place=-1, sandbox=None, **entry):
    (folder / "own").mkdir(exist_ok=True)
    (folder / "own" / "bot.py").write_text(KIT)
    mine = {"name": "mine", "command": "$PYTHON bot.py", "dir": "own", "env": {"TOKEN": SECRET}}
    mine |= {"options": {"place": place}, **entry}
    ladder = write_ladder(folder, [mine, "random"], sandbox=sandbox, limits={"move_time": "1ms"})
    return *decision["words"], "--config", ladder, "--ask", "mine", "--debug"


def test_a_kit_bot_stops_at_the_turn_in_its_authors_function_and_folder(decision, tmp_path):
    words = debugging(decision, tmp_path, build="echo made > product")
    commands = "p turn.legal\np open('product').read(), os.getcwd()\nnext\ncontinue\n"
    done = twentynine(*words, input=commands)
    assert done.stdout.startswith(f"> {tmp_path}/own/bot.py(10)choose()")
    assert f"(Pdb) {tuple(decision['legal'])}" in done.stdout
    assert f"('made\\n', '{tmp_path}/own')" in done.stdout
    row = done.stdout.splitlines()[-3].split()
    assert (row[4], row[5], row[-1]) == (decision["action"], decision["legal"][-1], '"…"')
    assert "gdb" not in done.stdout and SECRET not in done.stdout + done.stderr


def test_pdb_talks_to_a_terminal_and_outlives_ctrl_c(decision, tmp_path):
    ours, theirs = pty.openpty()
    argv = [COMMAND, *map(str, debugging(decision, tmp_path))]
    keys, screen = [b"p turn.view.seat + 1000\n", b"continue\n"], b""
    command = subprocess.Popen(argv, preexec_fn=lambda: os.login_tty(theirs))
    os.close(theirs)
    # A closed terminal hangs up on the command, so a failure here leaves nothing waiting.
    with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):  # how it ends on Linux
        while True:
            # Python misses a Ctrl-C that comes between its prompt and its read, so press again.
            while not select.select([terminal], [], [], 1)[0]:
                if b"(Pdb) " in screen and b"KeyboardInterrupt" not in screen:
                    terminal.write(b"\x03")
            if not (chunk := terminal.read(65536)):
                break
            screen += chunk
            if screen.endswith(b"(Pdb) ") and b"KeyboardInterrupt" in screen:
                terminal.write(keys.pop(0))
    command.wait(60)
    assert command.returncode == 0, screen
    assert b"\n%d\r" % (1000 + decision["seat"]) in screen and b"mine answers" in screen


def test_an_exception_on_the_way_stops_in_pdb_too(decision, tmp_path):
    argv = [COMMAND, *map(str, debugging(decision, tmp_path, 99))]
    done = subprocess.run(argv, input="p turn.phase\n", capture_output=True, text=True, timeout=120)
    assert "IndexError" in done.stderr and "(Pdb) 'bid'" in done.stdout


def test_quitting_pdb_gives_no_answer(decision):
    done = twentynine(*decision["words"], "--ask", "greedy", "--debug", input="quit\n")
    assert "act()" in done.stdout and "no answer" in done.stderr and "answers" not in done.stdout


@pytest.mark.skipif(not (shutil.which("gdb") and shutil.which("cc")), reason="needs gdb and cc")
@pytest.mark.parametrize("program", ["./bot", "./start.sh"])
def test_another_bot_gets_a_gdb_line_that_works(program, decision, tmp_path):
    build = "cc -o bot bot.c && chmod +x start.sh"
    words = debugging(decision, tmp_path, command=[program, "a b"], build=build)
    (tmp_path / "own" / "bot.c").write_text(IN_C)
    (tmp_path / "own" / "start.sh").write_text('#!/bin/sh\nexec ./bot "$@"\n')
    (temporary := tmp_path / "it's temporary").mkdir()
    done = twentynine(*words, input="", env=os.environ | {"TMPDIR": str(temporary)})
    assert "mine answers" in done.stdout and SECRET not in done.stdout + done.stderr
    assert [folder.stat().st_mode & 0o77 for folder in temporary.iterdir()] == [0]

    line = done.stdout.splitlines()[0]
    pasted = subprocess.run(line, shell=True, input="", capture_output=True, text=True, timeout=120)
    *_, reply = (each for each in pasted.stdout.splitlines() if each.startswith("{"))
    request = json.loads(twentynine(*decision["words"], "--lines").stdout.splitlines()[-1])
    assert json.loads(reply) == {"id": request["id"], "action": decision["legal"][0]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"sandbox": True}, "outside the config's sandbox"), ({"protocol": "smartbots"}, "smartbots")],
)
def test_a_bot_that_cannot_run_in_the_open_is_not_even_built(settings, words, decision, tmp_path):
    done = twentynine(*debugging(decision, tmp_path, build="touch built", **settings), status=2)
    assert words in done.stderr and not (tmp_path / "own" / "built").exists()


def test_a_failed_build_is_shown(decision, tmp_path):
    done = twentynine(*debugging(decision, tmp_path, build="echo no compiler; false"), status=4)
    assert "mine can't start" in done.stderr and "no compiler" in done.stderr
