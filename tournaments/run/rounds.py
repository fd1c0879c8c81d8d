"""From a format's round to numbered pairs in the store, and the workers and time they need."""

import dataclasses
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from twentynine.protocol.errors import RunError
from twentynine.protocol.notes import warn
from twentynine.results.store.models import PairSummary
from twentynine.results.store.writer import StoreWriter
from twentynine.tournaments.config.model import Config
from twentynine.tournaments.pairing.format import Format, Round
from twentynine.tournaments.pairing.schedule import PairingQueue, ResultOrder, ScheduledPair
from twentynine.tournaments.run.events import Workload
from twentynine.tournaments.run.plan import Plan
from twentynine.tournaments.run.prepare import TOO_FEW
from twentynine.tournaments.run.runner import Runner
from twentynine.tournaments.run.versions import entrant_of
from twentynine.tournaments.workers import machine
from twentynine.tournaments.workers.dispatch import perform
from twentynine.tournaments.workers.tasks import Played, Workers

_WORKER_BYTES = 30 * 2**20
_SHARE_OF_MEMORY = 0.8
_DEALS_PER_MATCH_POINT_SQUARED = 26 / 6**2  # a race is a random walk; to six it takes 26 deals


def _queues_for(
    round: Round, plan: Plan, store: StoreWriter, earlier: Counter[tuple[str, str]]
) -> list[PairingQueue]:
    """Number the round's pairs in the store's draft, after each pairing's `earlier` ones."""
    if not round.pairings:
        raise RunError(TOO_FEW)
    queues: list[PairingQueue] = []
    named, entrants = set(round.pairings), dict(plan.entrants)
    for variant in round.variants:  # ungreeted, so options that stop its start are a fault
        bot = variant.of(plan.bots[variant.origin].bot)
        entrants[bot.name] = entrant_of(bot.name, bot, bot)
        store.add_entrant(entrants[bot.name], variant.is_current)
    pairings = list(dict.fromkeys((min(names), max(names)) for names in round.pairings))
    for start, group in groupby(sorted(pairings, key=earlier.__getitem__), earlier.__getitem__):
        indexes = range(start, start + round.pairs)
        sides = [(entrants[first], entrants[second]) for first, second in group]
        ids = store.plan(sides, indexes.stop)
        for key, (first, second) in zip(ids, sides, strict=True):
            own, missing = indexes, store.missing(key, indexes.stop, skip=start)
            if shard := plan.terms.shard:
                own = shard.share(indexes, len(queues) * round.pairs)
                missing = _only(own, missing)
            left = len(own) - store.played(key, own)
            named_first = int((first.name, second.name) not in named)
            queues.append(PairingQueue(key, first, second, own, missing, left, named_first))
    earlier.update(dict.fromkeys(pairings, round.pairs))
    return queues


def _only(own: range, missing: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    return ((number, index) for number, index in missing if index in own)


def stored_pairs(queues: Sequence[PairingQueue], store: StoreWriter) -> Iterator[PairSummary]:
    """What the store has of one round. The rest of the store isn't read."""
    return (pair for queue in queues for pair in store.pairs(queue.id, queue.indexes))


class NumberedRound(NamedTuple):
    """A round, what its pairings have to play, and how many pairs all earlier rounds had."""

    round: Round
    queues: list[PairingQueue]
    pairs_before: int


def rounds_to_play(plan: Plan, format: Format, store: StoreWriter) -> Iterator[NumberedRound]:
    """The format's rounds that the store lacks pairs of, and its last in any case.

    Once the caller has played a round whole, the format is shown the results. If the caller hasn't
    stored them all, there are no more rounds.
    """
    earlier, before = Counter[tuple[str, str]](), 0
    while not format.is_done():
        round = format.next_round(list(plan.entrants))
        queues = _queues_for(round, plan, store, earlier)
        numbered = NumberedRound(round, queues, before)
        is_stored = round.played_whole and not any(queue.left for queue in queues)
        pairs = sum(len(queue.indexes) for queue in queues)
        before += pairs
        if not is_stored:
            yield numbered
        if round.played_whole and not format.is_done():
            shown = ResultOrder(format, queues, round.pairs).add(stored_pairs(queues, store))
            if len(shown) < pairs:
                return
        if is_stored and format.is_done():
            yield numbered


def workload_of(plan: Plan, numbered: NumberedRound, workers: Workers) -> Workload:
    round, queues, pairs_before = numbered
    entrants = {entrant.name: entrant for each in queues for entrant in (each.first, each.second)}
    resident = {
        name: 2 * sum(plan.admitted(bot).greeting.resident_bytes for bot in entrant.bots)
        for name, entrant in entrants.items()
    }
    both = (resident[each.first.name] + resident[each.second.name] for each in queues if each.left)
    memory = _WORKER_BYTES + max(both, default=0)
    left = sum(queue.left for queue in queues)
    count = len(workers.idle()) if plan.on_cluster else local_workers(plan.config, memory, left)
    return Workload(
        plan,
        entrants=len(entrants),
        pairings=len(queues),
        matches=2 * sum(len(queue.indexes) for queue in queues),
        matches_left=2 * left,
        workers=count,
        bytes_per_worker=memory,
        round=round.title,
        matches_before=2 * pairs_before,
        matches_ahead=2 * round.pairs_ahead,
    )


def local_workers(config: Config, bytes_per_worker: int, pairs_left: int) -> int:
    """How many workers to run here: the config's number, or as many as cores and memory allow."""
    cores, each = machine.usable_cores(), config.cores or 1
    by_memory = int(machine.usable_memory() * _SHARE_OF_MEMORY / bytes_per_worker)
    workers = config.workers or max(1, min(cores // each, by_memory))
    if workers * each > cores:
        warn(
            f"{workers} workers need {workers * each} cores, and there are {cores}: bots will wait "
            "for one another on their own clocks, and may time out"
        )
    workers = min(workers, pairs_left)
    if workers > by_memory:
        warn("these bots' processes may need more memory than this machine has free")
    return workers


def estimate(runner: Runner, workload: Workload, queues: Sequence[PairingQueue]) -> Workload:
    """The workload with how long it would take, going by a few deals. Nothing is stored."""
    plan, unfinished = workload.plan, [queue for queue in queues if queue.left]
    if not unfinished:
        return workload
    runner.workers.resize(workload.workers, plan.config.cores)
    first_with = {bot: queue for queue in reversed(unfinished) for bot in queue.bots}
    sample = list({queue.id: queue for queue in first_with.values()}.values())
    deal_seconds = _time_a_deal(plan, sample, 1, runner)
    if deal_seconds < 0.02:  # a quick bot's first deal is mostly warming up
        deal_seconds = _time_a_deal(plan, sample, 30, runner)
    rules = plan.config.rules
    deals = min(rules.max_deals, max(1, _DEALS_PER_MATCH_POINT_SQUARED * rules.match_points**2))
    starting = sum(_seconds_starting(plan, queue) for queue in unfinished)
    starting *= 1 + workload.matches_ahead / workload.matches
    playing = (workload.matches_left + workload.matches_ahead) * deals * deal_seconds
    seconds = (playing + starting) / max(1, workload.workers)
    return dataclasses.replace(workload, estimate_seconds=seconds)


def _seconds_starting(plan: Plan, queue: PairingQueue) -> float:
    bots = (*queue.first.bots, *queue.second.bots)
    once = 2 * sum(plan.admitted(bot).greeting.seconds for bot in bots)
    return once * queue.left if plan.terms.restart == "match" else once


def _time_a_deal(plan: Plan, queues: Sequence[PairingQueue], deals: int, runner: Runner) -> float:
    """The mean seconds for a deal, over a pair of short matches in each pairing."""
    rules = replace(plan.config.rules, max_deals=deals)
    tasks = [
        replace(plan.task(ScheduledPair(queue, 0, 0)), key=secrets.token_bytes(32), rules=rules)
        for queue in queues
    ]
    seconds = [
        result.play_seconds / sum(match.deals for match in result.pair.summary.matches)
        for result in perform(tasks, runner.workers, runner.check_stop)
        if isinstance(result, Played)
    ]
    return sum(seconds) / len(seconds) if seconds else 0
