"""The fault for a bot's silence or death, with its likely cause where something shows one."""

import re
import signal

from msgspec.structs import replace

from twentynine.protocol.causes.output import has_reply, spoilt_reply
from twentynine.protocol.causes.stderr import printed_cause
from twentynine.protocol.faults import BotFault, Evidence
from twentynine.protocol.launch import Launch
from twentynine.protocol.masking import Mask
from twentynine.protocol.messages import HELLO_ID
from twentynine.protocol.notes import warn
from twentynine.protocol.process import diagnosis
from twentynine.protocol.process.activity import activity_of
from twentynine.protocol.process.child import Child, describe_status
from twentynine.protocol.process.clock import Stopwatch
from twentynine.protocol.process.listener import Listener
from twentynine.protocol.text import clip, visible

SIGNAL_CAUSES = {
    -signal.SIGKILL: "it was killed, and not by us: the system does that when memory runs out",
    -signal.SIGSEGV: "a bad pointer or index, or a stack overflow",
    -signal.SIGABRT: "a failed assertion, an uncaught exception or a damaged heap",
}
"""What an exit status means, for those that mean something."""
LOOK_SECONDS = 1
WARNING_SECONDS = 10

_EXIT_SECONDS = 1
"""Stdout closes before the exit shows. On a busy machine that can be long before, above all in the
sandbox, where the status passes through two more processes."""

_ERROR = re.compile(
    r"Traceback|(Error|Exception)\b|\bpanic|Segmentation fault|Abort|(?i:\b(error|fatal):)"
)


def timeout(listener: Listener, wanted_id: int, limit: str) -> BotFault:
    """The fault for a bot that gave no reply within `limit`."""
    if advice := listener.child.launch.bridge_advice:
        at_start = wanted_id == HELLO_ID
        evidence = Evidence(advice.timeout_at_start if at_start else advice.timeout_in_play)
    else:
        evidence = cut_off(listener.child) or Evidence(silence(listener, wanted_id))
    return BotFault("timeout", f"no reply within {limit}", evidence)


def cut_off(child: Child) -> Evidence | None:
    """Why no reply can ever come from a bot that is still running, if that is so."""
    if child.has_shut_out_input():
        return Evidence("it closed stdin, so the request never reached it: read until stdin ends")
    if activity_of(child) == "stranded":
        return Evidence("the program that answers has ended, and the rest of its pipeline lives on")
    return None


def silence(listener: Listener, wanted_id: int, is_timed: bool = True) -> str | None:
    """Why a running bot hasn't replied."""
    child = listener.child
    if child.launch.bridge_advice:
        return None
    is_slow = "it hangs, or thinks past `time`" if is_timed else None
    if wanted_id == HELLO_ID and is_timed:
        is_slow = "it hangs, or is slow to load and needs a longer `startup_time`"
    not_reading = f"it is not reading stdin{f': {is_slow}' if is_slow else ''}"
    if child.unsent:  # nothing that it printed has been looked at
        return not_reading
    # In this order, so that a bot which replies just now isn't taken for one that never will.
    activity, seen = activity_of(child), len(child.inbox)
    child.pump(0)
    if child.inbox.find(b"\n", seen) >= 0 and has_reply(bytes(child.inbox[-4000:]), wanted_id):
        return is_slow
    if activity == "computing":
        return is_slow and f"it was still computing: {is_slow}"
    if activity == "blocked":
        return "it waits on a pipe other than stdin, as for the output of a program that it started"
    if cause := _stray_reply(listener, wanted_id):
        return None if activity == "sleeping" else cause  # it may have only logged its choice
    if child.has_unread_input():
        return not_reading
    if activity == "reading" and (listener.chatter or child.inbox):
        return (
            "it printed, but no reply: a reply is a JSON object with the request's id, on a line "
            "of its own, and flushed"
        )
    if activity == "reading":
        return (
            "it has read the request and waits for more input: is stdout flushed, and is each "
            "message that has an id answered as soon as its line is read?"
        )
    if activity == "unknown" and wanted_id <= HELLO_ID + 1:  # later, it has shown that it flushes
        return is_slow and f"stdout isn't flushed, or {is_slow}"
    return is_slow


def _stray_reply(listener: Listener, wanted_id: int) -> str | None:
    """Why something that looks like the reply didn't count, if the bot printed any such thing."""
    child = listener.child
    if cause := spoilt_reply(listener.chatter + child.inbox[-4000:], wanted_id):
        return cause
    if has_reply((child.log.tail() or "").encode(), wanted_id):
        return "its reply is on stderr, and not on stdout: print it there, then flush"
    return None


def death(child: Child, at_start: bool, after_match: bool = False) -> BotFault:
    """The fault for a bot that ended or closed stdout. `after_match` says a match just ended."""
    if fault := child.sandbox_fault():
        return fault
    if child.over_memory and (limit := child.launch.limits.memory_bytes):
        return BotFault(
            "memory",
            f"it used more than its {limit / 2**20:.0f} MB of memory",
            Evidence(f"it had {child.over_memory / 2**20:.0f} MB resident: a leak, or a low limit"),
        )
    status = child.status(wait_seconds=_EXIT_SECONDS)
    if status is None:
        return BotFault("crash", "it closed stdout", Evidence("keep stdout open until stdin ends"))
    child.pump(0)  # for the last of its stderr
    cause = None
    if at_start and status > 0:
        cause = child.cause_in_files(child.launch.argv(), child.launch.argv())
    cause = cause or _exit_cause(child, status, at_start, after_match)
    ended = describe_status(status)
    return BotFault("crash", f"it ended with {ended}", Evidence(cause, exit=ended))


def _exit_cause(child: Child, status: int, at_start: bool, after_match: bool) -> str | None:
    stderr = child.log.tail()
    shows_error = _ERROR.search(stderr or "")
    if status < 0:
        return SIGNAL_CAUSES.get(status)
    if cause := printed_cause(child.launch, stderr):
        return cause
    if child.launch.bridge_advice:  # it is the bridge that ended
        return None
    if status:  # at the start, the error may as well be in the command or the machine
        return "an error in the bot; see its stderr" if shows_error and not at_start else None
    if shows_error:  # a script or a pipeline can hide a crash's status
        return None
    if after_match:
        return "it stopped after a match: a process serves many, so read until stdin ends"
    return "it stopped by itself: keep reading lines until stdin ends"


def with_evidence(
    fault: BotFault, launch: Launch, request: bytes, reply: bytes, stderr: str | None
) -> BotFault:
    """The fault with the last lines that went each way, and the end of the bot's stderr.

    A bot behind a bridge never saw our lines, so its fault keeps the ones that the bridge gave.
    """
    seen = replace(fault.evidence, stderr=stderr)
    if not launch.bridge_advice:
        shown = clip(visible(reply[:1000].rstrip(b"\r")), 300)
        seen = replace(seen, request=clip(request, 4000), reply=shown or None)
    elif fault.kind == "crash" and not seen.cause:
        seen = replace(seen, cause=printed_cause(launch, stderr))
    return BotFault(fault.kind, fault.detail, seen)


class UntimedWait:
    """One wait for a reply. It faults a bot that can never answer, and warns of a long silence."""

    def __init__(self, name: str, wanted_id: int) -> None:
        self._name = name
        self._wanted_id = wanted_id
        self._next_look = LOOK_SECONDS
        self._was_cut_off = self._has_warned = False

    def __call__(self, listener: Listener, clock: Stopwatch) -> None:
        """Look at the bot, if it is time to. Raises BotFault."""
        seconds = clock.spent_us / 1e6
        if seconds < self._next_look:
            return
        self._next_look += LOOK_SECONDS
        # It must be so at two looks running, since a bot that is exiting passes through this state.
        cut_off = diagnosis.cut_off(listener.child)
        if cut_off and self._was_cut_off:
            raise BotFault("crash", "it can no longer answer", cut_off)
        self._was_cut_off = bool(cut_off)
        if seconds >= WARNING_SECONDS and not self._has_warned:
            self._has_warned = True
            cause = diagnosis.silence(listener, self._wanted_id, is_timed=False)
            launch = listener.child.launch
            cause = cause and Mask.of(launch.env, launch.options)(cause)
            warn(
                f"{self._name} has taken {WARNING_SECONDS} seconds over one answer, and has no "
                "time limit, so we wait for it" + (f"\n  likely cause: {cause}" if cause else "")
            )
