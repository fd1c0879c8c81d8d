"""The second step of a run: have the workers play a format's rounds, and store the results."""

from time import monotonic

from twentynine.protocol.errors import RunError
from twentynine.results.store.models import PlayedPair
from twentynine.tournaments.pairing.format import Format
from twentynine.tournaments.pairing.schedule import ResultOrder, Schedule, ScheduledPair
from twentynine.tournaments.run.caller import Stopped
from twentynine.tournaments.run.evidence.asking import Asker
from twentynine.tournaments.run.evidence.witness import Witness
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.playing.recorder import Recorder
from twentynine.tournaments.run.playing.rounds import rounds_to_play, workload_of
from twentynine.tournaments.run.venue import Venue
from twentynine.tournaments.workers.dispatch import TICK_SECONDS, GivenUp, dispatch
from twentynine.tournaments.workers.tasks import Played, PlayPair, Refused, TaskResult

_STORE_SECONDS = 0.25
"""Finished pairs wait this long at most, to share a transaction and a look at the bots' files."""


def play(plan: Plan, format: Format, venue: Venue) -> None:
    """Play until the format is done or the time is up. Stored pairs are not played again."""
    with Asker(plan.config.rules, venue) as asker:
        witness = Witness(plan, venue, asker)
        _play_rounds(plan, format, witness, venue)
        witness.conclude(is_late=_is_out_of_time(venue))


def _play_rounds(plan: Plan, format: Format, witness: Witness, venue: Venue) -> None:
    store = venue.store
    recorder = Recorder(plan, store)
    for numbered in rounds_to_play(plan, format, store):
        round, queues, _ = numbered
        workload = workload_of(plan, numbered, venue.workers)
        store.commit()
        venue.caller.report(workload)
        schedule = Schedule(queues, has_variants=bool(round.variants))
        order = ResultOrder(format, queues, round.pairs)
        if not round.played_whole:
            order.add(store.pairs())
        recorder.begin_round(workload, schedule, None if round.played_whole else order)
        if schedule.left and not recorder.has_enough():
            venue.workers.resize(workload.workers, plan.config.cores)
            _play_round(_PairQueue(plan, schedule, recorder), recorder, witness, venue)
        else:
            venue.caller.report(recorder.progress())
        recorder.refuse_changed_bots()
        # A contest whose last pair is in still has its winner to decide.
        if _is_out_of_time(venue) and (recorder.pairs_left() or not round.played_whole):
            return


def _play_round(queue: "_PairQueue", recorder: Recorder, witness: Witness, venue: Venue) -> None:
    caller = venue.caller
    reported = stored = 0.0
    try:
        for _ in dispatch(witness.beside(queue), venue.workers, caller.check_stop):
            if _is_out_of_time(venue):
                break
            if monotonic() - reported < TICK_SECONDS:
                continue
            # Reporting waits for the caller, so a signal that it has had is known before storing.
            caller.report(recorder.progress())
            caller.check_stop()
            reported = monotonic()
            if reported - stored >= _STORE_SECONDS:
                recorder.record(queue.take_finished())
                stored = reported
                if recorder.has_enough():
                    break
    except Stopped:
        # A signal to the whole process tree kills bots too, which is no fault of theirs.
        queue.finished = [pair for pair in queue.finished if not pair.summary.has_faults]
        raise
    finally:
        recorder.record(queue.take_finished())
        caller.report(recorder.progress())


def _is_out_of_time(venue: Venue) -> bool:
    return venue.deadline is not None and monotonic() >= venue.deadline


class _PairQueue:
    """A round's schedule as tasks for `dispatch`. Their results gather in `finished`."""

    def __init__(self, plan: Plan, schedule: Schedule, recorder: Recorder) -> None:
        self.finished: list[PlayedPair] = []
        self._plan = plan
        self._schedule = schedule
        self._recorder = recorder
        self._taken: dict[str, ScheduledPair] = {}

    def take_finished(self) -> list[PlayedPair]:
        finished, self.finished = self.finished, []
        return finished

    def has_more(self) -> bool:
        return self._schedule.left > 0

    def take(self, worker: str) -> PlayPair | None:
        pair = self._schedule.next_for(worker)
        if not pair:
            return None
        self._taken[worker] = pair
        return self._plan.task(pair)

    def put_back(self, worker: str) -> None:
        self._schedule.lost(worker, self._taken.pop(worker))

    def finish(self, worker: str, result: TaskResult | GivenUp) -> None:
        pair = self._taken.pop(worker)
        if isinstance(result, Refused):
            raise RunError(f"stopped at a fault, as `on_fault: abort` asks.\n{result.report}")
        if isinstance(result, GivenUp):
            raise RunError(result.describe(self._explain_deaths(pair)))
        assert isinstance(result, Played)
        self._schedule.played(worker, result.startup_seconds, result.play_seconds)
        self._recorder.add_time(result.startup_seconds, result.play_seconds)
        self.finished.append(result.pair)

    def _explain_deaths(self, pair: ScheduledPair) -> str:
        pairing = pair.pairing
        advice = (
            "Is the machine out of memory, or does a bot kill its parent? A `memory` limit or "
            "`sandbox: true` contains those"
        )
        launches = [self._plan.bots[name].launch for name in sorted(self._plan.task(pair).bots)]
        if functions := [launch.name for launch in launches if launch.make_seat]:
            advice = (
                f"A function such as {functions[0]} plays inside the worker, and takes it down if "
                "it exits, crashes in C, runs out of memory, or hangs and can't be interrupted. "
                "As a process, it would only fault"
            )
        between = f"between {pairing.first.name} and {pairing.second.name}"
        return f"playing pair {pair.number}, {between}. {advice}"
