"""`twentynine replay --debug`: a bot in the foreground, in its author's folder, off the clock."""

import fcntl
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from msgspec.structs import replace

from twentynine.bots.kit.wire import IN_PDB, PDB_VARIABLE
from twentynine.cli.output.console import note
from twentynine.protocol.errors import InputError, RunError
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Launch
from twentynine.protocol.messages import Act, Hello
from twentynine.protocol.process.build import build
from twentynine.protocol.process.child import describe_status, start_fault
from twentynine.protocol.replies import ParsedReply, chosen_action, kept_info, read_reply
from twentynine.protocol.text import counted
from twentynine.protocol.wire import encode_line
from twentynine.results.replay.messages import Sent
from twentynine.tournaments.cache import Places
from twentynine.tournaments.check.ask_again import NewAnswer
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.frozen.entry import moved
from twentynine.tournaments.run.launch import bot_named, copy_of, launch_of


def own_launch(config: Config, name: str, places: Places) -> Launch:
    """Build a bot in its author's folder, to run there. A revision has only its copy."""
    bot = bot_named(config, name)
    if config.sandbox and not bot.builtin:
        raise InputError(
            f"--debug would run {name} outside the config's sandbox. Leave out --debug; or, if you "
            "trust the code, give its command as BOT and the run's folder as RUN, with no --config"
        )
    if bot.protocol == "smartbots":
        raise InputError(f"{name} speaks smartbots, so it can't be fed lines; leave out --debug")
    # What the build installs for Python stays beside a copy, and out of the user's environment.
    copy = copy_of(bot, config, places, ["debug"]) if bot.build or bot.revision else None
    launch = launch_of(bot, replace(config, sandbox=None), None, copy)
    if copy and not bot.revision:
        fields = ("command", "dir", "build", "options", "variables", "copy")
        launch = replace(launch, **{f: moved(getattr(launch, f), {copy.tree: ""}) for f in fields})
    if launch.build:
        note(f"Building {name} in {launch.dir}" if launch.dir else f"Building {name}")
    try:
        build(launch, None)
    except BotFault as fault:
        raise RunError(f"{name} can't start: {fault}") from None
    return launch


def debug(launch: Launch, messages: Sequence[Sent]) -> Iterator[NewAnswer]:
    """Feed a bot `hello` and what follows, and yield its answer to the last, if it gives one.

    A kit bot stops in pdb at that request. Any other gets a gdb line, whose files are kept.
    Raises BotFault if it can't be run.
    """
    hello, request = messages[0].message, messages[-1].message
    assert isinstance(hello, Hello) and isinstance(request, Act)
    lines = [replace(hello, options=launch.options), *(sent.message for sent in messages[1:])]
    requests = sum(isinstance(line, Act) for line in lines)
    with ExitStack() as undo:
        folder = Path(tempfile.mkdtemp(prefix="twentynine-debug-"))
        undo.callback(shutil.rmtree, folder)
        (folder / "lines").write_bytes(b"".join(map(encode_line, lines)))
        launch = replace(launch, variables={"TWENTYNINE_DATA": str(folder)} | launch.variables)
        reply, is_kit = _run(launch, folder / "lines", requests, request.id)
        if not is_kit:
            asked = counted(requests, "request")
            note(f"Only a kit bot stops in pdb. For gdb, this turn is the last of {asked}:")
            click.echo(_gdb_line(launch, folder))
            undo.pop_all()
    click.echo()
    if reply:
        info = None if reply.get("info") is None else kept_info(reply["info"])
        try:
            yield NewAnswer(messages[-1], request, chosen_action(reply, request.legal), info)
        except BotFault as fault:
            yield NewAnswer(messages[-1], request, None, info, fault)


def _run(launch: Launch, lines: Path, requests: int, last: int) -> tuple[ParsedReply | None, bool]:
    """Run the bot on a file of lines. Returns its reply to request `last`, and if it has pdb."""
    with ExitStack() as stack:
        # High numbers, which the bot's own files won't take if a launcher closes these.
        users = [fcntl.fcntl(standard, fcntl.F_DUPFD, 100) for standard in (0, 1)]
        for descriptor in users:
            stack.callback(os.close, descriptor)
        argv, stdin = launch.argv(), stack.enter_context(lines.open("rb"))
        env = launch.environment() | {PDB_VARIABLE: f"{requests} {users[0]} {users[1]}"}
        try:
            bot = subprocess.Popen(
                argv, stdin=stdin, stdout=subprocess.PIPE, cwd=launch.dir, env=env, pass_fds=users
            )
        except OSError as error:
            raise start_fault(error, argv, launch.dir, env) from None
        stack.enter_context(bot)
        stack.callback(bot.kill)
        # Ctrl-C is for the bot, or for its debugger.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        is_kit = False
        for line in bot.stdout or ():
            reply = None
            with suppress(BotFault):
                reply = read_reply(line)
            if line == IN_PDB:
                is_kit = True
            elif reply and reply.get("id") == last:
                with suppress(subprocess.TimeoutExpired):
                    bot.wait(launch.limits.exit_seconds)
                return reply, is_kit
            elif not reply and line.strip():
                note(line.decode(errors="replace").rstrip())
        note(f"{launch.name} ended with {describe_status(bot.wait())}, and no answer at this turn.")
        return None, is_kit


def _gdb_line(launch: Launch, folder: Path) -> str:
    """A command that runs the bot under gdb. Its `env` and arguments may be secret, so a private
    script holds them."""
    argv, env = launch.argv(), launch.environment()
    word = os.path.normpath(os.path.join(launch.dir or "", argv[0])) if "/" in argv[0] else argv[0]
    program = shutil.which(word, path=env.get("PATH")) or word
    with suppress(OSError), open(program, "rb") as file:
        if file.read(2) == b"#!":  # gdb can't load a script, but follows a program into one
            program, argv = "env", ["env", *argv]
    changed = [f"{key}={value}" for key, value in env.items() if os.environ.get(key) != value]
    steps = (["cd", launch.dir or os.getcwd()], ["export", *changed], ["exec", *argv])
    (folder / "start").write_bytes(os.fsencode("\n".join(map(shlex.join, steps)) + "\n"))
    start, lines = (shlex.quote(str(folder / name)) for name in ("start", "lines"))
    commands = ["-ex", f"set exec-wrapper sh {start}", "-ex", f"run < {lines}"]
    return shlex.join(["gdb", "-q", *commands, program])
