"""A seat filled by a bot's process."""

import logging
from collections.abc import Iterable
from os import read, write
from pathlib import Path
from select import POLLIN
from time import monotonic, perf_counter_ns

import msgspec
from msgspec.structs import replace

from twentynine.game.rules import Rules
from twentynine.game.view import Phase, View
from twentynine.protocol import causes, replies
from twentynine.protocol.botlog import BotLog, log_path
from twentynine.protocol.child import Child
from twentynine.protocol.clock import SLICE_MS, STALL_US, Stopwatch
from twentynine.protocol.faults import BotFault
from twentynine.protocol.launch import Launch
from twentynine.protocol.messages import PROTOCOL, Act, Hello, MatchEnd, Notice, Time
from twentynine.protocol.seat import Answer
from twentynine.protocol.text import clip
from twentynine.protocol.wire import encode_line, encode_lines

MAX_OUTPUT = 8 * 2**20
"""Bytes on stdout for one request, chatter included."""
EXIT_SECONDS = 1.0

_log = logging.getLogger("twentynine")


class _PlainReply(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    id: int
    action: str


_decode_plain = msgspec.json.Decoder(_PlainReply).decode


class BotProcess:
    """Starts on `start`, and again after a fault. End it with `retire`."""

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
        self._outbox: list[Notice | Act] = []  # notices wait to share a write with a request
        self._only_stdout_is_ready: list[tuple[int, int]] = []
        self._last_line = b""
        self._warned: set[str] = set()
        if launch.sandbox:  # chosen here, so that other bots pay nothing for it
            self.ask = self._ask_and_pause  # type: ignore[method-assign]

    def label_log(self, label: str) -> None:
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
            self.greeting = self._await_reply(child, clock, "its start-up time", False)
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
            self._outbox.append(notice)

    def ask(
        self, phase: Phase, legal: tuple[str, ...], seed: int, time: Time, view: View
    ) -> Answer:
        """The usual exchange, which is the runner's hottest code: one write, poll and read."""
        child = self.child
        assert child
        self.last_id = number = self.last_id + 1
        outbox = self._outbox
        outbox.append(Act(number, phase, legal, seed, time, view))
        request = encode_lines(outbox)
        outbox.clear()
        limit = time.move_ms
        if limit is None:
            limit = time.deal_ms
        wait = SLICE_MS if limit is None or limit > SLICE_MS else limit

        began = perf_counter_ns()
        try:
            sent = write(child.stdin, request)
        except OSError:
            sent = 0
        if sent < len(request):
            child.send(request[sent:])
        elif not child.inbox and child.poller.poll(wait) == self._only_stdout_is_ready:
            data = read(child.stdout, 400)
            took = (perf_counter_ns() - began) // 1000
            try:
                plain = _decode_plain(data)
                if (
                    plain.id == number
                    and plain.action in legal
                    and data.find(10) == len(data) - 1
                    and took <= wait * 1000 + STALL_US
                ):
                    return plain.action, took, None
            except ValueError:
                pass
            child.inbox += data

        clock = Stopwatch(limit, began)
        clock.lap(wait)
        return self._unusual_answer(child, request, legal, time, clock)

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
        on_bank = time.deal_ms is not None and clock.limit_ms == time.deal_ms
        limit = "what was left of its time for the deal" if on_bank else "its move time"
        after_match = b'{"type":"%b"' % str(MatchEnd.__struct_config__.tag).encode() in request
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
        self._last_line = b""
        chatter = 0
        looked_last = exited = False
        while True:
            before = len(child.inbox)
            if not child.unsent and (reply := self._next_reply(child)):
                replies.check_id(reply, self.last_id)
                if self._launch.bridge_advice and "fault" in reply:
                    raise replies.relayed_fault(reply["fault"])
                return reply
            chatter += before - len(child.inbox)
            if chatter + len(child.inbox) > MAX_OUTPUT:
                detail = f"it wrote over {MAX_OUTPUT >> 20} MiB to stdout without a reply"
                raise replies.protocol_fault(detail, "print debugging output to stderr, and less")
            if child.stdout_closed or exited:
                raise causes.death(child, self.limits.memory_bytes, after_match)
            if looked_last:
                if limit.endswith("deal"):  # what was left differs from run to run
                    shown = f"{limit}, of {self.limits.deal_ms} ms"
                else:
                    shown = f"{limit} of {clock.limit_ms} ms"
                raise causes.timeout(child, shown, self.last_id == 1, chatter > 0)
            # Before a verdict there is always one more look, so a reply that is waiting counts.
            exited = child.status() is not None  # a child of its own may hold stdout open
            wait = 0 if exited else clock.next_wait_ms()
            looked_last = wait == 0
            child.pump(wait)
            clock.lap(wait)

    def _next_reply(self, child: Child) -> replies.Reply | None:
        """Take whole lines from the inbox, up to and including the first reply."""
        inbox = child.inbox
        taken = chatter_end = 0
        try:
            while True:
                end = inbox.find(b"\n", taken)
                if (len(inbox) if end < 0 else end) - taken > replies.MAX_LINE:
                    self._last_line = bytes(inbox[taken : taken + 1000])
                    raise replies.protocol_fault(
                        "it wrote a line of over 1 MiB", "end each line with a newline"
                    )
                if end < 0:
                    return None
                brace = inbox.find(b"{", taken)
                if not 0 <= brace < end:  # skip a run of plain lines at once, as in a flood
                    end = inbox.rfind(b"\n", taken, len(inbox) if brace < 0 else brace)
                    taken = max(taken, inbox.rfind(b"\n", taken, end) + 1)
                self._last_line = bytes(inbox[taken:end]) or self._last_line
                line, taken = bytes(inbox[taken:end]), end + 1
                if reply := replies.read_reply(line):
                    return reply
                chatter_end = taken
        finally:
            self._chatter(bytes(inbox[:chatter_end]))
            del inbox[:taken]

    def _chatter(self, lines: bytes) -> None:
        if lines.strip():
            self._log.chatter(lines)
            where = f"they go to {self._log.path}" if self._log.path else "they are ignored"
            self._warn(f"prints lines that aren't replies to stdout; {where}. Use stderr for those")

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            _log.warning("%s %s", self.name, text)

    def _ended_by(self, fault: BotFault, request: bytes) -> BotFault:
        assert self.child
        said = self._last_line or bytes(self.child.inbox[:1000])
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
        self._outbox.clear()
        if child:
            child.kill()

    def flush_notices(self) -> None:
        if self.child and self._outbox:
            self.child.send(encode_lines(self._outbox))
            self._outbox.clear()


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
