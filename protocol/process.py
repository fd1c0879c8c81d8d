"""A seat filled by a bot's process."""

import logging
from collections.abc import Iterable
from os import read, write
from pathlib import Path
from select import POLLIN
from time import monotonic, perf_counter_ns

from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.game.view import Phase, View
from twentynine.protocol import causes, replies
from twentynine.protocol.botlog import BotLog, log_path
from twentynine.protocol.child import Child
from twentynine.protocol.clock import SLICE_MS, STALL_US, Stopwatch
from twentynine.protocol.direct_reads import QUICK_US, begin_spell
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Launch
from twentynine.protocol.listener import Listener
from twentynine.protocol.messages import PROTOCOL, Act, Hello, Notice, Time
from twentynine.protocol.seat import Answer
from twentynine.protocol.text import clip
from twentynine.protocol.wire import encode_into, encode_line

EXIT_SECONDS = 1.0
_NEWLINE = ord("\n")

_log = logging.getLogger("twentynine")
_usual_ending = replies.USUAL_ENDINGS.get


class BotProcess:
    """Starts on `start`, and again after a fault. End it with `retire`."""

    only_sends_views = True
    """It never reads one, so the referee may hand it views with parts encoded already."""

    def __init__(self, launch: Launch, seat: int, rules: Rules, logs: Path | None = None) -> None:
        self.name = launch.name
        self.limits = launch.limits
        self.seat = seat
        self.child: Child | None = None
        self.last_id = 1
        self.greeting: replies.Reply = {}
        self.startup_us = 0
        """Spent on all its starts together."""
        self._launch = launch
        self._rules = rules
        self._log = BotLog(logs and log_path(logs, launch.name), f"seat {seat}")
        self._outbox = bytearray()  # used again and again, which saves growing a new one
        self._held = 0  # bytes of notices at its start, waiting to share a write with a request
        self._only_stdout_is_ready: list[tuple[int, int]] = []
        self._listener: Listener | None = None
        self._warned: set[str] = set()
        if launch.sandbox:  # chosen here, so that other bots pay nothing for it
            self.ask = self._ask_and_pause  # type: ignore[method-assign]

    def label_log(self, label: str) -> None:
        if self.child and self.child.read_directly:
            self.child.read_directly = False
            self.child.pump(0)  # stderr that is still unread belongs under the old label
        self._log.label = f"{label} seat {self.seat}"

    def start(self) -> None:
        if self.child:
            return
        clock = Stopwatch(self.limits.startup_ms)
        self._log = BotLog(self._log.path, self._log.label)
        self.child = child = Child(self._launch, self._launch.argv(), self._log)
        self._only_stdout_is_ready = [(child.stdout, POLLIN)]
        memory = self.limits.memory_bytes
        if memory:
            child.limit_memory(memory)
        hello = self._hello()
        child.send(hello)
        try:
            limit = f"its start-up time of {clock.limit_ms} ms"
            self.greeting = self._await_reply(child, clock, limit, False)
            if memory and not child.fits_in(memory):
                raise causes.death(child, memory, False)
            child.pause()
        except BotFault as fault:
            fault.detail = f"at start, {fault.detail}"
            raise self._ended_by(fault, hello) from None
        finally:
            self.startup_us += clock.spent_us

    def _hello(self) -> bytes:
        return encode_line(Hello(1, PROTOCOL, self.seat, self._rules, self._launch.options))

    def tell(self, notice: Notice) -> None:
        if self.child:
            encode_into(notice, self._outbox, self._held)
            self._outbox.append(_NEWLINE)
            self._held = len(self._outbox)

    def ask(
        self, phase: Phase, legal: tuple[str, ...], seed: int, time: Time, view: View
    ) -> Answer:
        """The usual exchange, which is the runner's hottest code: one write and one read."""
        child = self.child
        assert child
        self.last_id = number = self.last_id + 1
        request = self._outbox
        encode_into(Act(number, phase, legal, seed, time, view), request, self._held)
        request.append(_NEWLINE)
        self._held = sent = 0
        began = perf_counter_ns()
        try:
            sent = write(child.stdin, request)
            if sent == len(request) and (child.read_directly or self._has_replied(child, time)):
                data = read(child.stdout, 400)
                took = (perf_counter_ns() - began) // 1000
                start, _, ending = data.partition(b",")
                action = _usual_ending(ending)
                if action is None or start != b'{"id":%d' % number:
                    action = replies.plain_action(data, number)
                if action in legal and took < STALL_US:
                    if not child.read_directly and took < QUICK_US and _wait_ms(time) == SLICE_MS:
                        begin_spell(child)
                    return action, took, None
                child.inbox += data
        except (BlockingIOError, BrokenPipeError):
            pass

        child.read_directly = False
        if sent < len(request):
            child.send(bytes(request[sent:]))
        clock = Stopwatch(_limit_ms(time), began)
        clock.lap(_wait_ms(time))
        return self._unusual_answer(child, bytes(request), legal, time, clock)

    def _has_replied(self, child: Child, time: Time) -> bool:
        """Wait a slice, and say whether there is now stdout to read and nothing else to do."""
        return not child.inbox and child.poller.poll(_wait_ms(time)) == self._only_stdout_is_ready

    def _ask_and_pause(
        self, phase: Phase, legal: tuple[str, ...], seed: int, time: Time, view: View
    ) -> Answer:
        child = self.child
        assert child
        child.resume()
        answer = type(self).ask(self, phase, legal, seed, time, view)
        child.pause()
        return answer

    def _unusual_answer(
        self, child: Child, request: bytes, legal: tuple[str, ...], time: Time, clock: Stopwatch
    ) -> Answer:
        limit = f"its move time of {clock.limit_ms} ms"
        if time.deal_ms is not None and clock.limit_ms == time.deal_ms:
            limit = f"what was left of its time for the deal, of {self.limits.deal_ms} ms"
        after_match = b'{"type":"match_end"' in request
        try:
            reply = self._await_reply(child, clock, limit, after_match)
            action = replies.chosen_action(reply, legal)
        except BotFault as fault:
            raise self._ended_by(fault, request.splitlines()[-1]) from None
        info = None
        if reply.get("info") is not None and not (info := replies.kept_info(reply["info"])):
            self._warn("sent an `info` of over 2 KB, or nested too deeply; those are dropped")
        return action, clock.spent_us, info

    def _await_reply(
        self, child: Child, clock: Stopwatch, limit: str, after_match: bool
    ) -> replies.Reply:
        self._listener = listener = Listener(child)
        try:
            reply = listener.await_reply(clock)
        finally:
            if listener.chattered:
                where = f"they go to {self._log.path}" if self._log.path else "they are ignored"
                self._warn(
                    f"prints lines that aren't replies to stdout; {where}. Use stderr for those"
                )
        if reply is None and listener.ended:
            raise causes.death(child, self.limits.memory_bytes, after_match)
        if reply is None:
            raise causes.timeout(child, limit, self.last_id == 1, listener.chattered)
        replies.check_id(reply, self.last_id)
        if self._launch.bridge_advice and "fault" in reply:
            raise replies.relayed_fault(reply["fault"])
        return reply

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            _log.warning("%s %s", self.name, text)

    def _ended_by(self, fault: BotFault, request: bytes) -> BotFault:
        assert self.child and self._listener
        said = self._listener.last_line or bytes(self.child.inbox[:1000])
        self.kill()
        evidence = replace(
            fault.evidence,
            request=clip(request, 4000),
            reply=clip(said, 300) or None,
            stderr=self._log.tail(),
        )
        if advice := self._launch.bridge_advice:  # its bot never saw our lines
            seen = fault.evidence
            cause = advice if fault.kind == "timeout" else seen.cause
            evidence = replace(seen, cause=cause, stderr=evidence.stderr)
        return BotFault(fault.kind, fault.detail, evidence)

    def kill(self) -> None:
        child, self.child, self.last_id = self.child, None, 1
        self._held = 0
        if child:
            child.kill()

    def flush_notices(self) -> None:
        if self.child and self._held:
            self.child.send(bytes(self._outbox))
            self._held = 0


def _limit_ms(time: Time) -> int | None:
    return time.deal_ms if time.move_ms is None else time.move_ms


def _wait_ms(time: Time) -> int:
    limit = _limit_ms(time)
    return SLICE_MS if limit is None or limit > SLICE_MS else limit


def retire(processes: Iterable[BotProcess]) -> list[int | None]:
    """Deliver the last notices and end of input, and kill what is left after a second.

    Returns the exit status of each that was running: None if it had to be killed.
    """
    running = [(process, process.child) for process in processes if process.child]
    for process, _ in running:
        process.flush_notices()
    deadline = monotonic() + EXIT_SECONDS
    waiting = [child for _, child in running]
    while waiting and monotonic() < deadline:
        for child in waiting:
            if not child.unsent:
                child.close_stdin()
            child.pump(2 if child is waiting[-1] else 0)
            child.log.chatter(bytes(child.inbox))
            child.inbox.clear()
        waiting = [child for child in waiting if child.status() is None]
    statuses = [child.status() for _, child in running]
    for process, _ in running:
        process.kill()
    return statuses
