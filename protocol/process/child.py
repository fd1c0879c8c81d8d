"""A running program, in a process group of its own, on three pipes that never block."""

import errno
import fcntl
import math
import os
import select
import signal
import subprocess
import termios
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import sleep

from msgspec.structs import replace

from twentynine.protocol.causes.files import Place
from twentynine.protocol.causes.stderr import as_typed, unexpanded_variables
from twentynine.protocol.errors import RunError
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.protocol.launch import Launch
from twentynine.protocol.notes import warn
from twentynine.protocol.process.family import MARK_VARIABLE, Family
from twentynine.protocol.process.log import BotLog
from twentynine.protocol.text import clip

_READ_SIZE = 2**16  # all that a pipe holds
_MEMORY_CHECK_SECONDS = 0.1
_OTHER_START_CAUSES = {
    errno.ENOENT: "the file is there, but its loader isn't: it was built for another system",
    errno.ENOEXEC: "it is empty or damaged, needs an interpreter, or is for another processor",
}
"""What is left to explain an error, once the program has been found and looks sound."""


class Child:
    """A running program outside the sandbox. `start_child` makes one, or one of a subclass.

    `send` queues bytes, `pump` moves them, and what the program prints gathers in `inbox`.
    """

    def __init__(
        self, launch: Launch, argv: list[str], log: BotLog, building: bool = False
    ) -> None:
        self.launch = launch
        self.log = log
        self._building = building
        self._mark = os.urandom(8).hex()
        self._process = process = self._start(launch, argv)
        assert process.stdin and process.stdout and process.stderr
        self._pipes = (process.stdin, process.stdout, process.stderr)
        self.stdin, self.stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self.stdin, self.stdout, self._stderr):
            os.set_blocking(descriptor, False)
        self._only_stdout_is_ready = [(self.stdout, select.POLLIN)]
        self._poller = select.poll()
        self._poller.register(self.stdout, select.POLLIN)
        self._poller.register(self._stderr, select.POLLIN)
        self.inbox = bytearray()
        self.unsent = b""
        self._stdin_broke = self.stdout_closed = False
        self.over_memory: int | None = None
        """The resident bytes for which it was killed."""
        self.family = Family(process.pid, self._mark)

    def _start(self, launch: Launch, argv: list[str]) -> "subprocess.Popen[bytes]":
        if launch.sandbox is not None:
            raise ValueError(f"{launch.name} must run in the sandbox: use start_child")
        env = launch.environment() | {MARK_VARIABLE: self._mark}
        return spawn(launch.name, argv, launch.dir, env)

    def pause(self) -> None:
        """Stop the program while it isn't its turn. Only a `PausedChild` does."""

    def resume(self) -> None:
        """Let a paused program run again."""

    def expect_quick_replies(self) -> None:
        """Get ready for some calls of `resume_briefly`."""

    def resume_briefly(self) -> None:
        """Let it run for a direct read. If that gives no reply, `resume` must follow."""

    def idle_bytes(self) -> float:
        """The memory that keeping it between pairings takes. Infinite if it can't be kept."""
        return math.inf

    def sandbox_fault(self) -> BotFault | None:
        """The fault to report if the sandbox is why the program ended, or else None."""
        return None

    def cause_in_files(self, program: list[str], words: list[str]) -> str | None:
        """Why it failed, going by its `program`, if given, and the scripts that `words` name."""
        place = Place.of(self.launch.dir, self.launch.environment())
        cause = place.cause(program, words, by_shell=self._building)
        return cause and clip(cause, 600)

    def has_unread_input(self) -> bool:
        """Whether some of what it was sent is still unread. Only Linux counts what a pipe holds."""
        return bool(self.unsent) or any(fcntl.ioctl(self.stdin, termios.FIONREAD, bytes(4)))

    def has_shut_out_input(self) -> bool:
        """Whether it closed stdin before it had read all that it was sent."""
        pipe = select.poll()
        pipe.register(self.stdin, select.POLLHUP)
        return self._stdin_broke or (bool(pipe.poll(0)) and self.has_unread_input())

    def send(self, data: bytes) -> None:
        """Write to stdin what fits now, and keep the rest in `unsent` for `pump`."""
        data, was_waiting = self.unsent + data, bool(self.unsent)
        try:
            self.unsent = data[os.write(self.stdin, data) :]
        except BlockingIOError:
            self.unsent = data
        except BrokenPipeError:  # its end, or its silence, is what gets reported
            self.unsent, self._stdin_broke = b"", True
        if self.unsent:
            self._poller.register(self.stdin, select.POLLOUT)
        elif was_waiting:
            self._poller.unregister(self.stdin)

    def pump(self, wait_ms: int) -> bool:
        """Wait for the pipes once, move what is ready, and say whether anything was."""
        events = self._poller.poll(wait_ms)
        for descriptor, _ in events:
            if descriptor == self.stdin:
                self.send(b"")
            elif not (data := os.read(descriptor, _READ_SIZE)):
                self._poller.unregister(descriptor)
                self.stdout_closed |= descriptor == self.stdout
            elif descriptor == self.stdout:
                self.inbox += data
            else:
                self.log.stderr(data)
        return bool(events)

    def read_if_only_stdout(self, size: int, wait_ms: int) -> bytes:
        """Wait for the pipes once, and return what stdout has, if nothing else needs doing.

        Otherwise it returns no bytes, and leaves the work to `pump` and `inbox`.
        """
        if self.inbox or self._poller.poll(wait_ms) != self._only_stdout_is_ready:
            return b""
        return os.read(self.stdout, size)

    def close_stdin(self) -> None:
        if self.unsent:
            self._poller.unregister(self.stdin)
            self.unsent = b""
        self._pipes[0].close()

    def status(self, wait_seconds: float = 0) -> int | None:
        """The exit status, negative for a signal; None while it runs."""
        if wait_seconds:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(wait_seconds)
        return self._process.poll()

    def limit_memory(self, limit: int) -> None:
        """Kill the program if it outgrows `limit`. A thread watches, even off the bot's turn."""
        _memory_watch.add(self, limit)

    def fits_in(self, limit: int) -> bool:
        """Whether the program and its children are within `limit` bytes. If not, it is killed."""
        if (used := self.family.resident_bytes()) > limit:
            self.over_memory = used
            self.signal(signal.SIGKILL)
        return self.over_memory is None

    def signal(self, number: int) -> None:
        """Send a signal to the program's whole process group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def kill(self) -> None:
        """End the program and its children, and log the last of its stderr. Safe to repeat."""
        _memory_watch.forget(self)
        self.signal(signal.SIGKILL)
        self._process.kill()  # in case it has left its own group
        self._process.wait()
        if not self._pipes[2].closed:
            with suppress(BlockingIOError):
                self.log.stderr(os.read(self._stderr, _READ_SIZE))
        self.log.flush()
        for pipe in self._pipes:
            pipe.close()


class _MemoryWatch:
    """The one thread that holds all children to their limits. It runs while there are any."""

    def __init__(self) -> None:
        self._limits: dict[Child, int] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, child: Child, limit: int) -> None:
        with self._lock:
            self._limits[child] = limit
            if not self._thread or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()

    def forget(self, child: Child) -> None:
        self._limits.pop(child, None)

    def _watch(self) -> None:
        while True:
            sleep(_MEMORY_CHECK_SECONDS)
            with self._lock:
                if not self._limits:
                    self._thread = None
                    return
            for child, limit in self._limits.copy().items():
                if child in self._limits and not child.fits_in(limit):
                    self.forget(child)


_memory_watch = _MemoryWatch()


class PausedChild(Child):
    """A program that is paused off its turn, with its children. Waiting on it resumes it."""

    _paused = False

    def pause(self) -> None:
        self._paused = True
        self.signal(signal.SIGSTOP)

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            self.signal(signal.SIGCONT)

    def resume_briefly(self) -> None:
        self.resume()

    def pump(self, wait_ms: int) -> bool:
        self.resume()
        return super().pump(wait_ms)

    def status(self, wait_seconds: float = 0) -> int | None:
        if wait_seconds:
            self.resume()
        return super().status(wait_seconds)

    def signal(self, number: int) -> None:
        self.family.signal(number)


def describe_status(status: int) -> str:
    """How a process ended, in words such as "exit status 1" or "signal SIGSEGV"."""
    if status >= 0:
        return f"exit status {status}"
    try:
        return f"signal {signal.Signals(-status).name}"
    except ValueError:
        return f"signal {-status}"


def spawn(
    name: str, argv: list[str], folder: str | None, env: dict[str, str], keep: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Start a program on three pipes, with the descriptors in `keep` left open.

    Raises RunError if this machine is to blame for a failure, and BotFault if the bot is.
    """
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            argv,
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=env,
            pass_fds=keep,
            process_group=0,
        )
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN):
            raise RunError(
                f"this machine can't start another process for {name}: {error.strerror}. "
                "Try fewer --workers"
            ) from None
        raise start_fault(error, argv, folder, env) from None


def start_fault(
    error: OSError, argv: list[str], folder: str | None, env: Mapping[str, str]
) -> BotFault:
    """The fault for a program that could not be run at all."""
    detail = f'can\'t run "{clip(argv[0], 200)}": {error.strerror}'
    cause = Place.of(folder, env).why_unrunnable(argv) or _OTHER_START_CAUSES.get(error.errno or 0)
    return BotFault("crash", detail, Evidence(cause and clip(cause, 600)), never_ran=True)


def start_child(launch: Launch, argv: list[str], log: BotLog, building: bool = False) -> Child:
    """Run `argv` in the launch's folder, environment and sandbox. Raises BotFault if it can't."""
    if launch.sandbox is None:
        return (PausedChild if launch.is_paused else Child)(launch, argv, log, building)
    from twentynine.protocol.sandbox.confined import ConfinedChild  # most runs never need it

    return ConfinedChild(launch, argv, log, building)


def for_its_author(fault: BotFault, launch: Launch) -> BotFault:
    """The fault of a failed build or start, naming the author's files and not the copy's.

    What may be a slip in `env` gets a warning and no likely cause, as it may not be to blame.
    """
    if names := unexpanded_variables(launch):
        warn(f"{launch.name}'s {as_typed(names)}, unless it is meant so")
    cause = fault.evidence.cause
    fault.detail = fault.detail.replace(launch.copy, "")
    fault.evidence = replace(fault.evidence, cause=cause and cause.replace(launch.copy, ""))
    return fault
