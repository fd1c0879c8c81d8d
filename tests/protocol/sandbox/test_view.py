"""What a confined bot, or its build, can see and write. Every target is the test's own."""

import os
import shutil
import socket
import sys

import pytest

from support.sandbox import needs_bubblewrap
from twentynine.protocol.launch import Launch, Sandbox
from twentynine.protocol.process.build import build
from twentynine.protocol.process.child import start_child
from twentynine.protocol.process.log import BotLog
from twentynine.protocol.sandbox import bubblewrap, mounts

pytestmark = needs_bubblewrap


def files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{name}\n")
    return [root / name for name in names]


def launch(folder, hidden=(), mounts=(), line=None, env=None, **more):
    sandbox = Sandbox(tuple(map(str, mounts)), hidden=tuple(map(str, hidden)), **more)
    return Launch("bot", (), folder and str(folder), line, env or {}, sandbox=sandbox)


def shell(launch, line, building=False, meanwhile=None):
    """What the line prints. `meanwhile` is called once it has printed something."""
    child = start_child(launch, ["/bin/sh", "-c", line], BotLog(None, ""), building)
    try:
        while not child.stdout_closed:
            child.pump(100)
            if meanwhile and child.inbox:
                meanwhile = meanwhile()
                child.close_stdin()
    finally:
        child.kill()
    assert "bwrap" not in (child.log.tail() or "")
    return child.inbox.decode()


def readable(launch, paths, building=False):
    return shell(launch, "cat " + " ".join(f"'{path}'" for path in paths), building).split()


def test_it_confines_a_bot_under_a_python_with_no_memfd_create(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    paths = files(tmp_path, "bot/bot.py", "rival/bot.py")
    assert readable(launch(tmp_path / "bot"), paths) == ["bot/bot.py"]


@pytest.mark.parametrize("building", [False, True])
def test_what_is_hidden_under_a_mount_is_not_there(tmp_path, building):
    names = ["bot.py", "lib/x", "ladder.yaml", "runs/a/results.db", "entries/b/bot.py", ".git/HEAD"]
    paths = files(tmp_path, *names, "entries/.git/HEAD")
    (tmp_path / "near").symlink_to("entries/b")
    (tmp_path / "far").symlink_to(tmp_path / "ladder.yaml")
    (tmp_path / "own").symlink_to("lib/x")
    hidden = [tmp_path / name for name in ("ladder.yaml", "runs", "entries/b", "absent/too")]
    paths += [tmp_path / link for link in ("near/bot.py", "far", "own")]
    paths += [f"/proc/1/root{tmp_path}/ladder.yaml"]
    seen = readable(launch(None, hidden, [tmp_path]), paths, building)
    assert seen == ["bot.py", "lib/x", "lib/x"]


def test_a_folder_too_full_to_show_one_by_one_still_hides(tmp_path):
    files(tmp_path, *map(str, range(mounts._MOST_SIBLINGS)))
    paths = files(tmp_path, "bot.py", "ladder.yaml", "rival/bot.py")
    assert readable(launch(tmp_path, [paths[1], tmp_path / "rival"]), paths) == ["bot.py"]


def test_a_rivals_folder_may_be_above_its_own(tmp_path):
    paths = files(tmp_path, "rival.py", "mine/bot.py", "mine/guest/bot.py")
    confined = launch(tmp_path / "mine", [tmp_path, tmp_path / "mine/guest"])
    assert readable(confined, paths) == ["mine/bot.py"]


def test_a_mount_shows_all_but_what_is_hidden_by_any_name(tmp_path):
    files(tmp_path, "data/model", "data/ladder.yaml", "data/rival/x", "data/rival/mine/bot.py")
    (tmp_path / "alias").symlink_to("data")
    hidden = [tmp_path / "alias/ladder.yaml", tmp_path / "data/rival"]
    confined = launch(tmp_path / "data/rival/mine", hidden, [tmp_path / "alias"])
    names = ("model", "ladder.yaml", "rival/x", "rival/mine/bot.py")
    seen = readable(confined, [tmp_path / top / n for top in ("alias", "data") for n in names])
    assert seen == ["data/model", "data/rival/mine/bot.py"] * 2


def test_what_is_hidden_under_the_system_is_not_there(tmp_path, monkeypatch):
    paths = files(tmp_path, "usr/tool", "usr/local/club/ladder.yaml", "usr/local/club/.git/HEAD")
    usual = mounts.system.system_paths
    monkeypatch.setattr(mounts.system, "system_paths", lambda n: [*usual(n), f"{tmp_path}/usr"])
    assert readable(launch(None, [paths[1]]), paths) == ["usr/tool"]


def test_a_config_that_is_saved_anew_and_a_new_submission_stay_unseen(tmp_path):
    config, _ = files(tmp_path, "ladder.yaml", "entries/a/bot.py")

    def edit():
        files(tmp_path, "saved", "entries/b/bot.py")[0].replace(config)

    confined = launch(tmp_path, [config, tmp_path / "entries/a"])
    line = "echo ready; read _; cat ladder.yaml entries/*/*"
    assert shell(confined, line, meanwhile=edit) == "ready\n"


def test_it_has_our_package_but_not_the_checkout_around_it(tmp_path):
    code = "import twentynine.bots.greedy.bot; print('imported')"
    line = f'"$PYTHON" -c "{code}"; ls {__file__} {tmp_path}'
    assert shell(launch(None), line) == "imported\n"


def test_a_toolchain_on_the_path_works_without_what_lies_beside_it(tmp_path, monkeypatch):
    files(tmp_path, "tool/lib/core", "tool/credentials", "rival/env/bin/x", "mine/x")
    [program] = files(tmp_path, "tool/bin/lang")
    program.write_text(f"#!/bin/sh\ncat {tmp_path}/tool/lib/core\n")
    program.chmod(0o755)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/lang").symlink_to(program)
    monkeypatch.setenv("PATH", f"{tmp_path}/links:{tmp_path}/rival/env/bin:{os.environ['PATH']}")
    confined = Launch(
        "bot", ("lang",), str(tmp_path / "mine"), sandbox=Sandbox(hidden=(f"{tmp_path}/rival",))
    )
    line = "lang; cat ../tool/credentials ../rival/env/bin/x"
    assert shell(confined, line) == "tool/lib/core\n"


def test_the_environment_is_clean_in_every_process_that_it_can_see(tmp_path, monkeypatch):
    monkeypatch.setenv("ORGANISERS_TOKEN", "hush")
    seen = shell(launch(tmp_path, env={"LEVEL": "a 'b'"}), "env; cat /proc/*/environ")
    assert "LEVEL=a 'b'\n" in seen and "HOME=/tmp\n" in seen
    assert "hush" not in seen


def test_it_sees_no_process_but_its_own(tmp_path):
    assert shell(launch(tmp_path), "echo /proc/[0-9]*") == "/proc/1 /proc/2\n"


def test_in_play_it_writes_only_to_a_private_and_capped_tmp(tmp_path):
    files(tmp_path, "ladder.yaml", "lib/x")
    confined = launch(tmp_path, [tmp_path / "ladder.yaml"])
    code = """
import os, sys
for place in sys.argv[1:]:
    size = os.statvfs(place)
    if not size.f_flag & os.ST_RDONLY:
        print(place, size.f_blocks * size.f_frsize >> 20)
"""
    places = f". lib / /usr /etc /dev /proc/sys {sys.prefix}/lib /tmp /dev/shm"
    line = f"\"$PYTHON\" -S -c '{code}' {places}; echo note > /tmp/note; cat /tmp/note"
    assert shell(confined, line) == "/tmp 256\n/dev/shm 64\nnote\n"
    assert shell(confined, "cat /tmp/note") == ""


BEFORE_SIZE = """#!/bin/sh
case " $* " in
    " --version ") echo bubblewrap 0.6.1 ;;
    *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1 ;;
    *) exec {bwrap} "$@" ;;
esac
"""


def test_a_bubblewrap_from_before_the_size_option_gives_the_same_caps(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text(BEFORE_SIZE.format(bwrap=shutil.which("bwrap")))
    (tmp_path / "bwrap").chmod(0o755)
    line = "id -u; df -B1M --output=size /tmp /dev/shm; grep CapEff /proc/self/status; ls /dev/pts"
    usual = shell(launch(None), line)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    uncached = bubblewrap.working_program.__wrapped__
    monkeypatch.setattr("twentynine.protocol.sandbox.confined.working_program", uncached)
    assert shell(launch(None), line) == usual
    assert usual.split()[2:4] == ["256", "64"]


def test_a_build_writes_its_own_folder_and_nothing_else(tmp_path):
    names = "mine/a", "data/model"
    files(tmp_path, *names)
    line = "echo b > b; echo x > ../data/model; echo x > ../new; true"
    build(launch(tmp_path / "mine", mounts=[tmp_path / "data"], line=line), None)
    written = {
        str(p.relative_to(tmp_path)): p.read_text() for p in tmp_path.rglob("*") if p.is_file()
    }
    assert written == {"mine/b": "b\n", **{name: f"{name}\n" for name in names}}


@pytest.mark.parametrize(
    ("building", "allowed", "reached"),
    [(False, True, False), (True, False, False), (True, True, True)],
)
def test_only_a_build_under_build_network_has_the_network(tmp_path, building, allowed, reached):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; print(socket.socket().connect_ex({server.getsockname()}))"
        confined = launch(tmp_path, build_network=allowed)
        status = shell(confined, f'"$PYTHON" -S -c "{code}"', building)
    assert (int(status) == 0) == reached


def test_a_bot_cannot_reach_the_terminal_that_started_it(tmp_path):
    assert shell(launch(tmp_path), "stat -c %t:%T /dev/tty /dev/null") == "1:3\n1:3\n"


def test_its_home_is_its_own_tmp_for_programs_that_ask_the_system(tmp_path):
    code = "import os, pwd; print(pwd.getpwuid(os.getuid()).pw_dir)"
    assert shell(launch(tmp_path), f'"$PYTHON" -S -c "{code}"') == "/tmp\n"


@pytest.mark.slow
def test_what_numba_compiles_in_a_house_bots_build_is_loaded_in_play(tmp_path, monkeypatch):
    pytest.importorskip("numba", reason="needs the extra [expert]")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    [source] = files(tmp_path, "package/jit.py")
    source.write_text("from twentynine.game.solver.jit import entry\nentry(lambda x: x + 1)(1)\n")
    line = f'"$PYTHON" {source}'
    house = launch(None, mounts=[source.parent], line=line, env={"NUMBA_DEBUG_CACHE": "1"})
    build(house, None)
    assert "data loaded" in shell(house, line)


def test_a_house_bot_that_compiles_keeps_its_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    house = launch(None, line='echo compiled > "$XDG_CACHE_HOME/code"')
    build(house, None)
    assert shell(house, 'cd "$XDG_CACHE_HOME"; echo x > code; cat code') == "compiled\n"


@pytest.mark.parametrize("building", [False, True])
def test_copies_of_the_systems_settings_are_whole_and_read_only(tmp_path, building):
    line = """
        cat /etc/group
        for file in /etc/group /.start; do chmod +w $file; echo x >> $file && echo written; done
        ls -l /proc/$$/fd | grep /etc/
    """
    with open("/etc/group") as outside:
        assert shell(launch(tmp_path), line, building) == outside.read()
